// A grid's construction, its steps, and its values as a whole. scatter.cpp and queries.cpp hold the rest.
#include <stigmo/kernels/detail/field/field_kernels.hpp>
#include <stigmo/kernels/detail/field/totals.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <stigmo/objects/volume.hpp>

#include "field/arguments.hpp"
#include "field/partition.hpp"
#include "field/topology.hpp"

namespace stigmo {

using detail::Device;
using detail::Field;

namespace {

using detail::Job;
using FieldPointer = std::shared_ptr<Field>;

/// Queues `change(device, strip)` for each strip.
template <class Change>
Future<void> change_field(const std::shared_ptr<Field>& field, Change change) {
  return submit_on_parts(field, [&](const FieldPointer& strip) {
    return Job{{{detail::writes(strip)}},
               [&changed = *strip, change](Device& device) { change(device, changed); }};
  });
}

detail::RawView raw_view_on_area(const FieldPointer& field, Rectangle area) {
  return detail::raw_view_on(field).part({area.x, area.y}, {area.width, area.height});
}

/// The strips of a process share one copy of the rows that any of them may need.
Future<void> upload_to_strips(const FieldPointer& field, Items<float> values, Rectangle area) {
  const int32 first = field->possible_rows().first;
  const detail::Rows rows = detail::overlap({first, parts_of(field).back()->possible_rows().end() - first},
                                            {static_cast<int32>(area.y), static_cast<int32>(area.height)});
  const auto kept = values.begin() + (rows.count == 0 ? 0 : (rows.first - area.y) * area.width);
  const auto cells = std::make_shared<const std::vector<float>>(kept, kept + rows.count * area.width);
  area = {area.x, rows.first, area.width, rows.count};
  return submit_on_parts(field, [&](const FieldPointer& strip) {
    return Job{{{detail::writes(strip)}, cells->size() * sizeof(float)},
               [&changed = *strip, area, cells](Device& device) {
                 changed.write(device, area, cells->data());
                 changed.clear_walls(device, area);
               }};
  });
}

void move_grid(const Handle<Field>& grid, Engine& target) {
  const auto make = [&](const Field& old) {
    return new Field{executor_of(target), old.name(), old.options()};
  };
  detail::move_object(grid, target, make, [](const FieldPointer& old, const FieldPointer& made) {
    Field::queue_reset(made);
    detail::copy_view(detail::raw_view_on(old), detail::raw_view_on(made)).get();
  });
}

}  // namespace

PheromoneGrid::PheromoneGrid(Registry& registry, const GridOptions& options)
    : field_{detail::create_whole_or_split<Field, move_grid>(registry, {{"grid"}}, options,
                                                             detail::checked_shape(options))} {
  const FieldPointer field = field_.lock();
  detail::warn_of_tiny_rates(*field, options.diffusion, options.evaporation);
  field->executor().wait_for_capacity();
  Field::queue_reset(field);
}

void PheromoneGrid::move_to(Engine& target) const { move_grid(field_, target); }

int32 PheromoneGrid::width() const { return field_->shape().width; }
int32 PheromoneGrid::height() const { return field_->shape().layer_height(); }
int32 PheromoneGrid::depth() const { return field_->shape().layers.depth; }
bool PheromoneGrid::is_split() const { return !field_->engine_rank.is_alone(); }

Run PheromoneGrid::run(int64 steps) const {
  const auto advance = [](Field& strip) {
    return [&strip](Device& device, int64 chunk) {
      strip.advance(device, chunk);
      return chunk;
    };
  };
  const auto field = field_.lock();
  if (field->engine_rank.is_alone())
    return detail::submit_run(field->executor(), {detail::writes(field)}, steps, advance(*field),
                              field->batching());
  std::vector<detail::RankRun> runs;
  for (const FieldPointer& strip : parts_of(field))
    runs.push_back({strip->engine_rank, {detail::writes(strip)}, advance(*strip)});
  return detail::submit_run(std::move(runs), steps);
}

Future<void> PheromoneGrid::set_rates(float diffusion, float evaporation) const {
  if (field_->is_physical)
    throw InputError{field_->name() + " is a physical field, which has no diffusion and evaporation to set"};
  detail::check_rates(diffusion, evaporation);
  detail::warn_of_tiny_rates(*field_.lock(), diffusion, evaporation);
  return change_field(field_.lock(),
                      [=](Device& /*device*/, Field& field) { field.set_rates(diffusion, evaporation); });
}

Future<void> PheromoneGrid::set_walls(const Walls& walls) const {
  const auto field = field_.lock();
  if (field->belongs_to_world)
    throw InputError{field->name() + " has its world's walls; set those of the world"};
  const NeighborTable table = detail::table_for_walls(field->shape(), walls);
  const std::shared_ptr<detail::BuiltTable> built = field->prepare(table);
  return submit_on_parts(field, [&](const FieldPointer& strip) {
    std::vector<detail::Use> uses{detail::writes(strip)};
    if (built) uses.push_back(detail::shares(built));
    return Job{{std::move(uses)}, [&changed = *strip, table, built](Device& device) {
                 changed.set_table(device, table, built);
               }};
  });
}

Future<void> PheromoneGrid::fill(float value) const {
  if (!detail::is_allowed_value(value)) detail::refuse_value(value, "the value to fill with");
  return change_field(field_.lock(), [value](Device& device, Field& field) {
    const detail::Lattice lattice = field.view().lattice;
    const detail::Rows rows = field.own_rows();
    device.launch(detail::fill_open_cells_kernel, {lattice.width, rows.count}, rows.first, lattice,
                  field.values(), value);
    field.note_change();
  });
}

Future<void> PheromoneGrid::upload(Items<float> values) const {
  return upload(values, detail::whole_area(field_->shape()));
}

Future<void> PheromoneGrid::upload(Items<float> values, Rectangle area) const {
  const auto field = field_.lock();
  detail::check_area(field->shape(), area);
  detail::check_values(field->shape(), values, area);
  if (!field->engine_rank.is_alone()) return upload_to_strips(field, values, area);
  detail::upload_view(raw_view_on_area(field, area), values.data(), std::ssize(values));
  return change_field(field, [area](Device& device, Field& changed) { changed.clear_walls(device, area); });
}

Future<void> PheromoneGrid::upload(const View<const float, 2>& values, Rectangle area) const {
  const auto field = field_.lock();
  require_whole(*field, "upload from the host");
  detail::check_area(field->shape(), area);
  detail::check_values(field->shape(), engine(), values, area);
  detail::copy_view(raw_view_of(values), raw_view_on_area(field, area));
  return change_field(field, [area](Device& device, Field& changed) { changed.clear_walls(device, area); });
}

Future<Raster<float>> PheromoneGrid::download() const {
  return depth() == 0 ? download(detail::whole_area(field_->shape()))
                      : Volume{*this}.download({0, 0, 0, width(), height(), depth()});
}

Future<Raster<float>> PheromoneGrid::download(Rectangle area) const {
  const auto field = field_.lock();
  detail::check_area(field->shape(), area);
  return submit_on_parts(field, [area](const FieldPointer& strip) {
    return Job{{{detail::reads(strip)}}, [area, strip](Device& device) {
                 return Raster<float>{static_cast<int32>(area.width), static_cast<int32>(area.height),
                                      strip->engine_rank.concatenate(strip->read(device, area))};
               }};
  });
}

Future<FieldSummary> PheromoneGrid::summary() const {
  return submit_on_parts(field_.lock(), [](const FieldPointer& strip) {
    const detail::Allocation totals{strip->executor(), sizeof(detail::FieldTotals),
                                    "the totals of " + strip->name()};
    return Job{{{detail::reads(strip)}},
               [=](Device& device) { return strip->summarize(device, totals.as<detail::FieldTotals>()); }};
  });
}

View<const float, 2> PheromoneGrid::view() const {
  const auto field = field_.lock();
  require_whole(*field, "download it");
  return View<const float, 2>{detail::raw_view_on(field)};
}

Volume::Volume(const PheromoneGrid& grid) : field_{grid.field_} {
  if (grid.depth() == 0)
    throw InputError{field_->name() + " is a plane, and has no calls in three dimensions; give it a depth"};
}

Future<void> Volume::upload(Items<float> values, Box box) const {
  const detail::FieldShape shape = field_->shape();
  detail::check_box(shape, box);
  const int64 layer_cells = box.width * box.height;
  detail::check_one_each(std::ssize(values), "values", layer_cells * box.depth);
  for (int64 z = 0; z < box.depth; ++z)
    check_values(shape, std::span{values.data() + z * layer_cells, values.data() + (z + 1) * layer_cells},
                 area_in_layer(shape, box, z));
  const auto cells = std::make_shared<const std::vector<float>>(values.begin(), values.end());
  return submit_on_parts(field_.lock(), [&](const FieldPointer& strip) {
    return Job{{{detail::writes(strip)}, values.size_bytes()}, [=, &changed = *strip](Device& device) {
                 for (int64 z = 0; z < box.depth; ++z) {
                   changed.write(device, area_in_layer(shape, box, z), cells->data() + z * layer_cells);
                   changed.clear_walls(device, area_in_layer(shape, box, z));
                 }
               }};
  });
}

Future<Raster<float>> Volume::download(Box box) const {
  const detail::FieldShape shape = field_->shape();
  detail::check_box(shape, box);
  return submit_on_parts(field_.lock(), [&](const FieldPointer& strip) {
    return Job{{{detail::reads(strip)}}, [=](Device& device) {
                 // Whole layers follow each other in memory.
                 const bool is_joined = box.height == shape.layers.height;
                 std::vector<float> own;
                 if (is_joined)
                   own = strip->read(device, {box.x, box.z * box.height, box.width, box.depth * box.height});
                 for (int64 z = 0; z < box.depth && !is_joined; ++z) {
                   const std::vector<float> layer = strip->read(device, area_in_layer(shape, box, z));
                   own.insert(own.end(), layer.begin(), layer.end());
                 }
                 return Raster<float>{static_cast<int32>(box.width), static_cast<int32>(box.height),
                                      strip->engine_rank.concatenate(std::move(own)),
                                      static_cast<int32>(box.depth)};
               }};
  });
}

}  // namespace stigmo
