#pragma once

#include <cuda.h>
#include <fmt/format.h>

#include <string>

namespace simulated {

/// Ends a call or a queued operation with `code`. With a `violation`, the caller has broken a rule of the
/// driver; without one, it has met an error that a correct program may meet.
struct Failure {
  CUresult code;
  std::string violation = {};
};

template <class... Arguments>
[[noreturn]] void violate(CUresult code, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Failure{code, fmt::format(format, std::forward<Arguments>(arguments)...)};
}

}  // namespace simulated
