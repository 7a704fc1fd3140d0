// Messages between rank 0 and each rank, itself included. Rank 0 holds at most two messages at a time. All
// ranks make the same calls, and an error on any rank is thrown on all. A null network means a single
// process.
#pragma once

#include <stigmo/engine/detail/network.hpp>

namespace stigmo::detail {

/// Every rank calls `make`, and rank 0 calls `take` with each result.
void gather_on_first_rank(Network* network, const std::function<Bytes()>& make,
                          const std::function<void(int32 rank, const Bytes&)>& take);

/// Rank 0 calls `make` for each rank, and that rank calls `take` with the result.
void scatter_from_first_rank(Network* network, const std::function<Bytes(int32 rank)>& make,
                             const std::function<void(const Bytes&)>& take);

}  // namespace stigmo::detail
