#pragma once

#include <stigmo/engine/detail/arguments.hpp>
#include <stigmo/objects/floats.hpp>

namespace stigmo::detail {

/// Throws InputError, naming `what` and the position, for a NaN or an infinity.
void refuse_non_finite(std::span<const float> values, std::string_view what);

/// The floats as a task of `executor` can read them. Those from the host are checked and uploaded.
BoundView bind_floats(Executor& executor, const Floats& floats, std::string_view what,
                      std::vector<Use>& uses);

}  // namespace stigmo::detail
