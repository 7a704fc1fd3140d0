#pragma once

#include <atomic>
#include <list>
#include <stigmo/config/sweep.hpp>

#include "run/statistics.hpp"

namespace stigmo::detail {

/// The runs in progress on one engine. They advance in rounds: all their steps are queued back to back, so
/// that the engine can launch them together, and all are summarized at once. A round is cut off after a
/// fraction of a second, so a finished run never waits long for the others, and a new run soon replaces it.
class SweepBatch {
 public:
  using Take = std::function<std::optional<int64>()>;

  /// With an empty `series_folder`, no series are written.
  SweepBatch(Registry& registry, Engine& engine, Sweep sweep, std::filesystem::path series_folder,
             const std::atomic<bool>& is_ending);

  /// Takes new runs until the batch is full, and runs one round. Returns the rows of the runs that ended, or
  /// nothing if there was no run left.
  std::optional<std::vector<SweepRow>> run_round(const Take& take);

 private:
  using Clock = std::chrono::steady_clock;

  struct ActiveRun {
    SweepRow row;  ///< as of the last round
    World world;
    int64 last_step;
    double bytes;
    StatisticsRows series_rows;
    std::string series{};
    std::optional<Run> run{};
    bool has_stepped = false;  ///< in the last round
  };

  void fill(const Take& take, std::vector<SweepRow>& ended);
  bool admit(int64 run);
  /// Steps every run, and returns whether any had to be cut off. A crash or a DeviceError names the runs.
  bool step_runs();
  void queue_work();
  /// Returns whether any run had to be cut off.
  bool wait_for_work() const;
  /// Brings every active run's row up to date.
  void summarize();
  /// Records the run's series, and returns whether the run has ended.
  bool collect(ActiveRun& active) const;
  void adapt(bool have_most_ended, bool was_cut_off);

  Registry& registry_;
  Engine& engine_;
  Sweep sweep_;
  std::filesystem::path series_folder_;
  const std::atomic<bool>& is_ending_;
  int64 processors_;
  int64 width_;            ///< the current limit on active runs
  Clock::duration round_;  ///< the current time limit of a round
  std::list<ActiveRun> active_runs_;
  std::list<ActiveRun>::iterator first_served_ = active_runs_.end();  ///< new runs are inserted before it
  double bytes_ = 0;
  std::optional<int64> waiting_;  ///< a run that was taken, but for which there is no memory yet
};

}  // namespace stigmo::detail
