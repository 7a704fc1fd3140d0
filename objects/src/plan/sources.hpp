#pragma once

#include <stigmo/kernels/detail/stages/sources.hpp>
#include <stigmo/objects/grid_options.hpp>

#include "plan/arrays.hpp"

namespace stigmo::detail {

/// Cells side by side in a row.
struct CellRun {
  int32 y;
  int32 x;
  int32 end;
};

std::vector<CellRun> runs_of(std::span<const Rectangle> shape);
/// The same cells as runs that are in order, and apart from each other.
std::vector<CellRun> merged_runs(std::vector<CellRun> cells);

/// A source of a field.
struct SourcePart {
  /// `cells` may overlap. Throws InputError for a value that is too large.
  SourcePart(std::vector<CellRun> cells, float source_value, bool holds_value);

  float value;
  bool holds;
  std::shared_ptr<const std::vector<CellRun>> runs;  ///< merged
};

namespace arrays {

/// What all of a field's sources do in the rows that the engine holds, as FedCells.
extern const ArrayKind sources;
/// The indices of the tiles of `source_tiling` whose margins hold any of those cells, as uint32s.
extern const ArrayKind source_tiles;

}  // namespace arrays

SourceTable source_table(const WorldPlan& plan, std::size_t field);

}  // namespace stigmo::detail
