#include "runs/run_batch.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace stigmo::detail {

void RunBatch::join(std::span<RunTask* const> runs) {
  for (auto first = runs.begin(), end = first; first != runs.end(); first = end) {
    const RunKind kind = (*first)->kind();
    end = std::find_if(first, runs.end(), [&](const RunTask* run) { return run->kind() != kind; });
    if (device_.cuda() && (*first)->batching.advance_together) {
      together_.try_emplace(kind, device_, true).first->second.join({first, end});
    } else {
      alone_.insert(alone_.end(), first, end);
    }
  }
}

void RunBatch::finish(const OnEnded& on_ended) {
  for (auto& [kind, loop] : std::exchange(together_, {})) loop.finish(on_ended);

  const std::vector<RunTask*> alone = std::exchange(alone_, {});
  std::mutex mutex;
  const auto run_alone = [&](int64 i) {
    RunLoop loop{device_, false};
    loop.join({&alone[i], 1});
    loop.finish([&](std::span<const EndedRun> ended) {
      const std::lock_guard lock{mutex};
      on_ended(ended);
    });
  };
  if (alone.empty() || device_.run_side_by_side(std::ssize(alone), run_alone)) return;
  for (int64 i = 0; i < std::ssize(alone); ++i) run_alone(i);
}

}  // namespace stigmo::detail
