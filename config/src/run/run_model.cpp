#include <algorithm>
#include <chrono>
#include <stigmo/config/model.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/objects/detail/crash_note.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "model/describe.hpp"
#include "model/identity.hpp"
#include "record/record_writer.hpp"
#include "run/checkpointer.hpp"
#include "run/output_folder.hpp"
#include "run/run_figures.hpp"
#include "run/statistics.hpp"

namespace stigmo {
namespace {

/// Runs a world some steps at a time, and reports progress to `keep_going`.
class ModelStepper {
 public:
  ModelStepper(const World& world, const RunOptions& options)
      : world_{world}, options_{options}, step_{world.summary().get().steps} {}

  int64 step() const { return step_; }
  double seconds() const { return elapsed_.count(); }

  /// False if a stop condition or the caller has ended the run.
  bool advance(int64 steps) {
    if (!all_ranks_agree(keeps_going(step_))) return false;
    const auto start = std::chrono::steady_clock::now();
    const Run run = world_.run(steps);
    bool is_wanted = true;
    try {
      while (is_wanted && !run.wait_for(std::chrono::milliseconds{50}))
        is_wanted = keeps_going(step_ + run.steps_done());
    } catch (...) {
      run.cancel();
      throw;
    }
    if (!is_wanted) run.cancel();
    const int64 taken = run.get();
    elapsed_ += std::chrono::steady_clock::now() - start;
    step_ += taken;
    return all_ranks_agree(is_wanted) && taken == steps;
  }

 private:
  bool all_ranks_agree(bool wants_more) const {
    return std::ranges::count(detail::all_gather_values<int32>(detail::network_of(world_), wants_more), 0) ==
           0;
  }
  bool keeps_going(int64 step) const { return !options_.keep_going || options_.keep_going(step); }

  const World& world_;
  const RunOptions& options_;
  int64 step_;
  std::chrono::duration<double> elapsed_{};
};

/// All that a run writes: statistics, its record, figures, checkpoints and the last state.
class RunOutput {
 public:
  /// Resumes first, so that nothing is written if the checkpoint is refused.
  RunOutput(const detail::ModelDescription& model, const World& world, const RunOptions& options)
      : model_{model}, world_{world}, rows_{model.output.every} {
    const std::string saved_rows =
        options.resume.empty() ? "" : detail::resume_model(model, world, options.resume);
    const WorldSummary first = world.summary().get();
    const std::string earlier_rows = rows_.continue_from(saved_rows, detail::statistics_of(first));
    if (!options.out.empty()) folder_.emplace(model, world, options);
    if (!options.checkpoint.empty()) checkpointer_.emplace(model, world, options);
    if (folder_) figures_.emplace(model, world, options.out, first.steps);
    // The record comes last, since it replaces or shortens an earlier one at once.
    if (folder_ && model.output.record) {
      const bool continues = !options.resume.empty() || first.steps > 0;
      record_.emplace(world, *model.output.record,
                      detail::RecordPlace{options.out / detail::record_name, identity_of(model),
                                          continues ? std::optional{first.steps} : std::nullopt});
    }
    add_statistics(earlier_rows);
  }

  int64 steps_to_next(int64 step) const {
    return std::min({has_statistics() ? rows_.steps_to_next(step) : INT64_MAX,
                     record_ ? steps_to_next_record(*model_.output.record, step) : INT64_MAX,
                     figures_ ? figures_->steps_to_next(step) : INT64_MAX,
                     checkpointer_ ? checkpointer_->steps_to_next(step) : INT64_MAX});
  }

  /// Writes what is due at the world's present step.
  void sample(int64 step, bool is_last) {
    if (has_statistics() && rows_.is_due(step, is_last)) add_statistics(rows_.add(world_.summary().get()));
    if (record_) record_->add(step);
    if (checkpointer_ && checkpointer_->is_due(step, is_last)) {
      if (record_) record_->commit();  // so that the record always reaches the checkpoint
      checkpointer_->save(step, is_last);
    }
    if (figures_) figures_->add_frames(step, is_last);
  }

  /// Publishes what leads up to `step`. Unlike `write_state`, this does not read the world.
  void commit_series(int64 step) {
    if (folder_) folder_->commit_statistics();
    if (record_) record_->commit();
    if (figures_) figures_->write_series(step);
  }

  void write_state(int64 step) const {
    if (folder_) folder_->write_state();
    if (figures_) figures_->write_views(step);
  }

 private:
  /// Checkpoints store the statistics too, because the resumed run may have an output folder.
  bool has_statistics() const { return folder_ || checkpointer_; }
  void add_statistics(const std::string& text) {
    if (folder_) folder_->add_statistics(text);
    if (checkpointer_) checkpointer_->add_statistics(text);
  }

  const detail::ModelDescription& model_;
  const World& world_;
  detail::StatisticsRows rows_;
  std::optional<detail::OutputFolder> folder_;
  std::optional<detail::Checkpointer> checkpointer_;
  std::optional<detail::RunFigures> figures_;
  std::optional<detail::RecordWriter> record_;
};

/// After a fault in a run with checks, writes the world's state for debugging.
void write_post_mortem(const Model& model, const World& world, RunOptions options) try {
  if (options.out.empty() || !detail::options_of(world).check || world.is_split()) return;
  options.out /= "post-mortem";
  detail::OutputFolder{description_of(model), world, options}.write_state();
} catch (const Error& error) {
  // Only warn, because the caller must throw the rule's fault.
  detail::log(detail::LogLevel::warning, std::string{"no post-mortem was written: "} + error.what());
}

}  // namespace

RunResult run_model(const Model& model, const World& world, const RunOptions& options) {
  if (options.checkpoint_every < 0 || (options.checkpoint_every > 0 && options.checkpoint.empty()))
    throw InputError{"checkpoints at intervals need a file, and a number of steps above 0"};
  RunOutput output{description_of(model), world, options};
  ModelStepper stepper{world, options};
  const detail::CrashNote note{"the run of " + description_of(model).source->file.string()};
  try {
    do {
      output.sample(stepper.step(), false);
    } while (stepper.step() < model.steps() &&
             stepper.advance(std::min(model.steps() - stepper.step(), output.steps_to_next(stepper.step()))));
  } catch (const RuleError&) {
    // The rule's author needs the statistics and frames that lead up to the fault.
    output.commit_series(stepper.step());
    write_post_mortem(model, world, options);
    throw;
  }
  output.sample(stepper.step(), true);
  output.commit_series(stepper.step());
  output.write_state(stepper.step());
  return {world.summary().get(), stepper.seconds()};
}

}  // namespace stigmo
