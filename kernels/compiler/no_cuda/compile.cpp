#include "pack.hpp"

namespace stigmo::detail {

std::vector<CompiledImage> compile_cubins(const std::vector<SourceFile>& /*sources*/,
                                          const std::vector<int>& /*architectures*/) {
  return {};
}

std::vector<CompiledImage> compile_for_gpu(const std::vector<SourceFile>& /*sources*/, int /*architecture*/,
                                           const std::string& /*prelude*/) {
  return {};
}

std::string describe_gpu_compiler() { return "none"; }

}  // namespace stigmo::detail
