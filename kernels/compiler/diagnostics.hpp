// Explains what is wrong with a header of rules, for an author who may know little C++.
#pragma once

#include "pack.hpp"

namespace stigmo::detail {

/// The first errors in a compiler's output, each at a line of the author's own and with advice where there is
/// any. Stigmo's headers are those under `folder`.
std::string explain_errors(const std::string& output, const std::filesystem::path& folder);

/// Throws std::runtime_error if a compiled library has a global or static variable that can change. Agents
/// would race for it, and no checkpoint would hold it.
void refuse_shared_variables(const std::filesystem::path& library);

}  // namespace stigmo::detail
