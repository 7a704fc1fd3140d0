#include <fmt/format.h>

#include <algorithm>
#include <stigmo/config/sweep.hpp>

#include "commands.hpp"
#include "interrupt.hpp"
#include "job.hpp"
#include "progress_bar.hpp"

namespace stigmo::command {
namespace {

/// `first_failure` stays as it is if no run fails.
SweepResult sweep_with_progress(Registry& registry, const Sweep& sweep, SweepOptions options,
                                std::string& first_failure) {
  ProgressBar bar{sweep.size(), "runs"};
  options.on_row = [&](const SweepRow& row) {
    if (first_failure.empty() && !row.error.empty())
      first_failure = fmt::format("run {}: {}", row.run, row.error);
  };
  options.keep_going = [&](int64 rows) {
    bar.update(rows);
    return interrupt_status() == 0;
  };
  defer_interrupts(registry.rank() == 0 ? "waiting for the steps under way to end" : "");
  return run_sweep(registry, sweep, options);
}

}  // namespace

int sweep(const CommonOptions& common, const ModelOptions& model, const EnsembleOptions& options) {
  const Ranks ranks = join_job();
  Engines registry{common, ranks};  // first, so that a new rule is compiled for the CPU and the GPUs at once
  const Sweep sweep = load_on(ranks, [&] {
    std::vector<Variation> variations;
    if (!options.table.empty()) variations = Variation::read_table(options.table);
    std::ranges::transform(options.variations, std::back_inserter(variations), Variation::parse);
    return Sweep::load(model.model, variations, options.replicates, model.settings);
  });
  std::string first_failure;
  const SweepResult result =
      sweep_with_progress(registry, sweep, {model.out, options.resume, options.series}, first_failure);

  if (registry.rank() != 0) return interrupt_status();  // rank 0 reports for the job
  fmt::print("{} of {} runs in {}\n", result.rows, sweep.size(),
             (std::filesystem::path{model.out} / "runs.csv").string());
  if (result.failed > 0) {
    fmt::print(stderr, "stigmo: {} failed; the column \"error\" says why{}\n", result.failed,
               first_failure.empty() ? "" : ", as for " + first_failure);
  }
  if (result.rows == sweep.size()) return result.failed > 0 ? exit_failure : exit_success;
  fmt::print(stderr, "stigmo: interrupted; --resume finishes the sweep\n");
  return interrupt_status();
}

}  // namespace stigmo::command
