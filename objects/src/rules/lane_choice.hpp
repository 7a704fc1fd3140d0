#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <stigmo/kernels/detail/rules/rule_guard.hpp>
#include <stigmo/objects/detail/step_paths.hpp>

namespace stigmo::detail {

/// Decides whether a CPU runs a rule's agents in SIMD lanes or one at a time. Lanes lose if the compiler
/// could not vectorize the rule, or if many agents have to run again, and only a measurement shows that. Both
/// ways give the same bits. The threads of a launch may call this at the same time.
class LaneChoice {
 public:
  explicit LaneChoice(StepPaths& paths) : paths_{paths} {}

  /// Runs the piece's agents by calls of `run(first, end, in_lanes)`. Most take the way that has been faster.
  template <class Run>
  void run(const RulePiece& piece, const Run& run) {
    const auto [in_lanes, trial_end] = choose(piece);
    const auto time = [&](int64 first, int64 end, bool is_in_lanes) {
      if (first == end) return;
      const auto start = Clock::now();
      run(first, end, is_in_lanes);
      note(piece, is_in_lanes, end - first, Clock::now() - start);
    };
    time(piece.first, trial_end, !in_lanes);
    time(trial_end, piece.end, in_lanes);
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Choice {
    bool in_lanes;
    int64 trial_end;  ///< the slots before this one go the other way, to keep its cost up to date
  };
  struct Costs {
    std::array<double, 2> of_agent{};  ///< by `in_lanes`; 0 until it is measured
    int64 agents_until_trial = 0;
  };

  Choice choose(const RulePiece& piece);
  void note(const RulePiece& piece, bool in_lanes, int64 agents, Clock::duration time);
  Costs& costs_of(const RulePiece& piece);

  StepPaths& paths_;
  std::mutex mutex_;
  std::array<Costs, 2 * max_populations> costs_;
};

}  // namespace stigmo::detail
