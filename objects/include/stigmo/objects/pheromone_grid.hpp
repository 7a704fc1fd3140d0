#pragma once

#include <stigmo/engine/run.hpp>
#include <stigmo/engine/view.hpp>
#include <stigmo/objects/floats.hpp>
#include <stigmo/objects/grid_options.hpp>
#include <stigmo/objects/position_view.hpp>

namespace stigmo {
namespace detail {
class Field;
}

/// A field of float32 values that diffuse and evaporate, with the same bits on every engine.
///
/// This is a handle: copies share one grid, from any thread. Calls queue their work on the grid's engine, in
/// order, and copy their arguments first. A wrong argument throws InputError at once and changes nothing:
/// values are finite and at most 1e30 in size, and positions lie within closed edges.
///
///   stigmo::PheromoneGrid trail{registry, {.width = 512, .height = 512, .diffusion = 0.3f}};
///   trail.deposit(positions, 1.0f);
///   trail.step();
///   steer(trail.uphill(positions).get());
class PheromoneGrid {
 public:
  /// Starts at 0 everywhere. Takes 8 bytes a cell.
  PheromoneGrid(Registry& registry, const GridOptions& options);

  uint64 id() const { return field_.id(); }
  Engine& engine() const { return field_.engine(); }
  /// Waits for queued work, then moves the grid to another engine of its registry. Handles stay valid, but
  /// views do not.
  void move_to(Engine& target) const;
  /// See Handle::set_priority. A world's field has the priority of its world.
  void set_priority(int32 priority) const { field_.set_priority(priority); }
  int32 width() const;
  int32 height() const;
  /// 0 for a plane. A volume takes positions and boxes through stigmo::Volume. To the calls here that take a
  /// Rectangle, and to `view`, it has the rows of layer 0, then those of layer 1, and so on.
  int32 depth() const;
  /// Whether the grid is split over engines. If so, `engine()` is that of this process's first strip.
  bool is_split() const;

  Run step() const { return run(1); }
  /// Gives the same bits as `steps` calls of `step`, several times faster.
  Run run(int64 steps) const;

  Future<void> set_rates(float diffusion, float evaporation) const;
  /// Replaces the walls. What a new wall's cell held is lost. An empty raster removes them all.
  Future<void> set_walls(const Walls& walls) const;

  // Writing. Walls stay at 0.

  Future<void> fill(float value) const;
  Future<void> upload(Items<float> values) const;
  Future<void> upload(Items<float> values, Rectangle area) const;
  /// Uploads a view on the grid's engine, whose extent is the area's. Waits until the values are checked.
  Future<void> upload(const View<const float, 2>& values, Rectangle area) const;
  /// Where positions share a cell, the last one wins.
  Future<void> set(Items<Position> positions, Items<float> values) const;
  /// A cell's amounts are summed as integers and then added, so the order of positions does not matter.
  Future<void> deposit(Items<Position> positions, Items<float> amounts) const;
  Future<void> deposit(Items<Position> positions, float amount) const;

  // Reading.

  Future<Raster<float>> download() const;
  Future<Raster<float>> download(Rectangle area) const;
  Future<std::vector<float>> get(Items<Position> positions) const;
  Future<FieldSummary> summary() const;
  /// A view for kernels, copies and other CUDA code, which sees the values that are current whenever it is
  /// used. Throws InputError for a split grid.
  View<const float, 2> view() const;

  // Queries, at positions or for every cell. A wall has no open neighbor.

  /// The heading of the largest or smallest open neighbor, or no_heading. Not for graphs.
  Future<std::vector<float>> uphill(Items<Position> positions, Ties ties = {}) const;
  Future<std::vector<float>> downhill(Items<Position> positions, Ties ties = {}) const;
  Future<Raster<float>> uphill_map(Ties ties = {}) const;
  Future<Raster<float>> downhill_map(Ties ties = {}) const;

  /// The cell of that neighbor, or the position's own cell if no neighbor is open. These work on graphs too.
  Future<std::vector<Cell>> uphill_cell(Items<Position> positions, Ties ties = {}) const;
  Future<std::vector<Cell>> downhill_cell(Items<Position> positions, Ties ties = {}) const;

  /// The Sobel gradient, scaled so that a ramp of 1 a cell gives 1. A blocked neighbor takes the value of the
  /// center cell. Square cells only.
  Future<std::vector<Gradient>> gradient(Items<Position> positions) const;
  Future<Raster<Gradient>> gradient_map() const;

  /// The mean of the open cells in a window of (2·radius + 1)² cells, or 0 if none is open. Square cells
  /// only.
  Future<std::vector<float>> window_mean(Items<Position> positions, int32 radius) const;
  Future<Raster<float>> window_mean_map(int32 radius) const;
  /// As window_mean, for a field of headings: their mean direction, or no_heading where they cancel.
  Future<std::vector<float>> circular_mean(Items<Position> positions, int32 radius) const;
  Future<Raster<float>> circular_mean_map(int32 radius) const;

  // The same calls, with the same bits, for agents in Buffers or HostBuffers of the grid's engine. They read
  // and fill the views when their turn comes. Not for split grids.
  //
  // The device checks what is in a view. The future then throws an InputError that names the first wrong
  // position or value, and the grid stays usable. A write that is refused, or a deposit that would overflow,
  // changes no cell. A query leaves the answers for wrong positions as they were, and gives all others.

  Future<void> set_from(const PositionView& positions, const Floats& values) const;
  Future<void> deposit(const PositionView& positions, const Floats& amounts) const;
  Future<void> deposit(const PositionView& positions, float amount) const;

  /// An answer may overwrite its own position, but no other.
  Future<void> get_into(const PositionView& positions, const View<float>& values) const;
  Future<void> uphill_into(const PositionView& positions, const View<float>& headings, Ties ties = {}) const;
  Future<void> downhill_into(const PositionView& positions, const View<float>& headings,
                             Ties ties = {}) const;
  Future<void> uphill_cell_into(const PositionView& positions, const View<Cell>& cells, Ties ties = {}) const;
  Future<void> downhill_cell_into(const PositionView& positions, const View<Cell>& cells,
                                  Ties ties = {}) const;
  Future<void> gradient_into(const PositionView& positions, const View<Gradient>& gradients) const;
  Future<void> window_mean_into(const PositionView& positions, const View<float>& means, int32 radius) const;
  Future<void> circular_mean_into(const PositionView& positions, const View<float>& means,
                                  int32 radius) const;

 protected:
  explicit PheromoneGrid(Handle<detail::Field> field) : field_{std::move(field)} {}

 private:
  friend class Volume;

  Handle<detail::Field> field_;
};

// A grid's cells, for Engine::submit. What the callable writes must be finite and at most 1e30 in size, which
// is not checked. Walls are set back to 0 afterwards.

inline Access<const float, 2> reads(const PheromoneGrid& grid) { return reads(grid.view()); }
inline Access<float, 2> writes(const PheromoneGrid& grid) {
  return Access<float, 2>{raw_view_of(grid.view())};
}

}  // namespace stigmo
