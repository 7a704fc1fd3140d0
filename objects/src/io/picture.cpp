#include <algorithm>
#include <cmath>
#include <numbers>
#include <stigmo/objects/detail/picture.hpp>

namespace stigmo::detail {
namespace {

/// Converts from Oklab's polar form (Ottosson, 2020), in which equal steps of lightness look equal.
Color from_oklch(double lightness, double chroma, double hue_degrees) {
  const double a = chroma * std::cos(hue_degrees * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue_degrees * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.39634 * a + 0.21580 * b, 3);
  const double m = std::pow(lightness - 0.10556 * a - 0.06385 * b, 3);
  const double s = std::pow(lightness - 0.08948 * a - 1.29149 * b, 3);
  const auto to_srgb = [](double linear) {
    linear = std::clamp(linear, 0.0, 1.0);
    const double encoded = linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * encoded));
  };
  return {to_srgb(4.07674 * l - 3.30771 * m + 0.23097 * s), to_srgb(-1.26844 * l + 2.60976 * m - 0.34132 * s),
          to_srgb(-0.00420 * l - 0.70342 * m + 1.70761 * s)};
}

/// Maps values to colors. Scent falls off over many orders of magnitude, so a linear scale would show a dot
/// on black: this one clips the few highest values, and bends toward a logarithm as far as it takes to lift
/// the median to a third of the way up.
class ColorScale {
 public:
  explicit ColorScale(std::vector<float> values) {
    if (values.empty()) return;
    low_ = *std::min_element(values.begin(), values.end());
    std::erase(values, static_cast<float>(low_));
    if (values.empty()) {
      // A uniform field is black only if it is 0.
      if (low_ == 0) return;
      range_ = 2 * std::abs(low_);
      low_ -= range_ / 2;
      return;
    }
    const auto above_low = [&](std::size_t rank) {
      std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(rank), values.end());
      return values[rank] - low_;
    };
    range_ = above_low(values.size() - 1 - values.size() / 500);
    const double median = low_ + above_low(values.size() / 2);
    while (bend_ < 1e4 && brightness(median) < 1.0 / 3) bend_ *= 1.1;
  }

  std::uint8_t color(double value) const {
    return static_cast<std::uint8_t>(std::lround(brightest_color * brightness(value)));
  }

 private:
  double brightness(double value) const {
    return std::log1p(bend_ * std::clamp((value - low_) / range_, 0.0, 1.0)) / std::log1p(bend_);
  }

  double low_ = 0;
  double range_ = 1;
  double bend_ = 0.01;
};

std::int32_t blocks_to_cover(std::int32_t cells, std::int32_t block) { return (cells - 1) / block + 1; }

/// Repeats pixels so that a small field fills a window, and a thin one is more than a hairline.
Picture enlarge(const Picture& small, std::int32_t longest_side, bool is_hexagonal) {
  constexpr std::int32_t thinnest = 16;
  const std::int32_t zoom = std::max(1, longest_side / std::max(small.width, small.height));
  const std::int32_t zoom_x = std::max(zoom, blocks_to_cover(thinnest, small.width));
  const std::int32_t zoom_y = std::max(zoom, blocks_to_cover(thinnest, small.height));
  const std::int32_t shift = is_hexagonal ? zoom_x / 2 : 0;
  Picture picture{small.width * zoom_x + shift, small.height * zoom_y};
  for (std::int32_t y = 0; y < picture.height; ++y) {
    const std::int32_t row = y / zoom_y;
    const std::int32_t indent = row % 2 * shift;
    picture.cells.insert(picture.cells.end(), indent, wall_color);
    for (std::int32_t x = 0; x < small.width; ++x) {
      picture.cells.insert(picture.cells.end(), zoom_x, small(x, row));
    }
    picture.cells.insert(picture.cells.end(), shift - indent, wall_color);
  }
  return picture;
}

}  // namespace

const Palette& picture_colors() {
  static const auto colors = [] {
    Palette table;
    for (int i = 0; i <= brightest_color; ++i) {
      const double t = static_cast<double>(i) / brightest_color;
      table[i] =
          from_oklch(0.13 + 0.85 * t, 0.03 + 0.145 * std::sin(std::numbers::pi * 0.94 * t), 265 + 200 * t);
    }
    table[wall_color] = from_oklch(0.40, 0.03, 215);
    return table;
  }();
  return colors;
}

PixelGrid Viewport::grid(MapSize world, std::int32_t longest_side) const {
  const Rectangle area = region.value_or(Rectangle{0, 0, world.width, world.height});
  const auto width = static_cast<std::int32_t>(area.width);
  const auto height = static_cast<std::int32_t>(area.height);
  const bool is_slice = projection == Projection::slice;
  return {.x = static_cast<std::int32_t>(area.x),
          .y = static_cast<std::int32_t>(area.y),
          .z = is_slice ? layer.value_or(world.depth / 2) : 0,
          .width = width,
          .height = height,
          .depth = is_slice ? 1 : world.depth,
          .side = blocks_to_cover(std::max(width, height), longest_side),
          .takes_max = projection == Projection::max};
}

Picture picture_of(const Raster<float>& pixels, std::int32_t longest_side, bool is_hexagonal) {
  std::vector<float> open = pixels.cells;
  std::erase_if(open, [](float value) { return std::isnan(value); });
  const ColorScale scale{std::move(open)};
  Picture small{pixels.width, pixels.height};
  for (const float value : pixels.cells)
    small.cells.push_back(std::isnan(value) ? wall_color : scale.color(value));
  return enlarge(small, longest_side, is_hexagonal);
}

}  // namespace stigmo::detail
