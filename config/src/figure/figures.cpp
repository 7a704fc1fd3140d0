#include "figure/figures.hpp"

namespace stigmo::detail {

ViewLook look_of(const ViewDescription& view, const StyleFitter& fitter, const ModelDescription& model) {
  return {view, fitter.fit(), model.world.cell_size, model.is_hexagonal, model.world.depth != 0};
}

ViewDescription plain_view(const std::string& field, const Viewport& viewport) {
  return {.name = field, .viewport = viewport, .layers = {{.name = field}}};
}

Picture plain_picture(Frame frame, int32 longest_side, bool is_hexagonal) {
  return picture_of({frame.grid.columns(), frame.grid.rows(), std::move(frame.layers[0].values)},
                    longest_side, is_hexagonal && frame.grid.side == 1);
}

void write_figures(const World& world, int64 step, const ViewDescription& view, const ModelDescription& model,
                   const std::vector<std::filesystem::path>& files) {
  const Frame frame = capture_frame(world, view, step, longest_figure_side);
  on_first_rank(network_of(world), [&] {
    StyleFitter fitter{view};
    fitter.add(frame);
    for (const std::filesystem::path& file : files) write_view(file, look_of(view, fitter, model), frame);
  });
}

}  // namespace stigmo::detail
