// A grid's life, its steps, and its values as a whole. scatter.cpp and queries.cpp hold the rest.
#include <fmt/core.h>

#include <stigmo/kernels/detail/field_kernels.hpp>
#include <stigmo/kernels/detail/totals.hpp>
#include <stigmo/objects/pheromone_grid.hpp>

#include "grid/arguments.hpp"
#include "grid/topology.hpp"

namespace stigmo {

using detail::Device;
using detail::Field;

namespace {

/// Queues `change(device, field)`.
template <class Change>
Future<void> change_field(const std::shared_ptr<Field>& field, Change change) {
  return field->executor().submit({{detail::writes(field)}},
                                  [&changed = *field, change](Device& device) { change(device, changed); });
}

detail::Window window_on_area(const std::shared_ptr<Field>& field, Rectangle area) {
  detail::check_area(field->shape(), area);
  return detail::window_on(field).part({area.x, area.y}, {area.width, area.height});
}

NeighborTable table_with_walls(const detail::FieldShape& shape, const Walls& walls) {
  if (shape.neighbors == 0) throw InputError{"a graph has no walls: leave links out of its table instead"};
  if (walls == Walls{}) {
    return shape.is_square() ? NeighborTable{}
                             : NeighborTable::hexagonal(shape.width, shape.height, shape.edges);
  }
  if (walls.width != shape.width || walls.height != shape.height) {
    throw InputError{fmt::format("the walls are {} × {} cells, but the grid is {} × {}", walls.width,
                                 walls.height, shape.width, shape.height)};
  }
  return shape.is_square() ? NeighborTable::walled(walls, shape.edges)
                           : NeighborTable::hexagonal(walls, shape.edges);
}

}  // namespace

PheromoneGrid::PheromoneGrid(Registry& registry, const GridOptions& options) {
  detail::checked_shape(options);  // before it takes an ID, so that a wrong call changes no placement
  field_ = detail::create_in<Field>(
      registry, {"grid", options.name, options.placement},
      [&](const detail::Slot& slot) { return new Field{executor_of(slot.engine()), slot.name(), options}; });
  change_field(field_.lock(), [](Device& device, Field& field) { field.reset(device); });
}

int32 PheromoneGrid::width() const { return field_->shape().width; }
int32 PheromoneGrid::height() const { return field_->shape().height; }

Run PheromoneGrid::run(int64 steps) const {
  const auto field = field_.lock();
  return detail::submit_run(
      field->executor(), {detail::writes(field)}, steps,
      [&stepped = *field](Device& device, int64 chunk) {
        stepped.advance(device, chunk);
        return chunk;
      },
      field->batching());
}

Future<void> PheromoneGrid::set_rates(float diffusion, float evaporation) const {
  detail::check_rates(diffusion, evaporation);
  return change_field(field_.lock(),
                      [=](Device& /*device*/, Field& field) { field.set_rates(diffusion, evaporation); });
}

Future<void> PheromoneGrid::set_walls(const Walls& walls) const {
  const auto field = field_.lock();
  if (field->belongs_to_world) throw InputError{field->name() + " has its world's walls, which are fixed"};
  const auto table = detail::BuiltTable::on(field->executor(), table_with_walls(field->shape(), walls));
  return change_field(field, [table](Device& device, Field& changed) { changed.set_table(device, table); });
}

Future<void> PheromoneGrid::fill(float value) const {
  if (!detail::is_allowed_value(value)) detail::refuse_value(value, "the value to fill with");
  return change_field(field_.lock(), [value](Device& device, Field& field) {
    const detail::Lattice lattice = field.view().lattice;
    device.launch(detail::fill_open_cells_kernel, {lattice.width, lattice.height}, lattice, field.values(),
                  value);
  });
}

Future<void> PheromoneGrid::upload(Items<float> values) const {
  return upload(values, detail::whole_area(field_->shape()));
}

Future<void> PheromoneGrid::upload(Items<float> values, Rectangle area) const {
  const auto field = field_.lock();
  const detail::Window window = window_on_area(field, area);
  detail::check_values(values, area);
  detail::upload_window(window, values.data(), std::ssize(values));
  return change_field(field, [area](Device& device, Field& changed) { changed.clear_walls(device, area); });
}

Future<void> PheromoneGrid::upload(const View<const float, 2>& values, Rectangle area) const {
  const auto field = field_.lock();
  const detail::Window window = window_on_area(field, area);
  detail::check_values(engine(), values, area);
  detail::copy_window(window_of(values), window);
  return change_field(field, [area](Device& device, Field& changed) { changed.clear_walls(device, area); });
}

Future<Raster<float>> PheromoneGrid::download() const {
  return download(detail::whole_area(field_->shape()));
}

Future<Raster<float>> PheromoneGrid::download(Rectangle area) const {
  const auto field = field_.lock();
  const detail::Window window = window_on_area(field, area);
  return field->executor().submit({{detail::reads(field)}}, [=](Device& device) {
    Raster<float> raster{static_cast<int32>(area.width), static_cast<int32>(area.height),
                         std::vector<float>(window.extent.count())};
    detail::read_window(device, window, *field, raster.cells.data());
    return raster;
  });
}

Future<FieldSummary> PheromoneGrid::summary() const {
  const auto field = field_.lock();
  const detail::Block totals{field->executor(), sizeof(detail::FieldTotals),
                             "the totals of " + field->name()};
  return field->executor().submit(
      {{detail::reads(field)}}, [=](Device& device) { return field->summarize(device, totals.as<void>()); });
}

View<const float, 2> PheromoneGrid::view() const {
  return View<const float, 2>{detail::window_on(field_.lock())};
}

}  // namespace stigmo
