// Which runs a sweep has, and the columns of its table.
#include "sweep/design.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/writers.hpp>

#include "model/describe.hpp"
#include "model/identity.hpp"
#include "run/statistics.hpp"

namespace stigmo {
namespace detail {
namespace {

/// Seeds have at most 15 digits, so that a spreadsheet or a double keeps them.
constexpr uint64 seed_mask = (uint64{1} << 48) - 1;

constexpr int64 max_attempts = 256;

/// Counts through `count` items from both ends inwards. A value that depends on another, as a region does on
/// the width, is most likely to fit an extreme.
int64 from_both_ends(int64 attempt, int64 count) {
  return attempt % 2 == 0 ? attempt / 2 : count - 1 - attempt / 2;
}

/// The model as given or, if it is invalid without the varied values, with the values of some run.
Model base_model(const ModelSource& source, const std::vector<std::string>& settings, const SweepRuns& runs) {
  try {
    return model_from(source, settings);
  } catch (const InputError&) {
    if (runs.axes.empty()) throw;
  }
  std::vector<std::string> refusals;
  for (int64 attempt = 0; attempt < std::min(runs.combinations, max_attempts); ++attempt) {
    std::vector<std::string> all = settings;
    std::ranges::move(runs.settings_of(from_both_ends(attempt, runs.combinations)), std::back_inserter(all));
    try {
      return model_from(source, all);
    } catch (const InputError& error) {
      refusals.emplace_back(error.what());
    }
    // An error that both ends give is not caused by the values, and may take a slow compilation each time.
    if (attempt == 1 && refusals[0] == refusals[1]) break;
  }
  throw InputError{refusals[0]};
}

/// Finds a run that has this value and a valid model.
std::pair<int64, Model> valid_run_with(const SweepDesign& design, std::size_t axis, int64 index) {
  const int64 stride = design.stride(axis);
  const int64 values = design.axes[axis].size();
  const int64 others = design.combinations / values;
  std::string refusal;
  for (int64 attempt = 0; attempt < std::min(others, max_attempts); ++attempt) {
    const int64 other = from_both_ends(attempt, others);
    const int64 run = (other / stride * values + index) * stride + other % stride;
    try {
      return {run, design.base.with_settings(design.settings_of(run))};
    } catch (const InputError& error) {
      if (refusal.empty()) refusal = error.what();
    }
  }
  const bool is_one_list = values == 1 && design.axes[axis][0].starts_with('[');
  if (design.axes[axis].is_column())
    throw InputError{fmt::format("row {} of the table is wrong: {}", index + 1, refusal)};
  throw InputError{"a value of the sweep is wrong: " + refusal +
                   (is_one_list ? "; several values are A,B,C or FIRST:LAST:STEP, without brackets" : "")};
}

/// Adds the names of the model's statistics to `names`, and returns how many the model has. Varied rules may
/// differ in their counters, so the table has the union of their statistics.
std::size_t add_statistics_of(const ModelDescription& model, std::vector<std::string>& names) {
  const Names own = statistics_of(model);
  for (const std::string& name : own) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return own.size();
}

void name_columns(SweepDesign& design, const std::vector<std::string>& statistics) {
  std::vector<std::string>& columns = design.columns = {"run", "seed"};
  for (const Axis& axis : design.axes) {
    if (axis.key() != "seed") columns.push_back(axis.key());
  }
  // If a varied key such as agents.ants.count has the name of a result, the result's column is renamed.
  const auto add_result = [&](const std::string& name) {
    columns.push_back(std::find(columns.begin(), columns.end(), name) == columns.end() ? name
                                                                                       : "final." + name);
  };
  for (const char* name : {"status", "steps", "digest"}) add_result(name);
  for (const std::string& name : statistics) {
    design.statistic_columns[name] = columns.size();
    add_result(name);
  }
  columns.insert(columns.end(), {"stopped", "error"});
}

}  // namespace

SweepRuns::SweepRuns(const std::vector<Variation>& variations, int64 replicates)
    : axes{variations.begin(), variations.end()} {
  if (replicates < 1) throw InputError{fmt::format("a sweep needs at least 1 replicate, not {}", replicates)};
  if (replicates > 1 && seed_axis())
    throw InputError{"replicates differ only in their seeds, so either vary the seed or ask for replicates"};
  auto runs = static_cast<double>(replicates);
  for (std::size_t index = 0; const Axis& axis : axes) {
    if (std::ranges::count(axes, axis.key(), &Axis::key) > 1)
      throw InputError{
          fmt::format("{} is varied twice; give all its values in one list", excerpt(axis.key()))};
    if (!shares_rows(index++)) {
      runs *= static_cast<double>(axis.size());
    } else if (const Axis& other = axes[index - 2]; other.size() != axis.size()) {
      throw InputError{fmt::format("the table's column {} has {} values, and {} has {}", excerpt(axis.key()),
                                   axis.size(), excerpt(other.key()), other.size())};
    }
  }
  if (runs > max_sweep_runs)
    throw InputError{fmt::format("a sweep has at most {} runs, not {}", max_sweep_runs, runs)};
  size = static_cast<int64>(runs);
  combinations = size / replicates;
}

std::vector<std::string> SweepRuns::settings_of(int64 run) const {
  std::vector<std::string> settings;
  settings.reserve(axes.size() + 1);
  for (const Axis& axis : axes) settings.push_back(axis.key() + '=' + value(settings.size(), run));
  return settings;
}

int64 SweepRuns::stride(std::size_t axis) const {
  int64 runs = 1;
  while (++axis < axes.size()) runs *= shares_rows(axis) ? 1 : axes[axis].size();
  return runs;
}

std::optional<std::size_t> SweepRuns::seed_axis() const {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].key() == "seed") return axis;
  }
  return {};
}

std::string identity_of(const Sweep& sweep, bool has_series) {
  const SweepDesign& design = design_of(sweep);
  const auto listing = [&](int64 run) {
    const Model model = design.base.with_settings(design.settings_of(run));
    const ModelDescription& description = description_of(model);
    return identity_of(description) + fmt::format("steps = {}\n", model.steps()) +
           (description.output.measures.empty()
                ? ""
                : fmt::format("output.measures = {}\n", fmt::join(description.output.measures, " "))) +
           (has_series ? fmt::format("output.every = {}\n", description.output.every) : "");
  };
  std::string text = listing(design.sample_runs[0]) + fmt::format("series = {}\n", has_series);
  for (int index = 0; const Axis& axis : design.axes)
    text += fmt::format("vary.{} = {}={}\n", index++, axis.key(), axis.text());
  // This notices a change in a map or header that only some runs name.
  uint64 hash = 0;
  for (const int64 run : design.sample_runs) hash = checksum(listing(run), hash);
  return text + fmt::format("vary.models = #{:016x}\n", hash);
}

std::string csv_line(const std::vector<SweepCell>& cells) {
  CsvLine line;
  for (const SweepCell& cell : cells) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_arithmetic_v<T>) {
            line.number(value);
          } else if constexpr (std::is_same_v<T, std::string>) {
            line.text(value);
          } else {
            line.text("");
          }
        },
        cell);
  }
  // Resuming needs each row on one line, and a compiler's message has many.
  std::string text = line.finish();
  std::replace_if(text.begin(), text.end() - 1, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return text;
}

}  // namespace detail

Sweep::Sweep(const Model& model, const std::vector<Variation>& variations, int64 replicates) {
  detail::SweepDesign design{{variations, replicates}, model};
  std::vector<std::string> statistics;
  std::size_t fewest_statistics = SIZE_MAX;
  for (std::size_t axis = 0; axis < design.axes.size(); ++axis) {
    for (const int64 index : design.axes[axis].samples()) {
      const auto [run, sample] = detail::valid_run_with(design, axis, index);
      design.sample_runs.push_back(run);
      fewest_statistics =
          std::min(fewest_statistics, detail::add_statistics_of(description_of(sample), statistics));
    }
  }
  if (design.axes.empty()) {
    design.sample_runs = {0};
    detail::add_statistics_of(description_of(model), statistics);
  }
  design.statistics_differ = fewest_statistics < statistics.size();
  detail::name_columns(design, statistics);
  design_ = std::make_shared<const detail::SweepDesign>(std::move(design));
}

Sweep Sweep::load(const std::filesystem::path& file, const std::vector<Variation>& variations,
                  int64 replicates, const std::vector<std::string>& settings) {
  const detail::ModelSource source = detail::read_model_source(file);
  return {detail::base_model(source, settings, {variations, replicates}), variations, replicates};
}

int64 Sweep::size() const { return design_->size; }

const std::vector<std::string>& Sweep::columns() const { return design_->columns; }

uint64 Sweep::seed(int64 run) const {
  if (run < 0 || run >= size())
    throw InputError{fmt::format("a sweep of {} runs has no run {}", size(), run)};
  if (const auto axis = design_->seed_axis())
    return design_->base.with_settings({"seed=" + design_->value(*axis, run)}).seed();
  // Worlds hash their seeds, so consecutive ones are as good as any, and cannot repeat.
  return (detail::derive(design_->base.seed(), 0) + run) & detail::seed_mask;
}

Model Sweep::model(int64 run) const {
  const std::string seed_setting = fmt::format("seed={}", seed(run));
  std::vector<std::string> settings = design_->settings_of(run);
  settings.push_back(seed_setting);
  return design_->base.with_settings(settings);
}

std::vector<SweepCell> Sweep::cells(const SweepRow& row) const {
  const detail::SweepDesign& design = *design_;
  std::vector<SweepCell> cells{row.run, static_cast<int64>(seed(row.run))};
  for (std::size_t axis = 0; axis < design.axes.size(); ++axis) {
    if (axis == design.seed_axis()) continue;
    const std::string value = design.value(axis, row.run);
    cells.push_back(detail::as_number(value));
    if (std::holds_alternative<std::monostate>(cells.back())) cells.back() = value;
  }
  const std::size_t status = design.status_column();
  cells.resize(design.columns.size());
  cells[status] = row.error.empty() ? "ok" : "failed";
  if (!row.error.empty()) {
    cells.back() = row.error;
    return cells;
  }
  cells[status + 1] = row.summary.steps;
  cells[status + 2] = fmt::format("{:016x}", row.summary.digest);
  detail::for_each_statistic(row.summary, [&](const std::string& name, auto value) {
    if (const auto column = design.statistic_columns.find(name); column != design.statistic_columns.end())
      cells[column->second] = value;
  });
  cells[cells.size() - 2] = int64{row.summary.stopped};
  return cells;
}

}  // namespace stigmo
