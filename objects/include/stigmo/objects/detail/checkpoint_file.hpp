// Checkpoint I/O for a model's run. In a job of several ranks, only rank 0 opens the file, because hosts that
// share a network file system may each see different contents, and may overwrite each other's bytes.
#pragma once

#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/disk_file.hpp>

namespace stigmo::detail {

/// Saves one world to one file, any number of times, with notes that grow. Once the notes are larger than the
/// state, most saves append to the file, so that an average save writes no more than a few times the new
/// data. All ranks make the same calls.
class CheckpointSaver {
 public:
  CheckpointSaver(World world, std::filesystem::path file, CheckpointNotes notes);

  /// Throws what `save` would if the file cannot be made, or must not be replaced.
  void check_file() const;
  void extend_note(const std::string& name, std::string_view text);
  /// As save_checkpoint. The last save rewrites the file, so that it holds no earlier state.
  void save(bool is_last);

 private:
  class Destination;

  World world_;
  std::filesystem::path file_;
  CheckpointNotes notes_;
  CheckpointNotes unsaved_notes_;         ///< what has been added since the last save
  std::unique_ptr<DiskFile> appendable_;  ///< the last save's file, if it is of version 2
  int64 appendable_bytes_ = 0;
};

/// As load_checkpoint, but first calls `check`, which may throw to refuse the file.
CheckpointInfo load_checked(const World& world, const std::filesystem::path& file,
                            const std::function<void(const CheckpointInfo&)>& check);

}  // namespace stigmo::detail
