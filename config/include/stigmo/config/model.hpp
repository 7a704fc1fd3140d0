// Model files, which docs/model-file.md describes.
#pragma once

#include <filesystem>
#include <functional>
#include <stigmo/objects/world.hpp>

namespace stigmo {
class Model;
namespace detail {
struct ModelDescription;
struct ModelSource;
/// Applies the settings, and checks the result.
Model model_from(ModelSource source, const std::vector<std::string>& settings);
}  // namespace detail

/// Where a model's world goes and how it runs, as in WorldOptions.
struct InstanceOptions {
  Placement placement{};
  bool split = false;
  bool check = false;
};

/// A model file that has been read and checked, with its maps and rules. It is an immutable value, cheap to
/// copy and tied to no engine. A map that would take over 4 MiB stays in its file until a world needs its
/// rows, and making that world throws InputError if they have changed.
///
///   const auto model = stigmo::Model::load("ants.toml");
///   for (const std::string rate : {"0.05", "0.1"}) {
///     const auto varied = model.with_settings({"fields.trail.evaporation=" + rate});
///     varied.instantiate(registry).run(model.steps());
///   }
class Model {
 public:
  /// Each setting is "KEY=VALUE", with a dotted path for a key, and overrides the file. Throws InputError,
  /// naming the file and line or the setting. A model that names a rule's header runs native code.
  static Model load(const std::filesystem::path& file, const std::vector<std::string>& settings = {});

  /// This model with further settings. The two models share the maps and rules that either has read.
  Model with_settings(const std::vector<std::string>& settings) const;

  int64 steps() const;
  uint64 seed() const;

  /// Makes a new world in the model's first state.
  World instantiate(Registry& registry, const InstanceOptions& options = {}) const;

 private:
  explicit Model(std::shared_ptr<const detail::ModelDescription> description)
      : description_{std::move(description)} {}
  friend Model detail::model_from(detail::ModelSource source, const std::vector<std::string>& settings);
  friend const detail::ModelDescription& description_of(const Model& model) { return *model.description_; }

  std::shared_ptr<const detail::ModelDescription> description_;
};

struct RunOptions {
  /// The folder for the model's output, made if need be. With none, nothing is written.
  std::filesystem::path out{};
  /// Called on the caller's thread, at least ten times a second while steps run, with the step reached.
  /// Returning false ends the run there, and its output is still written.
  std::function<bool(int64 step)> keep_going{};
  /// The file for checkpoints, if any. It is written when the run ends, also if `keep_going` ends the run.
  std::filesystem::path checkpoint{};
  /// If above 0, a checkpoint is also written at each multiple of this many steps.
  int64 checkpoint_every = 0;
  /// A checkpoint to resume from. Its model may differ only in `steps`, `room`, [output] and later events.
  std::filesystem::path resume{};
};

struct RunResult {
  WorldSummary summary;
  double seconds = 0;  ///< spent on steps alone
};

/// Runs a world of `model` until the model's `steps` or stop condition, and waits for it. Throws InputError
/// before the first step if the folder or a checkpoint is unusable, or if output would replace one of the
/// model's inputs or a checkpoint.
RunResult run_model(const Model& model, const World& world, const RunOptions& options = {});

}  // namespace stigmo
