// Ensembles: many runs of one model, which docs/sweeps.md describes.
#pragma once

#include <stigmo/config/model.hpp>
#include <string_view>

namespace stigmo {
namespace detail {
struct SweepDesign;
}

/// A key of the model and the values that it takes.
struct Variation {
  std::string key;
  /// Each value is written as in a setting, or is a range of numbers that includes both ends:
  /// "FIRST:LAST:STEP".
  std::vector<std::string> values;
  /// Consecutive columns make a table, whose rows are the combinations. A column has no ranges.
  bool is_column = false;

  /// Splits "KEY=A,B,C" at the commas outside quotes and brackets. Throws InputError.
  static Variation parse(std::string_view text);
  /// The columns of a CSV file whose header has keys of the model. Throws InputError.
  static std::vector<Variation> read_table(const std::filesystem::path& file);
};

struct SweepRow {
  int64 run = 0;
  std::string error;     ///< empty unless the run failed
  WorldSummary summary;  ///< of the last state, unless the run failed
};

/// A cell of a sweep's table: empty, a number or text.
using SweepCell = std::variant<std::monostate, int64, float, double, std::string>;

/// Every combination of the variations' values, `replicates` times. It is an immutable value, cheap to copy
/// and tied to no engine. Runs count from 0, and a run's values and seed follow from its number alone.
///
///   const stigmo::Sweep sweep{model, {{"fields.trail.evaporation", {"0.01:0.2:0.01"}}}, 50};
///   stigmo::run_sweep(registry, sweep, {.out = "results"});
class Sweep {
 public:
  /// Throws InputError for a key or a value that the model refuses whatever the other values are.
  Sweep(const Model& model, const std::vector<Variation>& variations, int64 replicates = 1);
  /// As the constructor, for a model file and settings as Model::load takes them. The file may leave out a
  /// key that the variations give.
  static Sweep load(const std::filesystem::path& file, const std::vector<Variation>& variations,
                    int64 replicates = 1, const std::vector<std::string>& settings = {});

  int64 size() const;
  uint64 seed(int64 run) const;
  /// The model with the run's values and seed. Throws InputError if those values are incompatible.
  Model model(int64 run) const;

  /// The header of runs.csv, and a row of it. A varied value that is a plain number is an int64 or a double.
  const std::vector<std::string>& columns() const;
  std::vector<SweepCell> cells(const SweepRow& row) const;

 private:
  friend const detail::SweepDesign& design_of(const Sweep& sweep) { return *sweep.design_; }

  std::shared_ptr<const detail::SweepDesign> design_;
};

struct SweepOptions {
  /// The folder for runs.csv, made if need be. With none, nothing is written.
  std::filesystem::path out{};
  /// Skips the runs that already have rows in `out`. Without this, `out` must hold no sweep.
  bool resume = false;
  /// Also writes each run's statistics over time, to series/RUN.csv in `out`.
  bool series = false;
  /// Called on the caller's thread for each run that ends, in no fixed order, once its row is in the file.
  std::function<void(const SweepRow&)> on_row{};
  /// Called on the caller's thread, at least ten times a second, with the number of rows so far. Returning
  /// false ends the sweep, and drops the runs that are under way.
  std::function<bool(int64 rows)> keep_going{};
};

/// The counts include rows from before the sweep was resumed.
struct SweepResult {
  int64 rows = 0;
  int64 failed = 0;
};

/// Runs the sweep on all the registry's engines, and waits for it. A run that fails gets a row that says why.
/// Throws InputError before the first run if `out` is unusable, holds another sweep or has an input where
/// output would go, and Error if a device or the disk fails.
///
/// All ranks of a job make this call, and get the same result or error. Only rank 0 calls `on_row`, for the
/// runs of all ranks, and `keep_going` on any rank can end the sweep.
SweepResult run_sweep(Registry& registry, const Sweep& sweep, const SweepOptions& options = {});

}  // namespace stigmo
