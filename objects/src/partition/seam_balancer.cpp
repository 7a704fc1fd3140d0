#include "partition/seam_balancer.hpp"

#include <limits>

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
    decide(device, plan, Reports{engine_rank_.all_gather(own)});
    timings_.clear();
    steps_ = 0;
  }
  return taken;
}

SeamBalancer::Reports::Reports(std::vector<Report> reports)
    : all{std::move(reports)},
      slowest{static_cast<int32>(std::ranges::max_element(all, {}, &Report::step_seconds) - all.begin())},
      step_seconds{all[slowest].step_seconds},
      wall_seconds{std::ranges::max(all, {}, &Report::wall_seconds).wall_seconds} {}

// Engines that share cores or a card slow each other down, so their times can mislead. A move that has not
// helped makes the next one rarer, and one that has done harm is undone.
void SeamBalancer::judge_last_move(Device& device, const WorldPlan& plan, const Reports& reports) {
  const Move move = *std::exchange(last_move_, {});
  patience_ = reports.wall_seconds * tolerance < move.old_wall_seconds ? 1 : min(8 * patience_, max_patience);
  if (reports.wall_seconds > tolerance * move.old_wall_seconds)
    move_if_it_fits(device, plan, move.old_strips, move.load, reports);
}

void SeamBalancer::decide(Device& device, const WorldPlan& plan, const Reports& reports) {
  if (last_move_) return judge_last_move(device, plan, reports);
  const double slowest = reports.step_seconds;
  double mean = 0;
  double most_bytes = 0;
  for (const Report& report : reports.all) {
    mean += report.step_seconds / static_cast<double>(reports.all.size());
    most_bytes = max(most_bytes, static_cast<double>(report.memory.in_use));
  }
  const bool is_balanced =
      slowest <= tolerance * mean || plan.domain.strips.layers() <= std::ssize(reports.all);
  lost_seconds_ = is_balanced ? 0 : lost_seconds_ + (slowest - mean) * static_cast<double>(steps_);
  chunks_between_timings_ = min(2 * chunks_between_timings_, max_chunks_between_timings);
  if (lost_seconds_ < patience_ * (least_seconds_of_move + most_bytes / moved_bytes_a_second)) return;
  lost_seconds_ = 0;

  Move move{plan.domain.strips, reports.wall_seconds,
            Workload{device, plan, engine_rank_, subdomain_.depths().ghosts}};
  const std::optional<Strips> next =
      move.load.fastest_strips(speeds_of(move.old_strips, move.load, reports), slowest * 2 / (1 + tolerance));
  if (!next || !move_if_it_fits(device, plan, *next, move.load, reports)) return;
  last_move_ = std::move(move);
  chunks_between_timings_ = 1;
}

// A strip with little work spends its time on fixed costs, and seems slower than it is. It is taken to be as
// fast as the slowest strip is for its weight. If it was slower when it was last busy, that is forgotten by
// and by, since the cause may have passed.
std::vector<double> SeamBalancer::speeds_of(const Strips& strips, const Workload& load,
                                            const Reports& reports) {
  const std::span<const double> weights = engine_rank_.weights();
  const auto measured = [&](int32 strip) {
    return load.work_of(strips.own(strip)) / max(reports.all[strip].step_seconds, 1e-9);
  };
  const double speed_of_weight = measured(reports.slowest) / weights[reports.slowest];
  assumed_speeds_.resize(strips.count, std::numeric_limits<double>::infinity());
  std::vector<double> speeds;
  for (int32 strip = 0; strip < strips.count; ++strip) {
    double& assumed = assumed_speeds_[strip];
    const bool is_idle = 3 * reports.all[strip].step_seconds < reports.step_seconds;
    assumed = is_idle ? min(3 * assumed, speed_of_weight * weights[strip]) : measured(strip);
    speeds.push_back(max(measured(strip), assumed));
  }
  return speeds;
}

bool SeamBalancer::move_if_it_fits(Device& device, const WorldPlan& plan, const Strips& next,
                                   const Workload& load, const Reports& reports) {
  for (int32 strip = 0; strip < next.count; ++strip) {
    const Rows old_rows = plan.domain.strips.own(strip);
    const Rows rows = next.own(strip);
    // A move must never be what runs out of memory, so this takes all that the engine holds to grow with the
    // rows, and leaves half of what is free to others.
    const MemoryStats& memory = reports.all[strip].memory;
    const double bytes = static_cast<double>(memory.in_use) * rows.count / old_rows.count +
                         max_bytes_of_agent * max(load.agents_in(rows) - load.agents_in(old_rows), 0.0);
    if (bytes > static_cast<double>(memory.available) / 2) return false;
  }
  if (!subdomain_.move_seams(device, next.seams)) return false;
  ++moves_;
  return true;
}

}  // namespace stigmo::detail
