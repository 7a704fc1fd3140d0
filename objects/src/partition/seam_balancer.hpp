#pragma once

#include "partition/subdomain.hpp"

namespace stigmo::detail {

/// Moves the seams of a split world so that its strips take equal times. It times a chunk of steps now and
/// then, and moves the seams once the strips have lost more time in waiting than a move costs. Only tasks may
/// call it. Every strip makes the same calls, and comes to the same decisions from the same gathered numbers.
class SeamBalancer {
 public:
  SeamBalancer(Executor& executor, EngineRank engine_rank, Subdomain& subdomain)
      : executor_{executor}, engine_rank_{std::move(engine_rank)}, subdomain_{subdomain} {}

  /// Calls `advance`, which takes a chunk of steps and returns how many. It may then move the seams.
  /// `plan` is the strip's own.
  int64 take_chunk(Device& device, const WorldPlan& plan, const std::function<int64()>& advance);

  int64 moves() const { return moves_; }

 private:
  /// What each strip tells the others.
  struct Report {
    double step_seconds;  ///< without its waits for others
    double wall_seconds;  ///< with them
    MemoryStats memory;
  };

  struct Move {
    std::vector<int32> old_seams;
    double old_wall_seconds;
  };

  void judge_last_move(Device& device, double wall_seconds);
  void decide(Device& device, const WorldPlan& plan, std::span<const Report> reports);
  bool move_if_better(Device& device, const WorldPlan& plan, std::span<const Report> reports);
  void correct_idle_strips(std::span<double> speeds, std::span<const Report> reports);

  Executor& executor_;
  EngineRank engine_rank_;
  Subdomain& subdomain_;

  int32 chunks_between_timings_ = 1;
  int32 untimed_chunks_ = 0;
  std::vector<Report> timings_;         ///< of one step, since the last decision
  int64 steps_ = 0;                     ///< since the last decision
  double lost_seconds_ = 0;             ///< since the last move, against strips that take equal times
  std::vector<double> assumed_speeds_;  ///< by strip
  std::optional<Move> last_move_;       ///< until the next decision
  double patience_ = 1;                 ///< the cost of a move counts so many times
  int64 moves_ = 0;
};

}  // namespace stigmo::detail
