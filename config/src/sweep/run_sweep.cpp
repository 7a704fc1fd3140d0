#include <algorithm>
#include <stigmo/objects/detail/warnings.hpp>
#include "sweep/progress.hpp"

#include "model/identity.hpp"
#include "sweep/design.hpp"
#include "sweep/ranks.hpp"

namespace stigmo {
namespace detail {
namespace {

/// Dispatches runs and records rows for this process's engines and, on rank 0 of a job, for all other ranks.
SweepResult lead_sweep(Registry& registry, const Sweep& sweep, const SweepOptions& options,
                       SweepProgress& progress) {
  std::atomic<int64> rows_so_far = progress.result().rows;
  std::atomic<int64> unsettled{0};  // runs that were taken, and have no row yet
  std::vector<int64> given_back;
  bool is_wanted = true;
  const auto take = [&] {
    if (given_back.empty()) {
      const std::optional<int64> run = progress.take();
      if (run) ++unsettled;
      return run;
    }
    const std::optional run{given_back.back()};
    given_back.pop_back();
    return run;
  };
  const auto give_back = [&](const std::vector<int64>& runs) {
    given_back.insert(given_back.end(), runs.rbegin(), runs.rend());
  };
  const auto deliver = [&](const std::vector<SweepRow>& rows) {
    unsettled -= std::ssize(rows);
    std::string lines;
    for (const SweepRow& row : rows) lines += csv_line(sweep.cells(row));
    progress.record(lines);
    rows_so_far = progress.result().rows;
    if (options.on_row) std::for_each(rows.begin(), rows.end(), std::cref(options.on_row));
    is_wanted &= !options.keep_going || options.keep_going(rows_so_far);
    return is_wanted;
  };
  std::vector<SweepQueue::Worker> workers = workers_for_engines(registry, sweep, options);
  if (registry.rank_count() > 1)
    workers.emplace_back(
        [&](SweepQueue& queue) { serve_other_ranks(*network_of(registry), queue, rows_so_far); });
  const std::exception_ptr engine_error =
      SweepQueue::work(workers, {take, give_back, [&] { return unsettled == 0; }, deliver});
  progress.flush();
  if (engine_error && is_wanted && take()) std::rethrow_exception(engine_error);  // no engine is left
  return progress.result();
}

}  // namespace
}  // namespace detail

SweepResult run_sweep(Registry& registry, const Sweep& sweep, const SweepOptions& options) {
  using namespace detail;
  refuse_on_executor_thread("run_sweep");
  const RepeatedWarningFilter filter;
  Network* const network = network_of(registry).get();
  if (registry.rank_count() > 1)
    check_same_on_all_ranks(*network, identity_of(sweep, options.series),
                            description_of(design_of(sweep).base));
  std::optional<SweepProgress> progress;
  on_first_rank(network, [&] { progress.emplace(sweep, options); });
  SweepResult result;
  on_all_ranks(network, [&] {
    if (!progress)
      return work_for_first_rank(*network, workers_for_engines(registry, sweep, options), options);
    result = lead_sweep(registry, sweep, options, *progress);
  });
  return all_gather_values(network, result)[0];
}

}  // namespace stigmo
