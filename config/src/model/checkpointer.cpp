#include "model/checkpointer.hpp"

#include <fmt/core.h>

#include <stigmo/objects/detail/checkpoint_file.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "model/identity.hpp"

namespace stigmo::detail {
namespace {

constexpr const char* model_note = "model";
constexpr const char* statistics_note = "stats.csv";

}  // namespace

Checkpointer::Checkpointer(const ModelDescription& model, World world, const RunOptions& options)
    : world_{std::move(world)},
      file_{options.checkpoint},
      every_{options.checkpoint_every},
      notes_{{model_note, identity_of(model)}} {
  // Better now than hours on.
  try {
    on_all_ranks(network_of(world_), [&] {
      if (!is_first_rank(network_of(world_))) return;
      const CheckpointWriter trial{file_, {}};
    });
  } catch (const Error& error) {
    throw InputError{error.what()};
  }
}

void Checkpointer::add_statistics(std::string_view text) { notes_[statistics_note] += text; }

void Checkpointer::save_if_due(int64 step, bool is_last) {
  // Step 0 is in the model file, and is not worth the checkpoint that it would replace.
  if (step == saved_step_ || !(is_last || (every_ > 0 && step > 0 && step % every_ == 0))) return;
  save_checkpoint(world_, file_, notes_);
  saved_step_ = step;
}

std::string resume_model(const ModelDescription& model, const World& world,
                         const std::filesystem::path& file) {
  CheckpointInfo info = inspect_checkpoint(file);
  // One from save_checkpoint names no model, and need only fit the world.
  if (const auto saved = info.notes.find(model_note); saved != info.notes.end()) {
    if (const std::string difference = first_difference(saved->second, identity_of(model));
        !difference.empty())
      throw InputError{fmt::format("the checkpoint {} is of another model: {}", file.string(), difference)};
  }
  if (info.steps > model.steps) {
    throw InputError{fmt::format("the checkpoint {} is at step {}, past the model's {} steps; give it more",
                                 file.string(), info.steps, model.steps)};
  }
  load_checkpoint(world, file);
  return std::move(info.notes[statistics_note]);
}

}  // namespace stigmo::detail
