// Explains what is wrong with a header of rules, for an author who may know little C++.
#pragma once

#include <stdexcept>

#include "pack.hpp"

namespace stigmo::detail {

struct CompileError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A CompileError's message, for a rule that was translated from Python. The translator refuses all else, so
/// the rule has passed one of the limits that Stigmo's headers assert, or the translator is at fault.
std::string explain_for_python(const std::string& message);

/// The first errors in a compiler's output, each at a line of the author's own and with advice where there is
/// any. Stigmo's headers are those under `folder`.
std::string explain_errors(const std::string& output, const std::filesystem::path& folder);

/// Throws std::runtime_error if a compiled library has a global or static variable that can change. Agents
/// would race for it, and no checkpoint would hold it.
void refuse_shared_variables(const std::filesystem::path& library);

}  // namespace stigmo::detail
