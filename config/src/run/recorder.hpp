#pragma once

#include <list>
#include <optional>
#include <stigmo/config/detail/model_description.hpp>
#include <stigmo/config/model.hpp>
#include <stigmo/objects/detail/picture.hpp>
#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

/// Writes a run's output into a folder. Fields pass through the host a band of rows at a time. In a job of
/// several ranks, rank 0 writes, and the others only send it their shares.
class Recorder {
 public:
  /// Throws InputError unless `out` can take the output without replacing the model's inputs or a checkpoint.
  Recorder(const ModelDescription& model, World world, const RunOptions& options);

  /// Appends to stats.csv.
  void add_statistics(std::string_view text) {
    if (statistics_) statistics_->write(text);
  }
  /// How many steps after `step` the next frame is due.
  int64 steps_to_next_frame(int64 step) const;
  /// Adds a frame to each animation if one is due at this step. The last step always gets a frame.
  void add_frames(int64 step, bool is_last);
  /// Publishes stats.csv and the animations.
  void commit_series();
  /// Writes the fields and agents as they stand.
  void write_state() const;

 private:
  struct Animation {
    Animation(std::string field_name, const std::filesystem::path& path, int frame_rate)
        : field{std::move(field_name)}, gif{path, frame_rate} {}
    std::string field;
    GifWriter gif;
  };

  void open_series(const RunOptions& options);
  void prepare_folder(const RunOptions& options) const;
  void send_field(const std::string& field) const;
  void send_state() const;
  /// Draws a field and, if there is an `array`, appends its cells to it.
  Picture draw(const std::string& field, int32 longest_side, OutputFile* array) const;
  void write_agents(const Population& population) const;
  void write_nodes() const;

  const ModelDescription& model_;
  World world_;
  std::filesystem::path folder_;
  std::optional<OutputFile> statistics_;  ///< none on a rank that does not write
  std::list<Animation> animations_;
  int64 last_frame_ = -1;
};

}  // namespace stigmo::detail
