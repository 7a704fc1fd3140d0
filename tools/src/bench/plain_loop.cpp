#include "bench/plain_loop.hpp"

#include <stigmo/kernels/detail/field/lattice.hpp>
#include <stigmo/kernels/detail/program.hpp>

namespace stigmo::bench {
namespace {

float step_any_cell(const detail::Lattice& lattice, const Walls& walls, const float* from, Cell cell,
                    detail::Rates rates) {
  const auto is_open = [&](int32 dx, int32 dy) {
    Cell other{cell.x + dx, cell.y + dy};
    return lattice.fold(other) && (walls.cells.empty() || !walls(other.x, other.y));
  };
  if (!is_open(0, 0)) return 0;
  float around[8];
  for (int32 k = 0; k < 8; ++k) {
    const int32 dx = detail::neighbor_dx(k);
    const int32 dy = detail::neighbor_dy(k);
    const bool open = is_open(dx, dy) && (is_open(dx, 0) || is_open(0, dy));
    around[k] = from[lattice.offset(open ? lattice.neighbor(cell, k) : cell)];
  }
  const float c = from[lattice.offset(cell)];
  return lattice.neighbors == 8 ? detail::step_cell<8>(c, around, rates)
                                : detail::step_cell<4>(c, around, rates);
}

void step_inner_cells(const float* __restrict up, const float* __restrict row, const float* __restrict down,
                      float* __restrict to, int32 width, detail::Rates rates) {
  for (int32 x = 1; x < width - 1; ++x) {
    const float around[] = {row[x + 1], down[x + 1], down[x], down[x - 1],
                            row[x - 1], up[x - 1],   up[x],   up[x + 1]};
    to[x] = detail::step_cell<8>(row[x], around, rates);
  }
}

}  // namespace

void step_plainly(const GridOptions& grid, const Walls& walls, const std::vector<float>& from,
                  std::vector<float>& to) {
  const auto width = static_cast<int32>(grid.width);
  const detail::Lattice lattice{width,  static_cast<int32>(grid.height), width, grid.edges, grid.neighbors,
                                nullptr};
#pragma omp parallel for
  for (int32 y = 0; y < lattice.height; ++y) {
    detail::run_natively([&] {
      const int64 start = lattice.offset({0, y});
      const bool is_inner = walls.cells.empty() && lattice.neighbors == 8 && y > 0 && y < lattice.height - 1;
      if (is_inner)
        step_inner_cells(&from[start - width], &from[start], &from[start + width], &to[start], width,
                         rates_of(grid));
      for (int32 x = 0; x < width; x += is_inner ? max(width - 1, 1) : 1) {
        to[start + x] = step_any_cell(lattice, walls, from.data(), {x, y}, rates_of(grid));
      }
    });
  }
}

}  // namespace stigmo::bench
