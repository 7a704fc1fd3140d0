#include "figure/frame.hpp"

#include <cmath>
#include <numbers>
#include <stigmo/objects/detail/world_share.hpp>

namespace stigmo::detail {
namespace {

constexpr uint32 max_marks_in_figure = 50'000;

LayerValues marks_of(const ViewLayer& layer, ChosenAgents agents) {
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

LayerValues capture_layer(const World& world, const ViewLayer& layer, const PixelGrid& grid) {
  if (layer.kind == ViewLayer::Kind::agents && layer.density != true) {
    LayerValues marks =
        read_marks(world, layer, grid, layer.density ? UINT32_MAX : max_marks_in_figure + 1)();
    if (layer.density || all_gather_values(network_of(world), marks.x.size())[0] <= max_marks_in_figure)
      return marks;
  }
  // A band at a time, which bounds what rank 0 holds of all ranks.
  LayerValues all;
  for (const Rectangle rows : row_bands(grid.columns(), {0, grid.rows()})) {
    PixelGrid band = grid;
    band.y += static_cast<int32>(rows.y) * grid.side;
    band.height = static_cast<int32>(min<int64>(rows.height * grid.side, grid.y + grid.height - band.y));
    const LayerValues part = read_pixels(world, layer, band)();
    all.values.insert(all.values.end(), part.values.begin(), part.values.end());
    all.densities.insert(all.densities.end(), part.densities.begin(), part.densities.end());
  }
  return all;
}

}  // namespace

Readout<LayerValues> read_pixels(const World& world, const ViewLayer& layer, const PixelGrid& grid) {
  if (layer.kind != ViewLayer::Kind::agents)
    return [values = reduce_field(world, layer.name, grid)] { return LayerValues{values()}; };
  return [binned =
              bin_agents(world, layer.name, layer.choice, grid, layer.color_by ? layer.color_by->name : "")] {
    Density density = binned();
    return LayerValues{std::move(density.samples), std::move(density.agents)};
  };
}

Readout<LayerValues> read_marks(const World& world, const ViewLayer& layer, const PixelGrid& grid,
                                uint32 max_marks) {
  Names members{"x", "y", layer.color_by ? layer.color_by->name : "x",
                layer.size_by.empty() ? "x" : layer.size_by};
  members.insert(members.end(), layer.heading.begin(), layer.heading.end());
  return [layer, chosen = choose_agents(world, layer.name, layer.choice.within(grid, world.depth() != 0),
                                        members, max_marks)] { return marks_of(layer, chosen()); };
}

Frame capture_frame(const World& world, const ViewDescription& view, int64 step, int32 longest_side) {
  Frame frame{step, view.viewport.grid({world.width(), world.height(), world.depth()}, longest_side)};
  for (const ViewLayer& layer : view.layers) frame.layers.push_back(capture_layer(world, layer, frame.grid));
  return frame;
}

}  // namespace stigmo::detail
