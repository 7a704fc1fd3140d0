#pragma once

#include "executor/issuer.hpp"

namespace stigmo::detail {

/// Holds small runs back for a moment, so that those of different objects reach the device together.
///
/// Held tasks are sorted into turns, which are levels of their dependency graph. A task goes in the turn
/// after the last task that writes what it reads, or uses what it writes. That keeps each object's order, and
/// lets worlds that share walls go in one batch. A task that depends on no held task goes straight to the
/// issuer, unless it is a small run. A task whose dependencies are unknown first flushes all turns.
///
/// A wave is as many runs as fill the device. A full wave need not wait for more runs, so the first turn's
/// runs start while others are being queued: one wave, then two, then four.
class Batcher {
 public:
  explicit Batcher(Issuer& issuer) : issuer_{issuer} {}

  void take(std::unique_ptr<Task> task);
  int64 held_tasks() const { return held_; }
  void flush();

 private:
  struct Turn {
    std::vector<std::unique_ptr<Task>> runs;
    std::vector<std::unique_ptr<Task>> others;
  };

  void start_full_waves();

  Issuer& issuer_;
  std::vector<Turn> turns_;
  uint64 first_turn_ = 0;  ///< the number of turns_[0]; numbers are never reused
  int64 held_ = 0;
  int64 started_ = 0;  ///< the held runs that have already joined the batch
};

}  // namespace stigmo::detail
