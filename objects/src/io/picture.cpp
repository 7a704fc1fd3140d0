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
Picture enlarge(const Picture& small, PictureStyle style) {
  constexpr std::int32_t thinnest = 16;
  const std::int32_t zoom =
      std::max(1, std::min(style.longest_side, 800) / std::max(small.width, small.height));
  const std::int32_t zoom_x = std::max(zoom, blocks_to_cover(thinnest, small.width));
  const std::int32_t zoom_y = std::max(zoom, blocks_to_cover(thinnest, small.height));
  const std::int32_t shift = style.hexagonal ? zoom_x / 2 : 0;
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

const std::array<Color, 256>& picture_colors() {
  static const auto colors = [] {
    std::array<Color, 256> table;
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

Canvas::Canvas(MapSize size, PictureStyle style) : size_{size}, style_{style} {
  const std::int32_t side = blocks_to_cover(std::max(size.width, size.height), style.longest_side);
  block_ = {std::min(side, size.width), std::min(side, size.height)};
  columns_ = blocks_to_cover(size.width, block_.width);
  blocks_.resize(static_cast<std::size_t>(columns_) * blocks_to_cover(size.height, block_.height));
}

void Canvas::add_rows(std::span<const float> values, std::span<const std::uint8_t> walls) {
  for (std::size_t i = 0; i < values.size(); ++next_row_) {
    if (style_.projection == Projection::slice &&
        next_row_ / size_.height != style_.layer.value_or(size_.depth / 2)) {
      i += size_.width;
      continue;
    }
    PixelSum* block = &blocks_[static_cast<std::size_t>(next_row_ % size_.height / block_.height) * columns_];
    for (std::int32_t left = size_.width; left > 0; left -= block_.width, ++block) {
      for (const std::size_t end = i + std::min(left, block_.width); i < end; ++i) {
        if ((!walls.empty() && walls[i] != 0) || !std::isfinite(values[i])) {
          ++block->walls;
        } else if (style_.projection == Projection::max) {
          block->sum = block->open == 0 ? values[i] : std::max<double>(block->sum, values[i]);
          block->open = 1;
        } else {
          ++block->open;
          block->sum += values[i];
        }
      }
    }
  }
}

Picture Canvas::render() const {
  const auto is_wall = [&](const PixelSum& block) {
    return block.open == 0 || (style_.projection == Projection::slice && block.walls > block.open);
  };
  const auto mean = [](const PixelSum& block) {
    return static_cast<float>(block.sum / static_cast<double>(block.open));
  };
  std::vector<float> means;
  for (const PixelSum& block : blocks_) {
    if (!is_wall(block)) means.push_back(mean(block));
  }
  const ColorScale scale{std::move(means)};
  Picture small{columns_, blocks_to_cover(size_.height, block_.height)};
  for (const PixelSum& block : blocks_)
    small.cells.push_back(is_wall(block) ? wall_color : scale.color(mean(block)));
  return enlarge(small, style_);
}

}  // namespace stigmo::detail
