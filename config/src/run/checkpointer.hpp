// Checkpoints of a model's run. Their notes say which model it is, and hold its statistics so far.
#pragma once

#include <stigmo/config/detail/model_description.hpp>
#include <stigmo/config/model.hpp>
#include <stigmo/objects/detail/checkpoint_file.hpp>

namespace stigmo::detail {

class Checkpointer {
 public:
  /// Throws InputError unless the options' file can be written, and is none of the model's inputs.
  Checkpointer(const ModelDescription& model, const World& world, const RunOptions& options);

  void add_statistics(std::string_view text);
  int64 steps_to_next(int64 step) const { return every_ == 0 ? INT64_MAX : every_ - step % every_; }
  bool is_due(int64 step, bool is_last) const;
  void save(int64 step, bool is_last);

 private:
  CheckpointSaver saver_;
  int64 every_;
  int64 last_step_;
  int64 saved_step_ = -1;
};

/// Loads a checkpoint into one of the model's worlds, and returns its statistics. Throws InputError if the
/// checkpoint is of another model, or is past the model's steps.
std::string resume_model(const ModelDescription& model, const World& world,
                         const std::filesystem::path& file);

}  // namespace stigmo::detail
