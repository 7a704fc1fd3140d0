#include "field/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/launch.hpp>
#include <stigmo/kernels/detail/field/field_kernels.hpp>
#include <stigmo/kernels/detail/field/positions.hpp>
#include <stigmo/objects/detail/warnings.hpp>
#include <stigmo/objects/detail/wording.hpp>

namespace stigmo::detail {
namespace {

[[noreturn]] void refuse_cell(const FieldShape& shape, float value, int64 index, Rectangle area) {
  refuse_value(value, "the value for cell " + cell_text(shape, cell_at({area.x + index % area.width,
                                                                        area.y + index / area.width})));
}

}  // namespace

void check_position_count(std::size_t count) {
  if (count >> 31 != 0)
    throw InputError{fmt::format("one call takes fewer than 2^31 positions, not {}", count)};
}

std::optional<int32> locate_on_axis(double at, int32 length, bool wraps) {
  const int32 cell = cell_on_axis(at, length, wraps);
  return cell < 0 ? std::nullopt : std::optional{cell};
}

void check_position(const FieldShape& shape, Position position, int64 index) {
  const Lattice lattice{.edges = shape.edges};
  if (locate_on_axis(position.x, shape.width, lattice.wraps_x()) &&
      locate_on_axis(position.y, shape.height, lattice.wraps_y()))
    return;
  throw InputError{
      fmt::format("position {} is ({}, {}), which is {}", index, position.x, position.y,
                  std::isfinite(position.x) && std::isfinite(position.y)
                      ? fmt::format("beyond a closed edge of the {} × {} grid", shape.width, shape.height)
                      : "not finite")};
}

void check_entry(const FieldShape& shape, Position position, float value, int64 index) {
  check_position(shape, position, index);
  if (!is_allowed_value(value)) refuse_value(value, fmt::format("the value for position {}", index));
}

void check_one_each(int64 count, const char* what, int64 positions) {
  if (count != positions)
    throw InputError{fmt::format("{} {} were given for {} positions", count, what, positions)};
}

void require_plane(const Field& field) {
  if (!field.shape().is_volume()) return;
  throw InputError{
      field.name() +
      " is a volume, and this call is for a plane; stigmo::Volume has the calls in three dimensions"};
}

std::vector<Position> places_of(const FieldShape& shape, Items<Position3> positions) {
  const CellSpace space = shape.space();
  std::vector<Position> places;
  places.reserve(positions.size());
  for (const auto [x, y, z] : positions) {
    const auto along = [&](int32 axis, double at) {
      return cell_on_axis(at, space.length(axis), space.wraps(axis));
    };
    const Cell3 cell{along(0, x), along(1, y), along(2, z)};
    if ((cell.x | cell.y | cell.z) < 0) {
      throw InputError{fmt::format("position {} is ({}, {}, {}), which is {}", places.size(), x, y, z,
                                   std::isfinite(x) && std::isfinite(y) && std::isfinite(z)
                                       ? "beyond a closed face of the " + shape.size_text() + " grid"
                                       : "not finite")};
    }
    places.emplace_back(cell.x, shape.layers.place_of(cell).y);
  }
  return places;
}

std::string cell_text(const FieldShape& shape, Cell place) {
  const auto [x, y, z] = shape.layers.cell_at(place);
  return shape.is_volume() ? fmt::format("({}, {}, {})", x, y, z) : fmt::format("({}, {})", x, y);
}

void require_whole(const Field& field, const char* remedy) {
  if (field.engine_rank.is_alone()) return;
  throw InputError{fmt::format("{} is split over several engines, and a view is on one: {} instead",
                               field.name(), remedy)};
}

void refuse_value(float value, const std::string& what) {
  throw InputError{
      fmt::format("{} is {}, but must be finite and at most {} in size", what, value, value_limit)};
}

void warn_of_tiny_rates(Field& field, float diffusion, float evaporation) {
  // Each step rounds a value by up to 2^-24 of itself, which is 0.1% of a change by this share.
  constexpr float min_precise_rate = 0x1p-14F;
  const auto is_tiny = [](float rate) { return rate > 0 && rate < min_precise_rate; };
  if (!is_tiny(diffusion) && !is_tiny(evaporation)) return;
  if (field.engine_rank.index() != 0 || field.has_warned_of_rates.exchange(true)) return;
  warn(field.name(),
       fmt::format(
           "its {} is below {:.2g}, so rounding to float32 changes its effect by more than 0.1% or undoes "
           "it; let a step stand for a longer time, so that the rate is larger",
           is_tiny(diffusion) ? "diffusion" : "evaporation", min_precise_rate));
}

void check_area(const FieldShape& shape, Rectangle area) {
  if (min(min(area.x, area.y), min(area.width, area.height)) < 0 || area.width > shape.width - area.x ||
      area.height > shape.height - area.y) {
    throw InputError{
        fmt::format("a rectangle of {} × {} cells at ({}, {}) does not lie within the {} × {} grid",
                    area.width, area.height, area.x, area.y, shape.width, shape.height)};
  }
}

void check_box(const FieldShape& shape, Box box) {
  if (std::min({box.x, box.y, box.z, box.width, box.height, box.depth}) < 0 ||
      box.width > shape.width - box.x || box.height > shape.layers.height - box.y ||
      box.depth > shape.layers.depth - box.z) {
    throw InputError{
        fmt::format("a box of {} × {} × {} cells at ({}, {}, {}) does not lie within the {} grid", box.width,
                    box.height, box.depth, box.x, box.y, box.z, shape.size_text())};
  }
}

Rectangle area_in_layer(const FieldShape& shape, Box box, int64 index) {
  return {box.x, (box.z + index) * shape.layers.height + box.y, box.width, box.height};
}

void check_values(const FieldShape& shape, Items<float> values, Rectangle area) {
  if (std::ssize(values) != area.width * area.height) {
    throw InputError{
        fmt::format("{} values were given for {} × {} cells", values.size(), area.width, area.height)};
  }
  const int64 i = std::find_if_not(values.begin(), values.end(), is_allowed_value) - values.begin();
  if (i != std::ssize(values)) refuse_cell(shape, values[i], i, area);
}

void check_values(const FieldShape& shape, Engine& engine, const View<const float, 2>& values,
                  Rectangle area) {
  const Extent extent = values.extent();
  if (extent != Extent{area.width, area.height}) {
    throw InputError{fmt::format("{} × {} values were given for {} × {} cells", extent.width, extent.height,
                                 area.width, area.height)};
  }
  const Buffer<int64> cells_to_end{engine, 1};
  launch(engine, find_refused_value_kernel, extent, values, cells_to_end);
  const int64 i = values.size() - cells_to_end.download().get()[0];
  if (i == values.size()) return;
  refuse_cell(shape, values.element(i % extent.width, i / extent.width).download().get()[0], i, area);
}

NeighborTable table_for_walls(const FieldShape& shape, const Walls& walls) {
  if (shape.neighbors == 0) throw InputError{"a graph has no walls: leave links out of its table instead"};
  if (walls == Walls{}) {
    return shape.has_cubes_or_squares() ? NeighborTable{}
                                        : NeighborTable::hexagonal(shape.width, shape.height, shape.edges);
  }
  if (walls.width != shape.width || walls.height != shape.layer_height() ||
      walls.depth != shape.layers.depth) {
    throw InputError{fmt::format("the walls are {} cells, but the grid is {}",
                                 size_text(walls.width, walls.height, walls.depth), shape.size_text())};
  }
  return shape.has_cubes_or_squares() ? NeighborTable::walled(walls, shape.edges)
                                      : NeighborTable::walled_hexagonal(walls, shape.edges);
}

}  // namespace stigmo::detail
