#include <cmath>
#include <cstring>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/objects/detail/reference.hpp>

namespace stigmo::detail {
namespace {

float reference_cell(const ReferenceGrid& grid, Cell cell) {
  Cell found;
  if (!grid.find_open(cell.x, cell.y, found)) return 0;
  const float c = grid.values(cell.x, cell.y);
  const auto at = [&](int32 dx, int32 dy) {
    return grid.find_neighbor(cell, dx, dy, found) ? grid.values(found.x, found.y) : c;
  };
  const auto n = static_cast<float>(grid.neighbors);
  float s = (at(-1, 0) + at(1, 0)) + (at(0, -1) + at(0, 1));
  if (grid.neighbors == 8) s = s + ((at(1, -1) + at(-1, 1)) + (at(-1, -1) + at(1, 1)));
  float v = std::fma(grid.diffusion / n, std::fma(-n, c, s), c);
  v = std::fma(-grid.evaporation, v, v);
  return std::fabs(v) < 0x1p-100F ? 0 : v;
}

}  // namespace

bool ReferenceGrid::find_open(int32 x, int32 y, Cell& found) const {
  const auto wrap = [](int32& at, int32 length, bool joins) {
    if (at >= 0 && at < length) return true;
    at = (at % length + length) % length;
    return joins;
  };
  if (!wrap(x, values.width, edges == Edges::torus || edges == Edges::wrap_x)) return false;
  if (!wrap(y, values.height, edges == Edges::torus || edges == Edges::wrap_y)) return false;
  found = {x, y};
  return walls.cells.empty() || walls(x, y) == 0;
}

bool ReferenceGrid::find_neighbor(Cell cell, int32 dx, int32 dy, Cell& found) const {
  const bool is_diagonal = dx != 0 && dy != 0;
  if (is_diagonal && !find_open(cell.x + dx, cell.y, found) && !find_open(cell.x, cell.y + dy, found))
    return false;
  return find_open(cell.x + dx, cell.y + dy, found);
}

void ReferenceGrid::run(int64 steps) {
  Raster<float> next = values;
  for (int64 step = 0; step < steps; ++step) {
    for (int32 y = 0; y < values.height; ++y) {
      for (int32 x = 0; x < values.width; ++x) next(x, y) = reference_cell(*this, {x, y});
    }
    std::swap(values, next);
  }
}

Raster<float> random_values(int32 width, int32 height, uint64 seed) {
  Raster<float> values{width, height, std::vector<float>(int64{width} * height)};
  for (std::size_t i = 0; i < values.cells.size(); ++i) values.cells[i] = unit_float(random_bits(seed, i, 0));
  return values;
}

Walls random_walls(int32 width, int32 height, float share, uint64 seed) {
  Walls walls{width, height, std::vector<uint8>(int64{width} * height)};
  for (std::size_t i = 0; i < walls.cells.size(); ++i)
    walls.cells[i] = unit_float(random_bits(seed, i, 1)) < share;
  return walls;
}

bool same_bits(const std::vector<float>& a, const std::vector<float>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(float)) == 0);
}

}  // namespace stigmo::detail
