#include <stigmo/config/model.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/kernels/detail/rules/rule_code.hpp>
#include <stigmo/objects/detail/field.hpp>

#include "model/describe.hpp"
#include "model/first_values.hpp"
#include "model/identity.hpp"
#include "model/schedule.hpp"

namespace stigmo {
namespace detail {
namespace {

void add_described_field(const World& world, const FieldDescription& field, uint64 seed) {
  add_field(world, field.name, field.options, field.diffusivities);
  set_first_values(world, field, seed);
  for (const ShapedSource& source : field.sources) add_source(world, field.name, source);
}

bool can_be_split(const ModelDescription& model, const Registry& registry) {
  for (const RuleDescription& part : model.populations) {
    if (!code_of(part.rule).jumps) continue;
    if (registry.rank() == 0 && (registry.engine_count() > 1 || registry.rank_count() > 1)) {
      log(LogLevel::warning, "population \"" + part.name +
                                 "\" jumps anywhere in the world, so the world stays whole on one engine");
    }
    return false;
  }
  return true;
}

}  // namespace

ModelDescription outline_of(const World& world) {
  ModelDescription outline{.world = options_of(world)};
  const FieldShape shape = shape_of(world);
  if (shape.neighbors == 0) outline.graph = std::make_shared<const Graph>();
  outline.is_hexagonal = !outline.graph && !shape.has_cubes_or_squares();
  for (const WorldField& field : world.fields()) outline.fields.push_back({.name = field.name()});
  for (const Population& part : world.populations())
    outline.populations.push_back({part.name(), part.rule()});
  return outline;
}

Model model_from(ModelSource source, const std::vector<std::string>& settings) {
  for (const std::string& setting : settings) override_setting(source.settings, setting);
  return Model{
      std::make_shared<ModelDescription>(describe_model(std::make_shared<ModelSource>(std::move(source))))};
}

}  // namespace detail

Model Model::load(const std::filesystem::path& file, const std::vector<std::string>& settings) {
  return detail::model_from(detail::read_model_source(file), settings);
}

Model Model::with_settings(const std::vector<std::string>& settings) const {
  return detail::model_from(*description_->source, settings);
}

int64 Model::steps() const { return description_->steps; }
uint64 Model::seed() const { return description_->world.seed; }

double detail::rough_bytes(const ModelDescription& model) {
  double bytes = 8 * static_cast<double>(model.world.width * rows_of(model.world)) *
                 static_cast<double>(model.fields.size());
  for (const RuleDescription& part : model.populations)
    bytes += 32 * static_cast<double>(std::max(count_of(part.spawn), part.spawn.room));
  return bytes;
}

World Model::instantiate(Registry& registry, const InstanceOptions& options) const {
  using detail::at_place;
  const detail::ModelDescription& model = *description_;
  const detail::Key root{model.source->settings};
  if (options.split && registry.rank_count() > 1)
    check_same_on_all_ranks(*network_of(registry), identity_of(model), model);
  WorldOptions placed = model.world;
  placed.placement = options.placement;
  placed.split = options.split && detail::can_be_split(model, registry);
  placed.check = options.check;
  placed.expected_bytes = static_cast<uint64>(std::min(detail::rough_bytes(model), 0x1p63));
  World world = at_place(root["world"].place(), [&] { return World{registry, placed}; });
  for (const detail::FieldDescription& field : model.fields) {
    at_place(root["fields"][field.name].place(),
             [&] { detail::add_described_field(world, field, model.world.seed); });
  }
  // Cell rules start first, so that agents start in the landscape that those have made.
  for (const detail::RuleDescription& part : model.cell_rules) {
    at_place(root["cells"][part.name].place(),
             [&] { world.add_cell_rule(part.name, part.rule, part.parameters, {part.spawn.every}); });
  }
  for (const detail::RuleDescription& part : model.populations) {
    at_place(root["agents"][part.name].place(),
             [&] { world.spawn(part.name, part.rule, part.spawn, part.parameters); });
  }
  if (!model.stop.empty()) at_place(root["stop"].place(), [&] { world.stop_when(model.stop); });
  if (!model.output.measures.empty()) world.set_measures(model.output.measures);
  schedule_events(world, model);
  return world;
}

}  // namespace stigmo
