// Saving and loading a world's state. docs/checkpoints.md describes the file.
#pragma once

#include <filesystem>
#include <map>
#include <stigmo/objects/world.hpp>

namespace stigmo {

/// Any bytes that a program keeps beside the state, by name.
using CheckpointNotes = std::map<std::string, std::string>;

/// Saves the state that the world has after the work queued so far, and returns once it is on the disk.
/// Whatever happens meanwhile, `file` is either what it was or the whole new checkpoint. Throws Error if it
/// cannot be written, and InputError if it exists and is neither a checkpoint nor empty.
void save_checkpoint(const World& world, const std::filesystem::path& file,
                     const CheckpointNotes& notes = {});

/// Gives the saved state to a world that was set up like the saved one, on any engine. Throws InputError, and
/// changes nothing, if the file is damaged, is of a newer version or does not fit the world.
void load_checkpoint(const World& world, const std::filesystem::path& file);

struct CheckpointInfo {
  int64 steps = 0;
  CheckpointNotes notes;
};

/// Reads and checks the file's header alone. Throws InputError.
CheckpointInfo inspect_checkpoint(const std::filesystem::path& file);

}  // namespace stigmo
