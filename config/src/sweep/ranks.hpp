// A sweep on several ranks. To the crew of rank 0, all the others together are one more hand.
#pragma once

#include "sweep/thread_pool.hpp"

namespace stigmo::detail {

/// That hand: it answers the other ranks until each has left.
void serve_other_ranks(Network& network, SweepThreadPool& pool, const std::atomic<int64>& rows_so_far);

/// Puts a crew to work whose feed is rank 0. If it fails, or `keep_going` ends it, the whole sweep ends.
void work_for_first_rank(Network& network, const std::vector<SweepThreadPool::Worker>& workers,
                         const SweepOptions& options);

}  // namespace stigmo::detail
