#include "physics/medium.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stigmo/objects/detail/faces.hpp>
#include <stigmo/objects/detail/writers.hpp>

#include "field/arguments.hpp"
#include "physics/schedule.hpp"

namespace stigmo::detail {
namespace {

void check_physical_rate(double rate, const std::string& name) {
  if (rate >= 0 && std::isfinite(rate)) return;
  throw InputError{fmt::format("{} is {}, but must be finite and 0 or more", name, rate)};
}

double largest_diffusivity_in(const StoredMap& map, const FieldShape& shape) {
  const auto [width, height, depth] = map.size();
  if (width != shape.width || height != shape.layer_height() || depth != shape.layers.depth) {
    throw InputError{fmt::format("the map of diffusivities is {} cells, but the world is {}",
                                 size_text(width, height, depth), shape.size_text())};
  }
  float largest = 0;
  map.for_each_row({0, shape.height}, [&](int32 y, MapRow row) {
    for (int32 x = 0; x < shape.width; ++x) {
      const float value = float_of(row[x]);
      if (!(value >= 0 && std::isfinite(value)))
        check_physical_rate(value, "the diffusivity of cell " + cell_text(shape, {x, y}));
      largest = max(largest, value);
    }
    return true;
  });
  return largest;
}

Faces faces_of(const Boundary& boundary, const FieldShape& shape) {
  Faces faces{};
  for (int32 side = 0; side < 6; ++side) {
    const int32 axis = side / 2;
    const std::string& name = face_names()[side];
    const std::optional<float> own = face_of(boundary, side);
    if (axis == 2 && !shape.is_volume()) {
      if (own)
        throw InputError{
            fmt::format("a plane has no {} face to hold a boundary value; give the world a depth", name)};
      continue;
    }
    const std::optional<float> value = own ? own : boundary.all;
    if (!value) continue;
    if (shape.space().wraps(axis)) {
      throw InputError{fmt::format(
          "the {} face cannot hold a boundary value, because the edges \"{}\" join it to the {}; "
          "make the edges \"box\"{}",
          name, edge_names()[static_cast<int32>(shape.edges)], face_names()[side ^ 1],
          shape.edges == Edges::torus ? "" : ", or give values only for the faces that are not joined")};
    }
    if (!is_allowed_value(*value))
      refuse_value(*value, fmt::format("the boundary value of the {} face", name));
    faces.of[axis][side % 2] = Face::holding(*value);
  }
  return faces;
}

}  // namespace

Medium::Medium(const Physics& physics, std::shared_ptr<const StoredMap> diffusivities,
               const WorldOptions& world, const FieldShape& field_shape)
    : given{0.0, physics.decay, physics.boundary, physics.wind},
      shape{field_shape},
      map{std::move(diffusivities)},
      decay_number{physics.decay * world.dt},
      courant_per_velocity{world.dt / world.cell_size} {
  if (!shape.has_cubes_or_squares())
    throw InputError{"a physical field needs square cells, not hexagons or a graph"};
  if (const auto* const cells = std::get_if<Raster<float>>(&physics.diffusivity)) {
    check_raster(*cells);
    map = std::make_shared<StoredMap>(*cells);
  }
  largest_diffusivity = map ? largest_diffusivity_in(*map, shape) : std::get<double>(physics.diffusivity);
  if (!map) given.diffusivity = largest_diffusivity;
  check_physical_rate(largest_diffusivity, "the diffusivity");
  check_physical_rate(physics.decay, "the decay");
  diffusion_number = largest_diffusivity * courant_per_velocity / world.cell_size;
  faces = faces_of(physics.boundary, shape);

  const std::size_t axes = shape.is_volume() ? 3 : 2;
  // A plane takes a third part that is 0, so that one model can serve planes and volumes.
  const bool is_level =
      physics.wind.size() == 3 && physics.wind[2] == decltype(physics.wind)::value_type{0.0};
  if (!physics.wind.empty() && physics.wind.size() != axes && !is_level)
    throw InputError{
        fmt::format("the wind needs a part for each of {} axes, but has {}", axes, physics.wind.size())};
  for (std::size_t axis = 0; axis < physics.wind.size(); ++axis) {
    if (const auto* const name = std::get_if<std::string>(&physics.wind[axis])) {
      if (name->empty())
        throw InputError{"a part of the wind is a number or the name of a field, and cannot be empty"};
      wind[axis].field_name = *name;
    } else if (wind[axis].velocity = std::get<double>(physics.wind[axis]);
               !std::isfinite(wind[axis].velocity)) {
      throw InputError{fmt::format("the wind must be finite, not {}", wind[axis].velocity)};
    }
  }
  Schedule{*this, {}};  // throws if a step would take too long
}

std::shared_ptr<const Medium> medium_of(const WorldOptions& world, const FieldShape& shape,
                                        const std::string& name, const FieldOptions& options,
                                        std::shared_ptr<const StoredMap> diffusivities) {
  if (!options.physics) return nullptr;
  if (options.diffusion != 0)
    throw InputError{
        "a field has either `diffusion`, a share for each step, or a physical `diffusivity`; give only one"};
  if (options.evaporation != 0)
    throw InputError{"a physical field has `decay`, a rate for a unit of time, in place of `evaporation`"};
  auto medium = std::make_shared<Medium>(*options.physics, std::move(diffusivities), world, shape);
  if (std::ranges::count(medium->wind, name, &Medium::Wind::field_name) != 0)
    throw InputError{"a field cannot be its own wind"};
  return medium;
}

bool Medium::has_fixed_face() const {
  return std::ranges::any_of(faces.of,
                             [](const auto& pair) { return pair[0].is_fixed() || pair[1].is_fixed(); });
}

bool Medium::has_wind_field() const {
  return std::ranges::any_of(wind, [](const Wind& part) { return !part.field_name.empty(); });
}

}  // namespace stigmo::detail
