#include "pack.hpp"

namespace stigmo::detail {

std::vector<CompiledImage> compile_for_gpus(const std::vector<SourceFile>& /*sources*/,
                                            const std::vector<int>& /*architectures*/) {
  return {};
}

}  // namespace stigmo::detail
