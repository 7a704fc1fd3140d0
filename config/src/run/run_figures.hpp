#pragma once

#include <list>

#include "figure/animation.hpp"

namespace stigmo::detail {

/// The animations, views and chart of a run. All ranks make the same calls, and rank 0 writes.
class RunFigures {
 public:
  RunFigures(const ModelDescription& model, World world, std::filesystem::path folder, int64 first_step);

  int64 steps_to_next(int64 step) const {
    return animated_.empty() ? INT64_MAX : schedule_.steps_to_next(step);
  }
  /// Adds a frame to each animation if one is due at this step. The last step always gets a frame.
  void add_frames(int64 step, bool is_last);
  /// Writes the animations and the chart, once stats.csv has been written. Only rank 0 does anything.
  void write_series(int64 last_step);
  void write_views(int64 step) const;

 private:
  struct Animated {
    ViewDescription view;
    std::optional<Animation> animation{};  ///< none on a rank that does not write
  };

  std::vector<std::filesystem::path> files_of(const std::string& name) const;

  const ModelDescription& model_;
  World world_;
  std::filesystem::path folder_;
  FrameSchedule schedule_;
  std::list<Animated> animated_;
};

}  // namespace stigmo::detail
