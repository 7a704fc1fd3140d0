#pragma once

#include <stigmo/engine/detail/raw_view.hpp>
#include <stigmo/engine/detail/submit_run.hpp>
#include <stigmo/kernels/detail/diffusion/diffusion.hpp>
#include <stigmo/kernels/detail/diffusion/volume_pass.hpp>
#include <stigmo/kernels/detail/field/field_view.hpp>
#include <stigmo/objects/detail/halo.hpp>
#include <stigmo/objects/grid_options.hpp>

namespace stigmo::detail {

class BuiltTable;
struct FieldTotals;

/// The geometry of a field, which never changes.
struct FieldShape {
  int32 width;
  int32 height;  ///< in a volume, the rows of all layers together; see layers.hpp
  Edges edges;
  int32 neighbors;  ///< 8 or 4 for squares, 6 for hexagons, 0 for a graph; a volume has 8
  Layers layers{};

  int64 cell_count() const { return int64{width} * height; }
  bool is_volume() const { return layers.is_volume(); }
  bool is_square() const { return !is_volume() && (neighbors == 8 || neighbors == 4); }
  bool has_cubes_or_squares() const { return is_volume() || is_square(); }
  /// The axes, with no memory and no walls.
  CellSpace space() const { return {{width, height, row_pitch(width), edges}, layers}; }
  /// The height as users count it.
  int32 layer_height() const { return space().length(1); }
  /// For messages: "64 × 64", or "64 × 64 × 32".
  std::string size_text() const;

  /// `cells` are whole rows of a plane, or whole layers of a volume. There may be none on another rank.
  template <class T>
  Raster<T> raster_of(int32 rows, std::vector<T> cells) const {
    return {width, is_volume() ? layers.height : rows, std::move(cells),
            is_volume() ? rows / layers.height : 0};
  }
};

/// Throws InputError unless the options describe a grid.
FieldShape checked_shape(const GridOptions& options);
void check_rates(float diffusion, float evaporation);

FieldSummary summary_of(FieldTotals totals);

/// The most steps that one pass can take.
inline int32 max_steps_of(const FieldShape& shape) {
  return shape.is_volume() ? max_steps_in_volume_pass : max_steps_in_pass;
}

Strips strips_of(const FieldShape& shape, const EngineRank& engine_rank);

/// What a world adds to one step of a field; see DiffusionPass. Tallies need square cells.
struct StepExtras {
  /// A substep of a physical field, which takes the place of the field's own rates and neighbors.
  struct Substep {
    Rates rates;
    const Faces* faces;  ///< null if none is fixed
  };

  const uint32* halted = nullptr;
  const uint32* tallies = nullptr;
  const float* tally_unit = nullptr;
  std::optional<Substep> substep{};
  /// A strip sends its halo, and does not wait for those of the others; see Field::await_halo.
  bool leaves_halo_in_transit = false;
};

/// A grid's state on its engine: two planes of values. Each pass reads one plane and writes the other, and
/// Storage::data is the current plane. Member functions that take a Device, and those below them, are for
/// tasks only.
///
/// A split grid has a Field for each strip, which owns some rows and holds a halo of other strips' rows.
class Field final : public Storage, public Part<Field> {
 public:
  /// Allocates the planes, which are uninitialized until a task has called `reset`.
  Field(Executor& executor, std::string name, const GridOptions& options, EngineRank place = {});

  // A world may move its seams in any run, so only tasks may ask for the rows of its fields.
  const Strips& strips() const { return strips_; }
  Rows own_rows() const { return own_rows_; }
  /// For any thread: the rows that the strip may own by the time a task runs.
  Rows possible_rows() const { return belongs_to_world ? Rows{0, shape_.height} : own_rows_; }
  const FieldShape& shape() const { return shape_; }
  int64 pitch() const { return row_pitch(shape_.width); }

  /// How a run of this field, outside any world, may be batched with the runs of other fields.
  Batching batching();

  /// Queues `reset` for each strip of a new field, after the task that builds its table.
  static void queue_reset(const std::shared_ptr<Field>& field);

  /// Builds the table on this field's engine. A strip builds nothing here, and builds its own rows later.
  std::shared_ptr<BuiltTable> prepare(const NeighborTable& table) const;

  void reset(Device& device);
  void advance(Device& device, int64 steps);
  /// Takes `steps` steps in one pass: no more than steps_in_pass allows, and only one if there are tallies.
  void pass(Device& device, int32 steps, const StepExtras& extras = {});
  /// Writes these rows of the spare plane, as `pass` would, but neither exchanges halos nor swaps planes.
  void diffuse_rows(Device& device, Rows rows, int32 steps, const StepExtras& extras) const;
  /// Calls `launch()` to write the own rows of the spare plane from the cells up to `reach` away, and swaps
  /// planes.
  template <class Launch>
  void sweep(Device& device, int32 reach, const Launch& launch) {
    refresh(device, reach);
    launch();
    swap_planes();
    note_change();
  }
  /// Zeroes the cells of `area` that are walls.
  void clear_walls(Device& device, Rectangle area);
  void after_users_write(Device& device) override {
    clear_walls(device, {0, 0, shape_.width, shape_.height});
  }
  /// `built` is the result of `prepare(table)`.
  void set_table(Device& device, const NeighborTable& table, std::shared_ptr<BuiltTable> built);
  /// Reduces the field's own rows, and leaves the result on the device.
  void total(Device& device, FieldTotals* totals) const;
  /// `scratch` is device memory. Waits for the result.
  FieldSummary summarize(Device& device, FieldTotals* scratch) const;

  // Halos, which only strips have. A depth is a number of rows, or of a volume's layers, on either side of
  // the strip.

  /// Hands rows to the strips that own them from now on. Every strip must make this call.
  void move_seams(Device& device, const Strips& strips);
  /// Reserves storage for a halo of at least this depth.
  void hold(Device& device, int32 depth);
  /// Sets how many rows a halo exchange transfers.
  void set_halo_depth(Device& device, int32 depth);
  /// Brings the halo up to date to at least this depth.
  void refresh(Device& device, int32 depth);
  /// Receives the halo that a pass has left in transit, if any. Until then only the own rows may be used, and
  /// the only halos that may be exchanged are those of other such passes. Await them in the order of the
  /// passes.
  void await_halo(Device& device);
  /// Records a write, after which the halo is valid to `depth` at most. Every strip must make this call.
  void note_change(int32 depth = 0) { fresh_depth_ = min(fresh_depth_, depth); }
  int32 held_depth() const { return held_depth_; }
  Rows held_rows() const { return held_rows_; }

  void set_rates(float diffusion, float evaporation);
  Rates rates() const;
  /// The options that would create a field like this one, with its current rates and table.
  GridOptions options() const;
  FieldView view() const;
  /// The memory of `area`, which must lie in the held rows and must not wrap.
  Region region(Rectangle area) const;
  /// The part of `area` that is in the field's own rows.
  Rectangle own_part(Rectangle area) const;
  /// Reads the part of `area` that is in the field's own rows, and waits for the values.
  std::vector<float> read(Device& device, Rectangle area) const;
  /// The same into `cells`, for an area that lies in its own rows.
  void read_into(Device& device, Rectangle own, float* cells) const;
  /// `cells` covers all of `area`. The field writes only the part that is in its own rows.
  void write(Device& device, Rectangle area, const float* cells);
  float* values() const { return reinterpret_cast<float*>(data); }
  /// The other plane. Between passes it is scratch space.
  float* spare() const { return spare_; }
  void swap_planes();

  bool is_physical = false;
  bool belongs_to_world = false;  ///< if so, the world decides the field's walls
  std::atomic<bool> has_warned_of_rates{false};

 private:
  void allocate_planes();
  /// Moves to new planes for these own rows and their halo, and keeps the rows that it owned already. It
  /// calls `fill_rest(old)` while the old planes still exist; `old(rows)` gives their memory.
  template <class FillRest>
  void reallocate(Device& device, Rows own, const FillRest& fill_rest);
  void diffuse_as_volume(Device& device, Rows in_memory, int32 steps, const StepExtras& extras) const;
  void pass_on_strip(Device& device, int32 steps, const StepExtras& extras);

  FieldShape shape_;
  Strips strips_;
  Rows own_rows_;
  int32 held_depth_ = max_steps_of(shape_);
  Rows held_rows_;
  float diffusion_;
  float evaporation_;
  Allocation planes_;
  float* spare_ = nullptr;
  std::shared_ptr<BuiltTable> table_;

  NeighborTable host_table_;  ///< kept to rebuild `table_` for other rows or another engine
  Halo halo_;
  int32 fresh_depth_ = 0;
  bool is_halo_in_transit_ = false;
};

/// A view of all cells of an unsplit field. It refers to whichever plane is current when the view is used.
RawView raw_view_on(const std::shared_ptr<Field>& field);

}  // namespace stigmo::detail
