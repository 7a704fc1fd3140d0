#include "partition/seam_balancer.hpp"

#include <limits>

#include "partition/workload.hpp"

namespace stigmo::detail {
namespace {

/// A decision takes the shortest of these, since other programs can only make a step longer.
constexpr std::size_t timings_for_decision = 3;
/// The first steps after a decision allocate and sort, and a short run should not pay for being timed.
constexpr int64 untimed_steps = 16;
constexpr int32 max_chunks_between_timings = 64;
/// The slowest strip may take this many times the mean.
constexpr double tolerance = 1.08;
constexpr double max_patience = 512;

// A move goes through the host, and allocates nearly all of a strip anew.
constexpr double least_seconds_of_move = 0.02;
constexpr double moved_bytes_a_second = 2e9;
constexpr double max_bytes_of_agent = 1024;

}  // namespace

int64 SeamBalancer::take_chunk(Device& device, const WorldPlan& plan, const std::function<int64()>& advance) {
  int64 taken = 0;
  if (untimed_chunks_++ < chunks_between_timings_ || steps_ < untimed_steps) {
    taken = advance();
  } else {
    untimed_chunks_ = 0;
    const auto [own, wall] = time_own_work(device, [&] { taken = advance(); });
    const auto steps = static_cast<double>(taken);
    if (taken > 0) timings_.push_back({own / steps, wall / steps});
  }
  steps_ += taken;
  if (timings_.size() == timings_for_decision) {
    const auto shortest = [&](double Report::* seconds) {
      return std::ranges::min(timings_, {}, seconds).*seconds;
    };
    const Report own{shortest(&Report::step_seconds), shortest(&Report::wall_seconds), executor_.memory()};
    decide(device, plan, engine_rank_.all_gather(own));
    timings_.clear();
    steps_ = 0;
  }
  return taken;
}

// Engines that share cores or a card slow each other down, so their times can mislead. A move that has not
// helped makes the next one rarer, and one that has done harm is undone.
void SeamBalancer::judge_last_move(Device& device, double wall_seconds) {
  const Move move = *std::exchange(last_move_, {});
  patience_ = wall_seconds * tolerance < move.old_wall_seconds ? 1 : min(8 * patience_, max_patience);
  if (wall_seconds > tolerance * move.old_wall_seconds)
    moves_ += subdomain_.move_seams(device, move.old_seams);
}

void SeamBalancer::decide(Device& device, const WorldPlan& plan, std::span<const Report> reports) {
  const double wall_seconds = std::ranges::max(reports, {}, &Report::wall_seconds).wall_seconds;
  if (last_move_) return judge_last_move(device, wall_seconds);
  double slowest = 0;
  double mean = 0;
  double most_bytes = 0;
  for (const Report& report : reports) {
    slowest = max(slowest, report.step_seconds);
    mean += report.step_seconds / static_cast<double>(reports.size());
    most_bytes = max(most_bytes, static_cast<double>(report.memory.in_use));
  }
  const bool is_balanced = slowest <= tolerance * mean || plan.domain.strips.layers() <= std::ssize(reports);
  lost_seconds_ = is_balanced ? 0 : lost_seconds_ + (slowest - mean) * static_cast<double>(steps_);
  chunks_between_timings_ = min(2 * chunks_between_timings_, max_chunks_between_timings);
  if (lost_seconds_ < patience_ * (least_seconds_of_move + most_bytes / moved_bytes_a_second)) return;
  lost_seconds_ = 0;
  Move move{plan.domain.strips.seams, wall_seconds};
  if (!move_if_better(device, plan, reports)) return;
  last_move_ = std::move(move);
  ++moves_;
  chunks_between_timings_ = 1;
}

// A strip with little work spends its time on fixed costs, and seems slower than it is. It is taken to be as
// fast as the slowest strip is for its weight. If it was slower when it was last busy, that is forgotten by
// and by, since the cause may have passed.
void SeamBalancer::correct_idle_strips(std::span<double> speeds, std::span<const Report> reports) {
  const std::span<const double> weights = engine_rank_.weights();
  const std::size_t slowest = std::ranges::max_element(reports, {}, &Report::step_seconds) - reports.begin();
  assumed_speeds_.resize(speeds.size(), std::numeric_limits<double>::infinity());
  for (std::size_t strip = 0; strip < speeds.size(); ++strip) {
    double& assumed = assumed_speeds_[strip];
    const bool is_idle = 3 * reports[strip].step_seconds < reports[slowest].step_seconds;
    assumed = is_idle ? min(3 * assumed, speeds[slowest] * weights[strip] / weights[slowest]) : speeds[strip];
    speeds[strip] = max(speeds[strip], assumed);
  }
}

bool SeamBalancer::move_if_better(Device& device, const WorldPlan& plan, std::span<const Report> reports) {
  const Strips& now = plan.domain.strips;
  const Workload load{device, plan, engine_rank_, subdomain_.depths().ghosts};
  std::vector<double> speeds(now.count);
  for (int32 strip = 0; strip < now.count; ++strip)
    speeds[strip] = load.work_of(now.own(strip)) / max(reports[strip].step_seconds, 1e-9);
  correct_idle_strips(speeds, reports);

  const double slowest = std::ranges::max(reports, {}, &Report::step_seconds).step_seconds;
  const std::optional<Strips> next = load.fastest_strips(speeds, slowest * 2 / (1 + tolerance));
  if (!next) return false;
  for (int32 strip = 0; strip < now.count; ++strip) {
    const Rows old_rows = now.own(strip);
    const Rows rows = next->own(strip);
    // A move must never be what runs out of memory, so this takes all that the engine holds to grow with the
    // rows, and leaves half of what is free to others.
    const MemoryStats& memory = reports[strip].memory;
    const double bytes = static_cast<double>(memory.in_use) * rows.count / old_rows.count +
                         max_bytes_of_agent * max(load.agents_in(rows) - load.agents_in(old_rows), 0.0);
    if (bytes > static_cast<double>(memory.available) / 2) return false;
  }
  return subdomain_.move_seams(device, next->seams);
}

}  // namespace stigmo::detail
