#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <stigmo/config/model.hpp>

#include "commands.hpp"
#include "interrupt.hpp"
#include "job.hpp"
#include "progress_bar.hpp"

namespace stigmo::command {
namespace {

void print_run_as_json(const RunResult& result) {
  using Json = nlohmann::ordered_json;
  const WorldSummary& summary = result.summary;
  Json fields = Json::object();
  for (const WorldSummary::Field& field : summary.fields) {
    fields[field.name] = {{"sum", field.sum}, {"min", field.min}, {"max", field.max}};
  }
  Json agents = Json::object();
  for (const PopulationSummary& population : summary.populations) {
    agents[population.name]["count"] = population.count;
    for (const CounterValue& counter : population.counters)
      agents[population.name][counter.name] = counter.value;
  }
  Json whole = {{"steps", summary.steps},
                {"seconds", result.seconds},
                {"digest", fmt::format("{:016x}", summary.digest)},
                {"stopped", summary.stopped},
                {"fields", fields},
                {"agents", agents}};
  for (const auto& [name, counters] : summary.cell_rules) {
    for (const CounterValue& counter : counters) whole["cells"][name][counter.name] = counter.value;
  }
  for (const auto& [name, value] : summary.measures) whole["measures"][name] = value;
  fmt::print("{}\n", whole.dump(2));
}

void print_run_as_text(const RunResult& result, const World& world, const Registry& registry,
                       const std::string& out) {
  const std::string engines = !world.is_split() ? world.engine().name()
                              : registry.rank_count() > 1
                                  ? fmt::format("{} ranks", registry.rank_count())
                                  : fmt::format("{} engines", registry.engine_count());
  const WorldSummary& summary = result.summary;
  fmt::print("{} steps of {} x {}{} cells in {:.3f} s on {}{}\n", summary.steps, world.width(),
             world.height(), world.depth() == 0 ? "" : fmt::format(" x {}", world.depth()), result.seconds,
             engines, summary.stopped ? ", ended by the stop condition" : "");
  for (const WorldSummary::Field& field : summary.fields) {
    fmt::print("field {}: sum {:.9g}, min {:.6g}, max {:.6g}\n", field.name, field.sum, field.min, field.max);
  }
  for (const PopulationSummary& population : summary.populations) {
    fmt::print("agents {}: count {}", population.name, population.count);
    for (const CounterValue& counter : population.counters)
      fmt::print(", {} {}", counter.name, counter.value);
    fmt::print("\n");
  }
  for (const auto& [name, counters] : summary.cell_rules) {
    fmt::print("cells {}", name);
    for (const char* separator = ":"; const CounterValue& counter : counters)
      fmt::print("{} {} {}", std::exchange(separator, ","), counter.name, counter.value);
    fmt::print("\n");
  }
  for (const auto& [name, value] : summary.measures) fmt::print("{} {:.9g}\n", name, value);
  fmt::print("digest {:016x}\n", summary.digest);
  if (!out.empty()) fmt::print("output in {}\n", out);
}

RunResult run_with_progress(const Model& model, const World& world, const std::string& out,
                            const CheckpointOptions& checkpoints, bool is_first_rank) {
  ProgressBar bar{model.steps(), "steps"};
  const auto keep_going = [&](int64 step) {
    bar.update(step);
    return interrupt_status() == 0;
  };
  std::string waiting = "waiting for the step under way to end";
  if (!checkpoints.file.empty()) waiting += ", then saving the checkpoint";
  if (!out.empty()) waiting += ", then writing the output";
  defer_interrupts(is_first_rank ? waiting : "");
  return run_model(model, world, {out, keep_going, checkpoints.file, checkpoints.every, checkpoints.resume});
}

}  // namespace

int run(const CommonOptions& common, const ModelOptions& options, const CheckpointOptions& checkpoints) {
  const Ranks ranks = join_job();
  if (ranks.network && !options.split)
    throw InputError{"several ranks can share one run only with --split; for many runs, use stigmo sweep"};
  Engines registry{common, ranks};  // first, so that a new rule is compiled for the CPU and the GPUs at once
  const Model model = load_on(ranks, [&] { return Model::load(options.model, options.settings); });
  const World world = model.instantiate(registry, {.split = options.split, .check = options.check});
  if (registry.rank() != 0 && !world.is_split()) return exit_success;  // a graph, which rank 0 runs alone
  const RunResult result = run_with_progress(model, world, options.out, checkpoints, registry.rank() == 0);
  common.json ? print_run_as_json(result) : print_run_as_text(result, world, registry, options.out);
  if (interrupt_status() == 0 || registry.rank() != 0) return interrupt_status();
  fmt::print(stderr, "stigmo: interrupted at step {} of {}\n", result.summary.steps, model.steps());
  return interrupt_status();
}

}  // namespace stigmo::command
