#include "partition/workload.hpp"

#include <bit>
#include <numeric>

namespace stigmo::detail {
namespace {

/// An error in this only costs further moves of the seams, since each strip's speed is measured.
constexpr double work_of_agent = 64;

}  // namespace

Workload::Workload(Device& device, const WorldPlan& plan, const EngineRank& engine_rank, int32 ghost_depth)
    : strips_{plan.domain.strips},
      ghost_depth_{ghost_depth},
      work_of_row_{static_cast<double>(
          plan.domain.shape.width * max<int64>(std::ssize(plan.fields) + std::ssize(plan.cell_rules), 1))} {
  const Rows own = plan.domain.own_rows();
  std::vector<double> counts(own.count / strips_.layer_rows);
  std::vector<uint32> words;
  for (const RulePart& part : plan.populations) {
    const AgentColumns host = part.agents->read_slots(device, words);
    for (uint32 slot = 0; slot < host.stride; ++slot) {
      if (!host.is_vacant(slot) && own.contain(host.cell(slot).y, strips_.height))
        ++counts[(host.cell(slot).y - own.first) / strips_.layer_rows];
    }
  }
  agents_before_ = engine_rank.concatenate(std::move(counts), EngineRank::Recipients::all);
  agents_before_.insert(agents_before_.begin(), 0);
  std::partial_sum(agents_before_.begin(), agents_before_.end(), agents_before_.begin());
}

double Workload::agents_in(Rows rows) const {
  const auto before = [&](int32 row) { return agents_before_[row / strips_.layer_rows]; };
  return before(min(rows.end(), strips_.height)) - before(rows.first) +
         before(max(rows.end() - strips_.height, 0));
}

double Workload::work_of(Rows own) const {
  const Rows rows = strips_.widened(own, ghost_depth_);
  return work_of_row_ * rows.count + work_of_agent * agents_in(rows);
}

/// Each strip in turn takes as many layers as it can in that time, and leaves at least one for each later
/// strip.
std::optional<Strips> Workload::strips_within(std::span<const double> speeds, double seconds) const {
  Strips made = strips_;
  for (int32 strip = 0, first = 0;; ++strip) {
    const int32 last = strips_.layers() - (strips_.count - 1 - strip);
    int32 end = first;
    for (auto step = static_cast<int32>(std::bit_floor(static_cast<uint32>(last))); step > 0; step /= 2) {
      if (step > last - end) continue;
      const Rows rows{first * strips_.layer_rows, (end + step - first) * strips_.layer_rows};
      if (work_of(rows) <= seconds * speeds[strip]) end += step;
    }
    if (strip + 1 == strips_.count) return end == last ? std::optional{made} : std::nullopt;
    if (end == first) return {};
    made.seams[strip] = first = end;
  }
}

std::optional<Strips> Workload::fastest_strips(std::span<const double> speeds, double seconds) const {
  std::optional<Strips> best = strips_within(speeds, seconds);
  for (double too_short = 0; best && seconds - too_short > seconds / 4096;) {
    const double middle = (too_short + seconds) / 2;
    if (std::optional<Strips> faster = strips_within(speeds, middle)) {
      best = std::move(faster);
      seconds = middle;
    } else {
      too_short = middle;
    }
  }
  return best;
}

}  // namespace stigmo::detail
