#include <chrono>
#include <stigmo/config/model.hpp>

#include "model/recorder.hpp"

namespace stigmo {
namespace {

/// Runs a world in stretches, and keeps the caller informed.
class ModelStepper {
 public:
  ModelStepper(const World& world, const RunOptions& options)
      : world_{world}, options_{options}, step_{world.summary().get().steps} {}

  int64 step() const { return step_; }
  double seconds() const { return elapsed_.count(); }

  /// False if a stop condition or the caller has ended the run.
  bool advance(int64 steps) {
    if (!keeps_going(step_)) return false;
    const auto start = std::chrono::steady_clock::now();
    const Run run = world_.run(steps);
    bool is_wanted = true;
    try {
      while (is_wanted && !run.wait_for(std::chrono::milliseconds{50})) is_wanted = keeps_going(step_ + run.steps_done());
    } catch (...) {
      run.cancel();
      throw;
    }
    if (!is_wanted) run.cancel();
    const int64 taken = run.get();
    elapsed_ += std::chrono::steady_clock::now() - start;
    step_ += taken;
    return is_wanted && taken == steps;
  }

 private:
  bool keeps_going(int64 step) const { return !options_.keep_going || options_.keep_going(step); }

  const World& world_;
  const RunOptions& options_;
  int64 step_;
  std::chrono::duration<double> elapsed_{};
};

void run_recorded(ModelStepper& stepper, detail::Recorder& recorder, int64 last_step) {
  recorder.sample(stepper.step(), false);
  try {
    while (stepper.step() < last_step &&
           stepper.advance(std::min(last_step - stepper.step(), recorder.steps_to_next_sample(stepper.step())))) {
      recorder.sample(stepper.step(), false);
    }
  } catch (const RuleError&) {
    // The world is lost, but the way there is what its author needs to see.
    recorder.commit_series();
    throw;
  }
  recorder.sample(stepper.step(), true);
  recorder.commit_series();
  recorder.write_state();
}

}  // namespace

RunResult run_model(const Model& model, const World& world, const RunOptions& options) {
  ModelStepper stepper{world, options};
  if (!options.out.empty()) {
    detail::Recorder recorder{description_of(model), world, options.out};
    run_recorded(stepper, recorder, model.steps());
  } else if (stepper.step() < model.steps()) {
    stepper.advance(model.steps() - stepper.step());
  }
  return {world.summary().get(), stepper.seconds()};
}

}  // namespace stigmo
