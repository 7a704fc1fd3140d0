// Figures, which Cairo draws. In a build without Cairo, all of these but `can_draw` throw Error.
#pragma once

#include <stigmo/config/detail/model_description.hpp>

#include "figure/scale.hpp"

namespace stigmo::detail {

bool can_draw();

/// What the pictures of a view share.
struct ViewLook {
  const ViewDescription& view;
  std::vector<LayerStyle> styles;
  double cell_size = 1;
  bool is_hexagonal = false;
  bool is_volume = false;
};

/// The extension chooses the format: .png, .pdf or .svg.
void write_view(const std::filesystem::path& path, const ViewLook& look, const Frame& frame);
/// At the size of a screen, as 0xRRGGBB in the low bits.
Raster<uint32> render_view(const ViewLook& look, const Frame& frame);

struct Series {
  std::string name;
  std::vector<std::array<double, 2>> points;  ///< steps and values
};
using Panel = std::vector<Series>;

/// `events` are the steps to mark.
void write_chart(const std::filesystem::path& path, const std::vector<Panel>& panels,
                 const std::vector<int64>& events);

}  // namespace stigmo::detail
