#include <algorithm>
#include <chrono>
#include <stigmo/config/model.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/objects/detail/crash_note.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "model/describe.hpp"
#include "run/checkpointer.hpp"
#include "run/recorder.hpp"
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
    if (!is_so_on_all_ranks(keeps_going(step_))) return false;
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
    return is_so_on_all_ranks(is_wanted) && taken == steps;
  }

 private:
  bool is_so_on_all_ranks(bool is_so) const {
    detail::Network* const network = detail::network_of(world_);
    return network == nullptr ? is_so
                              : std::ranges::count(all_gather(*network, is_so ? "yes" : "no"), "no") == 0;
  }
  bool keeps_going(int64 step) const { return !options_.keep_going || options_.keep_going(step); }

  const World& world_;
  const RunOptions& options_;
  int64 step_;
  std::chrono::duration<double> elapsed_{};
};

/// All that a run writes: statistics, frames, checkpoints and the last state.
class RunOutput {
 public:
  /// Resumes first, so that nothing is written if the checkpoint is refused.
  RunOutput(const Model& model, const World& world, const RunOptions& options)
      : world_{world}, rows_{description_of(model).output.every} {
    const std::string earlier_rows =
        options.resume.empty()
            ? ""
            : rows_.continue_from(detail::resume_model(description_of(model), world, options.resume));
    if (!options.out.empty()) recorder_.emplace(description_of(model), world, options);
    if (!options.checkpoint.empty()) checkpointer_.emplace(description_of(model), world, options);
    add_statistics(earlier_rows);
  }

  int64 steps_to_next(int64 step) const {
    return std::min({has_statistics() ? rows_.steps_to_next(step) : INT64_MAX,
                     recorder_ ? recorder_->steps_to_next_frame(step) : INT64_MAX,
                     checkpointer_ ? checkpointer_->steps_to_next(step) : INT64_MAX});
  }

  /// Writes what is due at the world's present step.
  void sample(int64 step, bool is_last) {
    if (has_statistics() && rows_.is_due(step, is_last)) add_statistics(rows_.add(world_.summary().get()));
    if (checkpointer_) checkpointer_->save_if_due(step, is_last);
    if (recorder_) recorder_->add_frames(step, is_last);
  }

  void commit_series() {
    if (recorder_) recorder_->commit_series();
  }
  void write_state() const {
    if (recorder_) recorder_->write_state();
  }

 private:
  /// Checkpoints store the statistics too, because the resumed run may have an output folder.
  bool has_statistics() const { return recorder_ || checkpointer_; }
  void add_statistics(const std::string& text) {
    if (recorder_) recorder_->add_statistics(text);
    if (checkpointer_) checkpointer_->add_statistics(text);
  }

  const World& world_;
  detail::StatisticsRows rows_;
  std::optional<detail::Recorder> recorder_;
  std::optional<detail::Checkpointer> checkpointer_;
};

/// After a fault in a run with checks, writes the world's state for debugging.
void write_post_mortem(const Model& model, const World& world, RunOptions options) try {
  if (options.out.empty() || !detail::options_of(world).check || world.is_split()) return;
  options.out /= "post-mortem";
  detail::Recorder{description_of(model), world, options}.write_state();
} catch (const Error& error) {
  // Only warn, because the caller must throw the rule's fault.
  detail::log(detail::LogLevel::warning, std::string{"no post-mortem was written: "} + error.what());
}

}  // namespace

RunResult run_model(const Model& model, const World& world, const RunOptions& options) {
  if (options.checkpoint_every < 0 || (options.checkpoint_every > 0 && options.checkpoint.empty()))
    throw InputError{"checkpoints at intervals need a file, and a number of steps above 0"};
  RunOutput output{model, world, options};
  ModelStepper stepper{world, options};
  const detail::CrashNote note{"the run of " + description_of(model).source->file.string()};
  try {
    do {
      output.sample(stepper.step(), false);
    } while (stepper.step() < model.steps() &&
             stepper.advance(std::min(model.steps() - stepper.step(), output.steps_to_next(stepper.step()))));
  } catch (const RuleError&) {
    // The rule's author needs the statistics and frames that lead up to the fault.
    output.commit_series();
    write_post_mortem(model, world, options);
    throw;
  }
  output.sample(stepper.step(), true);
  output.commit_series();
  output.write_state();
  return {world.summary().get(), stepper.seconds()};
}

}  // namespace stigmo
