#pragma once

#include <stigmo/objects/pheromone_grid.hpp>

namespace stigmo {

/// The calls in three dimensions on a grid or a world's field that has a depth. They mean what the grid's own
/// calls do in a plane. This is a handle too, and shares the grid.
///
///   const stigmo::PheromoneGrid scent{registry, {.width = 64, .height = 64, .depth = 64}};
///   stigmo::Volume{scent}.deposit(positions, 1.0f);
///   scent.step();
class Volume {
 public:
  /// Throws InputError for a plane.
  explicit Volume(const PheromoneGrid& grid);

  Future<void> upload(Items<float> values, Box box) const;
  Future<void> set(Items<Position3> positions, Items<float> values) const;
  Future<void> deposit(Items<Position3> positions, Items<float> amounts) const;
  Future<void> deposit(Items<Position3> positions, float amount) const;

  Future<Raster<float>> download(Box box) const;
  Future<std::vector<float>> get(Items<Position3> positions) const;

  /// Among the six neighbors. Without a seed, ties go to the first of +x, +y, −x, −y, +z and −z.
  Future<std::vector<Cell3>> uphill_cell(Items<Position3> positions, Ties ties = {}) const;
  Future<std::vector<Cell3>> downhill_cell(Items<Position3> positions, Ties ties = {}) const;
  /// Central differences. A blocked neighbor takes the value of the center cell.
  Future<std::vector<Gradient3>> gradient(Items<Position3> positions) const;
  Future<Raster<Gradient3>> gradient_map() const;
  /// Over a cube of 2·radius + 1 cells a side.
  Future<std::vector<float>> window_mean(Items<Position3> positions, int32 radius) const;
  Future<Raster<float>> window_mean_map(int32 radius) const;

 private:
  Handle<detail::Field> field_;
};

}  // namespace stigmo
