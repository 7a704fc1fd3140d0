#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/rule_files.hpp>

#include "pack.hpp"

namespace stigmo::detail {

std::vector<std::filesystem::path> files_of_rule(const std::filesystem::path& header) try {
  std::vector<std::filesystem::path> files{header};
  for (const SourceFile& source : collect_sources(header, {})) files.push_back(source.path);
  return files;
} catch (const std::runtime_error& error) {
  throw InputError{error.what()};
}

}  // namespace stigmo::detail
