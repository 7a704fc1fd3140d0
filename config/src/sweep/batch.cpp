#include "sweep/batch.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <stigmo/config/detail/model_description.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/objects/detail/crash_note.hpp>
#include <stigmo/objects/detail/summaries.hpp>
#include <stigmo/objects/detail/writers.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

constexpr std::chrono::milliseconds longest_round{400};
constexpr std::chrono::milliseconds shortest_round{25};
/// A round then fits in an engine's queue, so that queueing it never waits for a run.
constexpr int64 max_batch_size = 1000;
/// Worlds that take this much memory for each processor keep an engine busy, however few they are.
constexpr double batch_bytes_a_processor = 4 << 20;

/// Such as "runs 2, 5 to 9 of the sweep".
std::string describe_runs(std::vector<int64> runs) {
  std::ranges::sort(runs);
  std::vector<std::string> ranges;
  for (auto first = runs.begin(); first != runs.end();) {
    const auto last = std::adjacent_find(first, runs.end(), [](int64 a, int64 b) { return b != a + 1; });
    const int64 end = last == runs.end() ? runs.back() : *last;
    ranges.push_back(end == *first ? fmt::to_string(end) : fmt::format("{} to {}", *first, end));
    first += end - *first + 1;
  }
  return fmt::format("{} {} of the sweep", runs.size() == 1 ? "run" : "runs", fmt::join(ranges, ", "));
}

/// Records a failure of the run itself in its row. A failure of the device or the engine ends the sweep
/// instead, since the affected runs would succeed when the sweep is resumed.
template <class Work>
void record_failure(SweepRow& row, Work work) {
  const auto note = [&](std::string_view message) {
    // The world's ID and engine would make the row depend on scheduling.
    const std::size_t colon = message.find(": ");
    if (message.starts_with("world #") && colon != message.npos) message.remove_prefix(colon + 2);
    if (row.error.empty()) row = {row.run, std::string{message}};
  };
  try {
    work();
  } catch (const RuleError& error) {
    note(error.what());
  } catch (const InputError& error) {
    note(error.what());
  } catch (const OutOfMemory& error) {
    note(error.what());
  } catch (const std::bad_alloc&) {
    note(out_of_host_memory());
  }
}

}  // namespace

SweepBatch::SweepBatch(Registry& registry, Engine& engine, Sweep sweep, std::filesystem::path series_folder,
                       const std::atomic<bool>& is_ending)
    : registry_{registry},
      engine_{engine},
      sweep_{std::move(sweep)},
      series_folder_{std::move(series_folder)},
      is_ending_{is_ending},
      processors_{std::max(engine.info().processors, 1)},
      width_{std::min(processors_, max_batch_size)},
      round_{longest_round} {}

std::optional<std::vector<SweepRow>> SweepBatch::run_round(const Take& take) {
  std::vector<SweepRow> ended;
  fill(take, ended);
  if (active_runs_.empty()) return ended.empty() ? std::nullopt : std::optional{std::move(ended)};
  const bool was_cut_off = step_runs();
  const std::size_t stepped = active_runs_.size();
  // Runs that have just stepped go to the back, so that a long run cannot starve others on an engine that
  // runs them in turn.
  std::list<ActiveRun> served;
  for (auto next = active_runs_.begin(); next != active_runs_.end();) {
    const auto active = next++;
    if (collect(*active)) {
      ended.push_back(std::move(active->row));
      bytes_ -= active->bytes;
      active_runs_.erase(active);
    } else if (active->has_stepped) {
      served.splice(served.end(), active_runs_, active);
    }
  }
  first_served_ = served.empty() ? active_runs_.end() : served.begin();
  active_runs_.splice(active_runs_.end(), served);
  adapt(2 * active_runs_.size() <= stepped, was_cut_off);
  return ended;
}

void SweepBatch::fill(const Take& take, std::vector<SweepRow>& ended) {
  const double max_bytes = batch_bytes_a_processor * static_cast<double>(processors_);
  while (std::ssize(active_runs_) + std::ssize(ended) < width_ && bytes_ < max_bytes && !is_ending_) {
    if (!waiting_) waiting_ = take();
    if (!waiting_) return;
    SweepRow row{*waiting_};
    bool must_wait = false;
    record_failure(row, [&] { must_wait = !admit(row.run); });
    if (must_wait) return;
    waiting_.reset();
    if (!row.error.empty()) ended.push_back(std::move(row));
  }
}

bool SweepBatch::admit(int64 run) {
  const Model model = sweep_.model(run);
  const ModelDescription& description = description_of(model);
  try {
    ActiveRun active{{run},
                     model.instantiate(registry_, {.placement = Placement::pinned(engine_)}),
                     model.steps(),
                     rough_bytes(description),
                     StatisticsRows{description.output.every}};
    bytes_ += active.bytes;
    active_runs_.insert(first_served_, std::move(active));
  } catch (const OutOfMemory&) {
    if (active_runs_.empty()) throw;
    return false;
  }
  return true;
}

bool SweepBatch::step_runs() {
  std::vector<int64> runs;
  for (const ActiveRun& active : active_runs_) runs.push_back(active.row.run);
  const CrashNote note{describe_runs(std::move(runs))};
  try {
    queue_work();
    const bool was_cut_off = wait_for_work();
    summarize();
    return was_cut_off;
  } catch (const DeviceError& error) {
    throw DeviceError{fmt::format("during {}: {}", note.activity(), error.what())};
  }
}

void SweepBatch::queue_work() {
  // Hold the engine until all runs are queued, or it would start the first run alone. The wait has a limit
  // because other threads may fill the queue.
  std::promise<void> all_queued;
  executor_of(engine_).fence_for(nullptr, [queued = all_queued.get_future().share()](Device& /*device*/) {
    queued.wait_for(longest_round / 8);
  });
  for (ActiveRun& active : active_runs_) {
    const int64 step = active.row.summary.steps;
    int64 steps = active.last_step - step;
    if (!series_folder_.empty())
      steps = active.series_rows.is_empty() ? 0 : std::min(steps, active.series_rows.steps_to_next(step));
    record_failure(active.row, [&] { active.run = active.world.run(steps); });
  }
  all_queued.set_value();
}

bool SweepBatch::wait_for_work() const {
  const Clock::time_point deadline = Clock::now() + round_;
  const auto ends_in_time = [&](const ActiveRun& active) {
    while (active.run && !active.run->wait_for(shortest_round)) {
      if (is_ending_ || Clock::now() >= deadline) return false;
    }
    return true;
  };
  if (std::all_of(active_runs_.begin(), active_runs_.end(), ends_in_time)) return false;
  for (const ActiveRun& active : active_runs_) {
    if (active.run) active.run->cancel();
  }
  return true;
}

void SweepBatch::summarize() {
  std::vector<ActiveRun*> succeeded;
  std::vector<World> worlds;
  for (ActiveRun& active : active_runs_) {
    if (const auto run = std::exchange(active.run, {}))
      record_failure(active.row, [&] { active.has_stepped = run->get() > 0; });
    if (!active.row.error.empty()) continue;
    succeeded.push_back(&active);
    worlds.push_back(active.world);
  }
  std::vector<WorldSummary> summaries = summarize_together(worlds);
  for (std::size_t i = 0; i < succeeded.size(); ++i) succeeded[i]->row.summary = std::move(summaries[i]);
}

bool SweepBatch::collect(ActiveRun& active) const {
  SweepRow& row = active.row;
  const bool has_ended = !row.error.empty() || row.summary.stopped || row.summary.steps == active.last_step;
  if (series_folder_.empty()) return has_ended;

  if (row.error.empty() && active.series_rows.is_due(row.summary.steps, has_ended))
    active.series += active.series_rows.add(row.summary);
  if (has_ended && !active.series.empty())
    replace_file(series_folder_ / fmt::format("{}.csv", row.run), active.series);
  return has_ended;
}

/// Short runs need a large batch to hide each round's cost. If a few long runs are among them, rounds must be
/// short too, or the engine would be mostly idle. Long runs get a small batch, so that rows come steadily, a
/// kill loses little, and no engine holds runs that another could take.
void SweepBatch::adapt(bool have_most_ended, bool was_cut_off) {
  if (have_most_ended) {
    width_ = std::min({width_ * 2, 8 * processors_, max_batch_size});
    if (was_cut_off) round_ = std::max<Clock::duration>(round_ / 2, shortest_round);
  } else {
    if (round_ == longest_round) width_ = std::min(std::max(width_ / 2, 2 * processors_), max_batch_size);
    round_ = std::min<Clock::duration>(round_ * 2, longest_round);
  }
}

}  // namespace stigmo::detail
