#include <fmt/core.h>

#include <stigmo/engine/run.hpp>
#include <utility>

#include "process.hpp"
#include "spin.hpp"

namespace stigmo::detail {
namespace {

/// Keeps the device one chunk ahead of the host: never idle, and never far from a cancellation.
void run_in_chunks(Device& device, int64 steps, const Advance& advance, RunProgress& progress) {
  using namespace std::chrono_literals;
  std::shared_ptr<Event> previous_end;
  int64 chunk = 8;
  while (progress.steps_issued < steps && !progress.is_cancelled && !is_exiting()) {
    const auto start = Clock::now();
    const int64 before = progress.steps_issued;
    const int64 asked = min(chunk, steps - before);
    const int64 taken = advance(device, asked);
    progress.steps_issued = before + taken;
    if (taken < asked || before + taken == steps) return;

    await(std::exchange(previous_end, device.record(Lane::compute)));
    progress.steps_done = previous_end ? before : before + taken;
    // Short chunks cut passes short, so they grow even where that makes them slow.
    if (Clock::now() - start < (chunk < 32 ? 250ms : 4ms) && chunk < 1 << 20) chunk *= 2;
  }
}

}  // namespace

Run submit_run(Executor& executor, std::vector<Use> uses, int64 steps, Advance advance) {
  if (steps < 0) throw InputError{fmt::format("a run cannot take {} steps", steps)};
  auto progress = std::make_shared<RunProgress>();
  auto future =
      executor.submit({std::move(uses)}, [steps, advance = std::move(advance), progress](Device& device) {
        run_in_chunks(device, steps, advance, *progress);
      });
  return {std::move(future), std::move(progress)};
}

}  // namespace stigmo::detail
