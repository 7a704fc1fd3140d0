#pragma once

#include "figure/drawing.hpp"

namespace stigmo::detail {

ViewLook look_of(const ViewDescription& view, const StyleFitter& fitter, const ModelDescription& model);

/// A view of one field, which a plain picture shows with no axes or labels.
ViewDescription plain_view(const std::string& field, const Viewport& viewport);
Picture plain_picture(Frame frame, int32 longest_side, bool is_hexagonal);

/// Writes a view of the world's present state to each of the files. Only rank 0 writes.
void write_figures(const World& world, int64 step, const ViewDescription& view, const ModelDescription& model,
                   const std::vector<std::filesystem::path>& files);

}  // namespace stigmo::detail
