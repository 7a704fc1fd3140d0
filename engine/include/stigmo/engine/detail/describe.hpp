// Sizes as messages spell them.
#pragma once

#include <stigmo/kernels/span.hpp>
#include <string>

namespace stigmo::detail {

/// "3", "3 × 4" or "3 × 4 × 5": at least `rank` numbers.
std::string describe(Extent extent, int rank = 1);
/// "512 bytes" or "1.5 GiB".
std::string describe_bytes(uint64 bytes);

}  // namespace stigmo::detail
