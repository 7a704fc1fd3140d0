#pragma once

#include <stigmo/kernels/detail/diffusion/stencil.hpp>
#include <stigmo/objects/grid_options.hpp>
#include <stigmo/objects/raster.hpp>

namespace stigmo::bench {

inline detail::Rates rates_of(const GridOptions& grid) {
  return {grid.diffusion / static_cast<float>(grid.neighbors), grid.evaporation};
}

/// One step of a grid, as one would first write it: OpenMP over the rows, and an inner loop that the compiler
/// vectorizes, for 8 neighbors wherever no wall or edge is near. `walls` may be empty.
void step_plainly(const GridOptions& grid, const Walls& walls, const std::vector<float>& from,
                  std::vector<float>& to);

}  // namespace stigmo::bench
