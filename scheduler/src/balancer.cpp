#include "balancer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/assignment.hpp>

#include "failover.hpp"

namespace stigmo::detail {
namespace {

// How much each kind of evidence says about the speeds of two engines. An object that has been on both is the
// best. Objects of one kind and size may still differ in cost, and a weight is only a claim.
constexpr double trust_in_same_object = 1;
constexpr double trust_in_like_objects = 1e-2;
constexpr double trust_in_weights = 1e-4;

/// Evidence that engine `a` is exp(`log_ratio`) times as fast as engine `b`.
struct Comparison {
  std::size_t a;
  std::size_t b;
  double log_ratio;
  double trust;
};

void compare(const std::map<std::size_t, double>& log_costs, double trust,
             std::vector<Comparison>& comparisons) {
  for (const auto& [a, cost_on_a] : log_costs) {
    for (const auto& [b, cost_on_b] : log_costs) {
      if (a != b) comparisons.push_back({a, b, cost_on_b - cost_on_a, trust});
    }
  }
}

}  // namespace

void Balancer::measure(const Directory& directory, const std::vector<std::shared_ptr<Slot>>& slots) {
  std::unordered_map<uint64, Record> records;
  for (const auto& slot : slots) {
    Record& record = records[slot->id()] = std::move(records_[slot->id()]);
    const double busy_seconds = slot->account()->busy_seconds;
    const int64 all_work = slot->account()->work;
    record.recent_seconds = busy_seconds - std::exchange(record.busy_seconds, busy_seconds);
    const int64 work = all_work - std::exchange(record.work, all_work);
    const bool has_stayed = std::exchange(record.moves, slot->moves()) == slot->moves();
    if (has_stayed && work > 0 && record.recent_seconds > 0)
      record.log_costs[directory.index_of(slot->engine())] =
          std::log(record.recent_seconds / static_cast<double>(work));
  }
  records_ = std::move(records);
}

std::vector<double> Balancer::estimate_speeds(const Directory& directory,
                                              const std::vector<std::shared_ptr<Slot>>& slots) {
  struct Mean {
    double sum = 0;
    double count = 0;
  };
  std::vector<Comparison> comparisons;
  std::map<std::pair<std::string, uint64>, std::map<std::size_t, Mean>> like_objects;
  for (const auto& slot : slots) {
    const auto& log_costs = records_[slot->id()].log_costs;
    compare(log_costs, trust_in_same_object, comparisons);
    for (const auto& [engine, log_cost] : log_costs) {
      Mean& mean = like_objects[{slot->traits().kind, slot->account()->bytes}][engine];
      mean = {mean.sum + log_cost, mean.count + 1};
    }
  }
  for (const auto& [likeness, means] : like_objects) {
    std::map<std::size_t, double> log_costs;
    for (const auto& [engine, mean] : means) log_costs[engine] = mean.sum / mean.count;
    compare(log_costs, trust_in_like_objects, comparisons);
  }

  // Fits the logarithms of the speeds to all comparisons by least squares, with Gauss-Seidel sweeps.
  const auto& engines = directory.engines();
  std::ranges::sort(comparisons, {}, &Comparison::a);
  std::vector<double> speeds;
  for (const auto& engine : engines) speeds.push_back(std::log(engine->info().weight));
  for (int sweep = 0; sweep < 32; ++sweep) {
    for (std::size_t a = 0; a < engines.size(); ++a) {
      Mean mean{trust_in_weights * std::log(engines[a]->info().weight), trust_in_weights};
      for (const Comparison& with : std::ranges::equal_range(comparisons, a, {}, &Comparison::a))
        mean = {mean.sum + with.trust * (speeds[with.b] + with.log_ratio), mean.count + with.trust};
      speeds[a] = mean.sum / mean.count;
    }
  }
  for (double& speed : speeds) speed = std::exp(speed);
  return speeds;
}

std::size_t Balancer::rebalance(const Directory& directory) {
  const std::lock_guard lock{mutex_};
  const auto& engines = directory.engines();
  auto slots = directory.slots();
  std::erase_if(slots,
                [](const auto& slot) { return slot->traits().is_split || slot->engine().has_failed(); });
  measure(directory, slots);

  const std::vector<double> speeds = estimate_speeds(directory, slots);
  std::vector<Machine> machines;
  for (std::size_t i = 0; i < engines.size(); ++i) {
    const bool is_open = directory.is_in_service(*engines[i]);
    machines.push_back({speeds[i], is_open ? engines[i]->memory().available : 0, is_open});
  }
  const auto groups = groups_of(slots);
  std::vector<Load> loads;
  for (const auto& group : groups) {
    Load& load = loads.emplace_back(Load{directory.index_of(group[0]->engine())});
    for (const auto& slot : group) {
      load.work += records_[slot->id()].recent_seconds * speeds[load.machine];
      load.bytes += slot->account()->bytes;
      load.can_move &= slot->traits().move != nullptr;
    }
  }

  const std::vector<std::size_t> targets = balanced_assignment(machines, loads);
  std::size_t moved = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (targets[i] == loads[i].machine) continue;
    try {
      move_group(groups[i], *engines[targets[i]]);
      moved += groups[i].size();
    } catch (const Error& error) {
      log(LogLevel::warning,
          fmt::format("rebalancing leaves {} where it is: {}", groups[i][0]->name(), error.what()));
    }
    // The move's own tasks say nothing about the next period.
    for (const auto& slot : groups[i]) {
      Record& record = records_[slot->id()];
      record.busy_seconds = slot->account()->busy_seconds;
      record.work = slot->account()->work;
      record.moves = slot->moves();
    }
  }
  return moved;
}

}  // namespace stigmo::detail
