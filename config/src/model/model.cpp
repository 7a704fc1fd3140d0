#include <algorithm>
#include <stigmo/config/model.hpp>

#include "model/describe.hpp"

namespace stigmo {
namespace detail {
namespace {

std::shared_ptr<const ModelDescription> describe_with(ModelSource source,
                                                      const std::vector<std::string>& settings) {
  for (const std::string& setting : settings) override_setting(source.settings, setting);
  return std::make_shared<ModelDescription>(describe_model(std::make_shared<ModelSource>(std::move(source))));
}

void add_described_field(const World& world, const FieldDescription& description,
                         const WorldOptions& options) {
  const WorldField field = world.add_field(description.name, description.options);
  if (description.initial_map || !description.paints.empty()) {
    for (const Rectangle band : row_bands(options))
      field.upload(initial_values(description, options.seed, band), band);
  } else if (description.initial != 0) {
    field.fill(description.initial);
  }
  for (const Source& source : description.sources) world.add_source(description.name, source);
}

}  // namespace

std::vector<Rectangle> row_bands(const WorldOptions& world) {
  const int64 rows = std::max<int64>(1, (4 << 20) / world.width);
  std::vector<Rectangle> bands;
  for (int64 y = 0; y < world.height; y += rows)
    bands.push_back({0, y, world.width, std::min(rows, world.height - y)});
  return bands;
}

}  // namespace detail

Model Model::load(const std::filesystem::path& file, const std::vector<std::string>& settings) {
  return Model{detail::describe_with(
      {detail::read_settings(file), std::make_shared<detail::ModelFiles>(file)}, settings)};
}

Model Model::with_settings(const std::vector<std::string>& settings) const {
  return Model{detail::describe_with(*description_->source, settings)};
}

int64 Model::steps() const { return description_->steps; }
uint64 Model::seed() const { return description_->world.seed; }

World Model::instantiate(Registry& registry, const InstanceOptions& where) const {
  using detail::at_place;
  const detail::ModelDescription& model = *description_;
  const detail::Key root{model.source->settings};
  WorldOptions options = model.world;
  options.placement = where.placement;
  options.split = where.split;
  World world = at_place(root["world"].place(), [&] { return World{registry, options}; });
  for (const detail::FieldDescription& field : model.fields) {
    at_place(root["fields"][field.name].place(),
             [&] { detail::add_described_field(world, field, model.world); });
  }
  for (const detail::RuleDescription& part : model.populations) {
    at_place(root["agents"][part.name].place(),
             [&] { world.spawn(part.name, part.rule, part.spawn, part.parameters); });
  }
  for (const detail::RuleDescription& part : model.cell_rules) {
    at_place(root["cells"][part.name].place(),
             [&] { world.add_cell_rule(part.name, part.rule, part.parameters); });
  }
  if (!model.stop.empty()) at_place(root["stop"].place(), [&] { world.stop_when(model.stop); });
  return world;
}

}  // namespace stigmo
