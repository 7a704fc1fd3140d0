// Changes of a world's parameters, rates, sources and walls, and of its fields' values.
#include <fmt/format.h>

#include "field/arguments.hpp"
#include "field/topology.hpp"
#include "world/binding.hpp"
#include "world/events.hpp"

namespace stigmo {
namespace detail {
namespace {

Change new_rate(const std::string& field, const char* name, float GridOptions::* rate, float value) {
  return {.subject = fmt::format("fields.{}.{}", field, name),
          .work = [=](Device& /*device*/, WorldState& /*strip*/, const WorldPlan& plan) {
            Field& changed = *plan.fields[plan.field_index(field)].field;
            GridOptions options = changed.options();
            options.*rate = value;
            warn_of_tiny_rates(changed, options.diffusion, options.evaporation);
            changed.set_rates(options.diffusion, options.evaporation);
          }};
}

/// Returns a field whose constant arrays will be filled again.
FieldPart& field_to_change(WorldPlan& plan, const std::string& field) {
  const std::size_t index = plan.field_index(field);
  std::erase_if(plan.arrays, [&](const auto& entry) {
    const Array array = entry.first;
    return array.kind->role == ArrayKind::constant && array.kind->owner == ArrayKind::field &&
           array.owner == index;
  });
  return plan.fields[index];
}

}  // namespace

Change new_parameters(const std::string& rule, const Parameters& parameters) {
  std::string subject = rule;
  for (const auto& parameter : parameters) subject += '.' + parameter.first;
  return {subject, [=](WorldPlan& plan) {
            Names names = names_of(plan.populations);
            for (const RulePart& part : plan.cell_rules) names.push_back(part.name);
            const std::size_t index = index_among(names, rule, "the world", "population or cell rule");
            const std::size_t populations = plan.populations.size();
            RulePart& part =
                index < populations ? plan.populations[index] : plan.cell_rules[index - populations];
            set_parameters(part, parameters, plan);
            finish_binding(part, plan);
          }};
}

Change new_diffusion(const std::string& field, float diffusion) {
  return new_rate(field, "diffusion", &GridOptions::diffusion, diffusion);
}

Change new_evaporation(const std::string& field, float evaporation) {
  return new_rate(field, "evaporation", &GridOptions::evaporation, evaporation);
}

Change new_physics(const std::string& field, const FieldOptions& options,
                   const std::shared_ptr<const StoredMap>& diffusivities) {
  return {"fields." + field + ".physics", [=](WorldPlan& plan) {
            field_to_change(plan, field).medium =
                medium_of(plan.options, plan.domain.shape, field, options, diffusivities);
          }};
}

Change new_sources(const std::string& field, const std::vector<ShapedSource>& sources) {
  return {"fields." + field + ".sources", [=](WorldPlan& plan) {
            std::vector<SourcePart>& parts = field_to_change(plan, field).sources = {};
            for (const ShapedSource& source : sources) {
              if (!source.shape.empty())
                parts.emplace_back(runs_of(source.shape), source.value, source.holds);
            }
          }};
}

Change new_walls(std::function<std::shared_ptr<const StoredMap>()> make_walls) {
  const auto edit = [make = std::move(make_walls)](WorldPlan& plan) {
    const FieldShape& shape = plan.domain.shape;
    const bool is_hexagonal = !shape.has_cubes_or_squares();
    const std::shared_ptr<const StoredMap> walls = make();
    // Without a table, the options must give the shape themselves.
    WorldOptions& world = plan.options;
    std::tie(world.width, world.height, world.depth, world.edges) =
        std::tuple{shape.width, shape.layer_height(), shape.layers.depth, shape.edges};
    world.table = walls          ? table_with_walls(walls, shape.edges, is_hexagonal)
                  : is_hexagonal ? NeighborTable::hexagonal(shape.width, shape.height, shape.edges)
                                 : NeighborTable{};
    plan.domain.table = nullptr;
    std::erase_if(plan.arrays,
                  [](const auto& entry) { return entry.first.kind->role == ArrayKind::constant; });
  };
  return {walls_subject, edit, [](Device& device, WorldState& /*strip*/, const WorldPlan& plan) {
            for (const FieldPart& part : plan.fields)
              part.field->set_table(device, plan.options.table, plan.domain.table);
          }};
}

Change painting(const std::string& field, Rows rows, std::function<void(Rectangle, std::span<float>)> paint) {
  return {
      .work = [=, paint = std::move(paint)](Device& device, WorldState& /*strip*/, const WorldPlan& plan) {
        Field& painted = *plan.fields[plan.field_index(field)].field;
        painted.note_change();
        for (const Rectangle band : row_bands(painted.shape().width, overlap(rows, painted.own_rows()))) {
          std::vector<float> values = painted.read(device, band);
          paint(band, values);
          painted.write(device, band, values.data());
          painted.clear_walls(device, band);
          device.synchronize(Stream::compute);
        }
      }};
}

}  // namespace detail

void World::set_parameters(const std::string& name, const Parameters& parameters) const {
  detail::make_changes(state_.lock(), {detail::new_parameters(name, parameters)});
}

void World::set_walls(const Walls& walls) const {
  using namespace detail;
  const NeighborTable table = table_for_walls(state_->shape(), walls);
  std::shared_ptr<const StoredMap> map = table ? topology_of(table)->walls : nullptr;
  make_changes(state_.lock(), {new_walls([map] { return map; }), removal_from_walls()});
}

}  // namespace stigmo
