#pragma once

#include <stigmo/engine/detail/window.hpp>
#include <stigmo/engine/run.hpp>
#include <stigmo/kernels/detail/cell_rule.hpp>
#include <stigmo/kernels/detail/field_view.hpp>
#include <stigmo/objects/grid_options.hpp>

namespace stigmo::detail {

class BuiltTable;
struct FieldTotals;

/// What is fixed about a field.
struct FieldShape {
  int32 width;
  int32 height;
  Edges edges;
  int32 neighbors;  ///< 8 or 4 for squares, 6 for hexagons, 0 for a graph

  int64 cell_count() const { return int64{width} * height; }
  bool is_square() const { return neighbors == 8 || neighbors == 4; }
};

/// Throws InputError unless the options describe a grid.
FieldShape checked_shape(const GridOptions& options);
void check_rates(float diffusion, float evaporation);

/// What a world adds to one step of a field; see DiffusionPass. Tallies need square cells.
struct StepExtras {
  const uint32* halted = nullptr;
  const uint8* tallies = nullptr;
  const float* tally_unit = nullptr;
};

/// A grid's state on its engine: two planes of values, of which each pass reads one and writes the other.
/// Storage::data is the current one. The members that take a Device, and those below them, are for tasks.
class Field final : public Storage {
 public:
  /// Allocates. The planes mean nothing until a task has called `reset`.
  Field(Executor& executor, std::string name, const GridOptions& options);

  const FieldShape& shape() const { return shape_; }
  int64 pitch() const { return row_pitch(shape_.width); }

  /// How a run of this field alone may share launches with others.
  Batching batching();

  void reset(Device& device);
  void advance(Device& device, int64 steps);
  /// As many steps as steps_in_pass allows, and with extras only one.
  void pass(Device& device, int32 steps, const StepExtras& extras = {});
  /// Zeroes the cells of `area` that are walls.
  void clear_walls(Device& device, Rectangle area);
  /// Null for none.
  void set_table(Device& device, std::shared_ptr<BuiltTable> table);
  /// Leaves the result on the device.
  void total(Device& device, FieldTotals* totals) const;
  /// `scratch` has room for a FieldTotals. Waits for the result.
  FieldSummary summarize(Device& device, void* scratch) const;

  void set_rates(float diffusion, float evaporation);
  Rates rates() const;
  FieldView view() const;
  float* values() const { return reinterpret_cast<float*>(data); }
  /// The other plane. Between passes it is scratch space.
  float* spare() const { return spare_; }
  void swap_planes();

  bool belongs_to_world = false;  ///< which then decides its walls

 private:
  FieldShape shape_;
  float diffusion_;
  float evaporation_;
  Block planes_;
  float* spare_;
  std::shared_ptr<BuiltTable> table_;
};

/// All of a field's cells, wherever they lie when the window is used.
Window window_on(const std::shared_ptr<Field>& field);

}  // namespace stigmo::detail
