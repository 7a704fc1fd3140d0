#include "figure/frame.hpp"

#include <cmath>
#include <numbers>
#include <stigmo/objects/detail/world_share.hpp>

namespace stigmo::detail {
namespace {

constexpr double max_marks = 50'000;

bool is_crowded(const World& world, const ViewLayer& layer, PixelGrid grid) {
  grid.side = max(grid.width, grid.height);
  const std::vector<float> whole = bin_agents(world, layer.name, layer.choice, grid, "x").agents;
  const double count = whole.empty() ? 0 : 1.0 * whole[0] * grid.width * grid.height * grid.depth;
  return all_gather_values(network_of(world), count)[0] > max_marks + 0.5;
}

LayerValues capture_agents(const World& world, const ViewLayer& layer, const PixelGrid& grid) {
  const std::string color_by = layer.color_by ? layer.color_by->name : "x";
  if (layer.density ? *layer.density : is_crowded(world, layer, grid)) {
    Density density = bin_agents(world, layer.name, layer.choice, grid, color_by);
    return {layer.color_by ? std::move(density.samples) : std::vector<float>{}, std::move(density.agents)};
  }
  Names members{"x", "y", color_by, layer.size_by.empty() ? "x" : layer.size_by};
  members.insert(members.end(), layer.heading.begin(), layer.heading.end());
  ChosenAgents agents =
      choose_agents(world, layer.name, layer.choice.within(grid, world.depth() != 0), members);
  agents.sort_by_id();
  LayerValues marks;
  for (std::size_t row = 0; row < agents.size(); ++row) {
    const auto value = [&](std::size_t member) { return static_cast<float>(agents.value(row, member)); };
    marks.x.push_back(value(0));
    marks.y.push_back(value(1));
    if (layer.color_by) marks.values.push_back(value(2));
    if (!layer.size_by.empty()) marks.sizes.push_back(value(3));
    if (layer.heading.size() == 1) marks.headings.push_back(value(4) * std::numbers::pi_v<float> / 180);
    if (layer.heading.size() == 2) marks.headings.push_back(std::atan2(value(5), value(4)));
  }
  return marks;
}

}  // namespace

Frame capture_frame(const World& world, const ViewDescription& view, int64 step, int32 longest_side) {
  Frame frame{step, view.viewport.grid({world.width(), world.height(), world.depth()}, longest_side)};
  for (const ViewLayer& layer : view.layers) {
    frame.layers.push_back(layer.kind == ViewLayer::Kind::agents
                               ? capture_agents(world, layer, frame.grid)
                               : LayerValues{reduce_field(world, layer.name, frame.grid).cells});
  }
  return frame;
}

}  // namespace stigmo::detail
