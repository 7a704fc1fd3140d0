#pragma once

#include <filesystem>
#include <vector>

namespace stigmo::detail {

/// A rule's header, and the user's own files that it includes, directly or not. Throws InputError.
std::vector<std::filesystem::path> files_of_rule(const std::filesystem::path& header);

}  // namespace stigmo::detail
