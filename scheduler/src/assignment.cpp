#include <algorithm>
#include <optional>
#include <stigmo/scheduler/detail/assignment.hpp>

namespace stigmo::detail {
namespace {

constexpr double min_total_gain = 0.05;
/// A swap costs two moves.
constexpr double min_gain_of_swap = 0.02;

class Assignment {
 public:
  Assignment(std::vector<Machine> machines, const std::vector<Load>& loads)
      : machines_{std::move(machines)}, loads_{loads}, times_(machines_.size()) {
    for (const Load& load : loads) {
      places_.push_back(load.machine);
      times_[load.machine] += load.work / machines_[load.machine].speed;
    }
  }

  const std::vector<std::size_t>& places() const { return places_; }
  double longest_time() const { return std::ranges::max(times_); }

  /// Makes the best move from the slowest machine, or else the best swap. Returns false if neither helps.
  bool improve() {
    const auto from = static_cast<std::size_t>(std::ranges::max_element(times_) - times_.begin());
    std::optional<Change> best;
    double best_time = times_[from] * (1 - 1e-9);
    const auto consider = [&](const Change& change) {
      const double work = loads_[change.load].work - (change.partner ? loads_[*change.partner].work : 0);
      const double time = max(times_[from] - work / machines_[from].speed,
                              times_[change.to] + work / machines_[change.to].speed);
      if (time >= best_time || !can_go(change.load, change.to) ||
          (change.partner && !can_go(*change.partner, from)))
        return;
      best = change;
      best_time = time;
    };
    for (std::size_t load = 0; load < loads_.size(); ++load) {
      for (std::size_t to = 0; places_[load] == from && to < machines_.size(); ++to) consider({load, to, {}});
    }
    if (!best) {
      best_time = times_[from] * (1 - min_gain_of_swap);
      for (std::size_t load = 0; load < loads_.size(); ++load) {
        for (std::size_t other = 0; places_[load] == from && other < loads_.size(); ++other)
          consider({load, places_[other], other});
      }
    }
    if (!best) return false;
    put(best->load, best->to);
    if (best->partner) put(*best->partner, from);
    return true;
  }

 private:
  struct Change {
    std::size_t load;
    std::size_t to;
    std::optional<std::size_t> partner;  ///< goes the other way
  };

  /// The memory of a load that leaves is not counted as free, since the moves may come in any order.
  bool can_go(std::size_t load, std::size_t to) const {
    const Machine& machine = machines_[to];
    return loads_[load].can_move && machine.takes_more && loads_[load].bytes <= machine.free_bytes;
  }

  void put(std::size_t load, std::size_t to) {
    times_[places_[load]] -= loads_[load].work / machines_[places_[load]].speed;
    times_[to] += loads_[load].work / machines_[to].speed;
    machines_[to].free_bytes -= loads_[load].bytes;
    places_[load] = to;
  }

  std::vector<Machine> machines_;
  const std::vector<Load>& loads_;
  std::vector<std::size_t> places_;
  std::vector<double> times_;
};

}  // namespace

std::vector<std::size_t> balanced_assignment(std::vector<Machine> machines, const std::vector<Load>& loads) {
  Assignment assignment{std::move(machines), loads};
  const std::vector<std::size_t> present = assignment.places();
  const double before = assignment.longest_time();
  while (assignment.improve()) {
  }
  return assignment.longest_time() < before * (1 - min_total_gain) ? assignment.places() : present;
}

}  // namespace stigmo::detail
