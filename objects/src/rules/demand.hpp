#pragma once

#include <optional>

#include "cache.hpp"

namespace stigmo::detail {

/// Decides when to compile code that only makes runs faster: once the runs that do without it would lose
/// about as much time as the compilation takes. A short script then never waits for it. It is not
/// thread-safe.
class Demand {
 public:
  /// Counts a run that has this share of the work that pays for the code. The answer says how to get the code
  /// now, if at all. The first run may take it from the cache, and only one run ever compiles it.
  std::optional<IfAbsent> add(double share);

 private:
  double total_ = 0;
  bool is_new_ = true;
};

}  // namespace stigmo::detail
