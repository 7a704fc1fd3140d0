#pragma once

#include "partition/subdomain.hpp"
#include "partition/workload.hpp"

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

  struct Reports {
    explicit Reports(std::vector<Report> reports);

    std::vector<Report> all;  ///< by strip
    int32 slowest;            ///< the strip with the longest step
    // The longest of any strip.
    double step_seconds;
    double wall_seconds;
  };

  struct Move {
    Strips old_strips;
    double old_wall_seconds;
    Workload load;
  };

  void decide(Device& device, const WorldPlan& plan, const Reports& reports);
  void judge_last_move(Device& device, const WorldPlan& plan, const Reports& reports);
  /// By strip, in the units of a Workload a second.
  std::vector<double> speeds_of(const Strips& strips, const Workload& load, const Reports& reports);
  bool move_if_it_fits(Device& device, const WorldPlan& plan, const Strips& next, const Workload& load,
                       const Reports& reports);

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
