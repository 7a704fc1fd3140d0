// A sweep on several ranks. In the thread pool of rank 0, one extra worker stands for all other ranks.
#pragma once

#include "sweep/thread_pool.hpp"

namespace stigmo::detail {

/// That worker, which answers the other ranks' requests until each rank has left.
void serve_other_ranks(Network& network, SweepThreadPool& pool, const std::atomic<int64>& rows_so_far);

/// Runs a thread pool that gets its runs from rank 0. If the pool fails, or `keep_going` ends it, the whole
/// sweep ends.
void work_for_first_rank(Network& network, const std::vector<SweepThreadPool::Worker>& workers,
                         const SweepOptions& options);

}  // namespace stigmo::detail
