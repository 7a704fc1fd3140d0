// A sweep on several ranks. In the queue of rank 0, one extra worker stands for all other ranks.
#pragma once

#include "sweep/queue.hpp"

namespace stigmo::detail {

/// That worker, which answers the other ranks' requests until each rank has left.
void serve_other_ranks(Network& network, SweepQueue& queue, const std::atomic<int64>& rows_so_far);

/// Runs workers that get their runs from rank 0. If one fails, or `keep_going` says so, the whole sweep ends.
void work_for_first_rank(Network& network, const std::vector<SweepQueue::Worker>& workers,
                         const SweepOptions& options);

}  // namespace stigmo::detail
