// The keys of a physical field.
#include <stigmo/objects/detail/faces.hpp>

#include "model/describe.hpp"

namespace stigmo::detail {
namespace {

double physical_rate(const Key& key) {
  if (key.number() < 0) key.expect("0 or more");
  return key.number();
}

Boundary describe_boundary(const Key& key) {
  if (!key.is<Setting::Table>()) return {.all = key.amount()};
  Boundary boundary;
  key.allow(face_names());
  for (int32 index = 0; const std::string& name : face_names()) {
    if (const Key face = key[name]) face_of(boundary, index) = face.amount();
    ++index;
  }
  return boundary;
}

}  // namespace

void describe_physics(const Key& table, ModelDescription& model, FieldDescription& field) {
  if (!table["diffusivity"] && !table["decay"] && !table["boundary"] && !table["wind"]) return;
  if (const Key key = table["diffusion"])
    key.refuse(
        "is a share for each step, which a physical field cannot have; give either this, or `diffusivity` "
        "with any `decay`, `boundary` and `wind`");
  if (const Key key = table["evaporation"])
    key.refuse("is a share for each step; a physical field has `decay` in its place");
  Physics& physics = field.options.physics.emplace();
  if (const Key key = table["diffusivity"]; key.is<std::string>()) {
    field.diffusivities = describe_map(key, model, MapUse::values);
  } else if (key) {
    physics.diffusivity = physical_rate(key);
  }
  if (const Key key = table["decay"]) physics.decay = physical_rate(key);
  if (const Key key = table["boundary"]) physics.boundary = describe_boundary(key);
  for (const Key& part : table["wind"].items()) {
    part.is<std::string>() ? physics.wind.emplace_back(part.text())
                           : physics.wind.emplace_back(part.number());
  }
}

void check_physics(const Key& table, const ModelDescription& model, const FieldDescription& field) {
  if (!field.options.physics) return;
  for (const Key& part : table["wind"].items()) {
    if (part.is<std::string>()) part.keyword(names_of(model.fields));
  }
  at_place(table.place(), [&] { check_field(model.world, field.name, field.options, field.diffusivities); });
}

}  // namespace stigmo::detail
