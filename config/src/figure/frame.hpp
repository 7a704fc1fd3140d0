#pragma once

#include <stigmo/config/detail/output_description.hpp>

namespace stigmo::detail {

/// What one layer of a view shows at one step. Agents are either marks or a density.
struct LayerValues {
  std::vector<float> values{};     ///< by pixel or by mark: a field, with NaN for walls, or `color_by`
  std::vector<float> densities{};  ///< by pixel
  std::vector<float> x{};          ///< this and the rest by mark, in order of ID
  std::vector<float> y{};
  std::vector<float> headings{};  ///< in radians
  std::vector<float> sizes{};

  auto parts() { return std::array{&values, &densities, &x, &y, &headings, &sizes}; }
};

/// All that a picture of a view needs from the world. Its size does not grow with the world's.
struct Frame {
  int64 step = 0;
  PixelGrid grid{};
  std::vector<LayerValues> layers{};
};

inline constexpr int32 longest_frame_side = 512;
inline constexpr int32 longest_figure_side = 1024;

/// A field, or agents as a density.
Readout<LayerValues> read_pixels(const World& world, const ViewLayer& layer, const PixelGrid& grid);
/// Agents one by one. A result of `max_marks` or more may be incomplete.
Readout<LayerValues> read_marks(const World& world, const ViewLayer& layer, const PixelGrid& grid,
                                uint32 max_marks);

/// All ranks call this, and rank 0 gets the values.
Frame capture_frame(const World& world, const ViewDescription& view, int64 step, int32 longest_side);

}  // namespace stigmo::detail
