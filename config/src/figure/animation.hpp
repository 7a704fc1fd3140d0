#pragma once

#include <stigmo/objects/detail/writers.hpp>

#include "figure/figures.hpp"

namespace stigmo::detail {

/// Says at which steps a run takes frames. If a stop condition may end the run at any step, frames are taken
/// at every step at first, and ever more rarely, so that there are enough for any length that the run may
/// have.
class FrameSchedule {
 public:
  FrameSchedule(const ModelDescription& model, int64 first_step);

  int64 steps_to_next(int64 step) const;
  bool is_due(int64 step, bool is_last) const;
  void note_frame(int64 step) { last_step_ = step; }
  /// The steps between the frames that are still needed at `step`.
  int64 interval(int64 step) const;

 private:
  int64 frames_;
  int64 first_step_;
  int64 planned_interval_;
  bool may_stop_;
  int64 last_step_ = -1;
};

/// The frames of a field or a view. They wait in a hidden file, and are drawn once the run has ended, when
/// their range is known.
class Animation {
 public:
  Animation(const std::filesystem::path& path, const ViewDescription& view, bool is_plain,
            const ModelDescription& model);

  /// Forgets the earlier frames, other than the first, whose steps are no multiples of `interval`.
  void add(Frame frame, int64 interval);
  void write();

 private:
  struct Entry {
    int64 step;
    int64 offset;
    int64 packed_bytes;
    int64 bytes;
  };

  Frame load(const Entry& entry) const;
  void keep_evenly_spaced();
  double seconds_of(std::size_t index) const;

  std::filesystem::path path_;
  const ViewDescription& view_;
  bool is_plain_;
  const ModelDescription& model_;
  OutputFile spool_;  ///< is never committed
  int64 spooled_bytes_ = 0;
  PixelGrid grid_{};
  std::vector<Entry> entries_;
};

}  // namespace stigmo::detail
