#include "run/checkpointer.hpp"

#include <fmt/format.h>

#include <stigmo/objects/detail/wording.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "model/identity.hpp"
#include "model/inputs.hpp"

namespace stigmo::detail {
namespace {

constexpr const char* model_note = "model";
constexpr const char* statistics_note = "stats.csv";

}  // namespace

Checkpointer::Checkpointer(const ModelDescription& model, const World& world, const RunOptions& options)
    : saver_{world, options.checkpoint, {{model_note, identity_of(model)}}},
      every_{options.checkpoint_every},
      last_step_{model.steps} {
  // Check the file now, so that the run does not fail hours later at its first save.
  try {
    on_first_rank(network_of(world), [&] {
      ProtectedFiles inputs;
      inputs.add_inputs_of(model);
      inputs.refuse_to_replace(with_link_targets(options.checkpoint).back());
    });
    saver_.check_file();
  } catch (const Error& error) {
    throw InputError{error.what()};
  }
}

void Checkpointer::add_statistics(std::string_view text) { saver_.extend_note(statistics_note, text); }

bool Checkpointer::is_due(int64 step, bool is_last) const {
  // The model file already gives step 0, which must not replace an existing checkpoint.
  return step != saved_step_ && (is_last || (every_ > 0 && step > 0 && step % every_ == 0));
}

void Checkpointer::save(int64 step, bool is_last) {
  saver_.save(is_last || step == last_step_);
  saved_step_ = step;
}

std::string resume_model(const ModelDescription& model, const World& world,
                         const std::filesystem::path& file) {
  CheckpointInfo loaded = load_checked(world, file, [&](const CheckpointInfo& info) {
    // A checkpoint from save_checkpoint names no model, and need only fit the world.
    if (const auto saved = info.notes.find(model_note); saved != info.notes.end()) {
      if (const std::string difference = first_difference(saved->second, identity_of(model), info.steps);
          !difference.empty()) {
        throw InputError{fmt::format("the checkpoint {} is of another model: {}{}", file.string(),
                                     shortened(difference),
                                     difference.starts_with("events")
                                         ? fmt::format("; only events after step {} may differ", info.steps)
                                         : "")};
      }
    }
    if (info.steps > model.steps) {
      throw InputError{fmt::format("the checkpoint {} is at step {}, past the model's {} steps; give it more",
                                   file.string(), info.steps, model.steps)};
    }
  });
  return std::move(loaded.notes[statistics_note]);
}

}  // namespace stigmo::detail
