#pragma once

#include <numeric>
#include <stigmo/kernels/detail/program.hpp>
#include <stigmo/objects/population.hpp>

namespace stigmo::bench {

/// A cell list on a square torus as one would first write it: a counting sort into bins as wide as the
/// radius, and OpenMP over the sorted agents.
class PlainCellList {
 public:
  struct Agent {
    float x;
    float y;
    float vx;
    float vy;
    uint32 id;
  };

  /// The side must be at least three times the radius.
  PlainCellList(const AgentTable& table, int64 side, float radius)
      : side_{static_cast<float>(side)}, radius_{radius}, bins_{static_cast<int32>(side_ / radius)} {
    for (std::size_t i = 0; i < table.size(); ++i) {
      const auto velocity = [&](std::size_t k) {
        return table.state.empty() ? 0 : static_cast<float>(table.state[k].values[i]);
      };
      agents_.push_back({table.x[i], table.y[i], velocity(0), velocity(1), static_cast<uint32>(i)});
    }
    sorted_.resize(agents_.size());
  }

  const std::vector<Agent>& agents() const { return agents_; }

  /// `rule(agent, for_each_neighbor)` sets the agent's velocity, by which it then moves.
  template <class Rule>
  void step(const Rule& rule) {
    sort();
#pragma omp parallel for schedule(dynamic, 1024)
    for (std::size_t i = 0; i < sorted_.size(); ++i) {
      detail::run_natively([&] {
        Agent agent = sorted_[i];
        rule(agent, [&](const auto& visit) { for_each_neighbor(i, visit); });
        agent.x = wrapped(agent.x + agent.vx);
        agent.y = wrapped(agent.y + agent.vy);
        agents_[i] = agent;
      });
    }
  }

 private:
  float wrapped(float at) const { return at < 0 ? at + side_ : at >= side_ ? at - side_ : at; }
  int32 bin_along(float at) const {
    return min(static_cast<int32>(at * (static_cast<float>(bins_) / side_)), bins_ - 1);
  }
  int32 bin_of(const Agent& agent) const { return bin_along(agent.y) * bins_ + bin_along(agent.x); }

  void sort() {
    starts_.assign(static_cast<std::size_t>(bins_) * bins_ + 1, 0);
    for (const Agent& agent : agents_) ++starts_[bin_of(agent)];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const Agent& agent : agents_) sorted_[--starts_[bin_of(agent)]] = agent;
  }

  /// Calls `visit(other, dx, dy)`.
  template <class Visit>
  void for_each_neighbor(std::size_t index, const Visit& visit) const {
    const Agent& agent = sorted_[index];
    const Cell center{bin_along(agent.x), bin_along(agent.y)};
    for (int32 row = center.y - 1; row <= center.y + 1; ++row) {
      for (int32 column = center.x - 1; column <= center.x + 1; ++column) {
        const Cell laps{(column >= bins_) - (column < 0), (row >= bins_) - (row < 0)};
        const int32 bin = (row - laps.y * bins_) * bins_ + column - laps.x * bins_;
        const float x = agent.x - static_cast<float>(laps.x) * side_;
        const float y = agent.y - static_cast<float>(laps.y) * side_;
        for (uint32 other = starts_[bin]; other < starts_[bin + 1]; ++other) {
          const float dx = sorted_[other].x - x;
          const float dy = sorted_[other].y - y;
          if (dx * dx + dy * dy <= radius_ * radius_ && other != index) visit(sorted_[other], dx, dy);
        }
      }
    }
  }

  float side_;
  float radius_;
  int32 bins_;  ///< along each axis
  std::vector<Agent> agents_;
  std::vector<Agent> sorted_;
  std::vector<uint32> starts_;
};

}  // namespace stigmo::bench
