#include "figure/cairo/layers.hpp"

#include <algorithm>
#include <numbers>

#include "figure/colors.hpp"

namespace stigmo::detail {
namespace {

uint32 pixel_of(Color color, double opacity) {
  const auto part = [&](double value) { return static_cast<uint32>(std::lround(value * opacity)); };
  return part(255) << 24 | part(color[0]) << 16 | part(color[1]) << 8 | part(color[2]);
}

/// Doubles each pixel, and moves the odd rows of the world half a cell to the right.
Raster<uint32> as_hexagons(const Raster<uint32>& pixels, int32 first_row) {
  Raster<uint32> shifted{2 * pixels.width, pixels.height};
  for (int32 y = 0; y < shifted.height; ++y) {
    for (int32 x = 0; x < shifted.width; ++x)
      shifted.cells.push_back(pixels(max(x - (first_row + y) % 2, 0) / 2, y));
  }
  return shifted;
}

/// An arrowhead if the mark has a heading and is large enough to show it, and otherwise a dot.
void draw_mark(const Canvas& canvas, Color color, double x, double y, double diameter,
               std::optional<double> heading) {
  cairo_t* const context = canvas.context();
  if (heading && diameter >= 3.5) {
    const double ahead_x = diameter * std::cos(*heading);
    const double ahead_y = diameter * std::sin(*heading);
    for (const auto& [ahead, aside] : {std::pair{0.8, 0.0}, {-0.6, 0.5}, {-0.3, 0.0}, {-0.6, -0.5}})
      cairo_line_to(context, x + ahead * ahead_x - aside * ahead_y, y + ahead * ahead_y + aside * ahead_x);
    cairo_close_path(context);
  } else if (diameter >= 3) {
    cairo_arc(context, x, y, diameter / 2, 0, 2 * std::numbers::pi);
  } else {
    cairo_rectangle(context, x - diameter / 2, y - diameter / 2, diameter, diameter);
  }
  // An outline sets a mark off from a field of its own color.
  if (diameter >= 6) {
    canvas.set_color(is_dark(color) ? Color{255, 255, 255} : ink_color, 0.7);
    cairo_stroke_preserve(context);
  }
  canvas.set_color(color);
  cairo_fill(context);
}

}  // namespace

void LayerPainter::draw_bar(const Canvas& canvas, Area area) const {
  Raster<uint32> ramp{1, 256};
  for (int32 row = 0; row < ramp.height; ++row) ramp.cells.push_back(pixel_of(bar_color(1 - row / 255.0), 1));
  canvas.draw_pixels(ramp, area, false);
  canvas.draw_outline(area);
}

void LayerPainter::draw_symbol(const Canvas& canvas, Color color, double x, double y) const {
  draw_mark(canvas, color, x, y, 9, layer().heading.empty() ? std::nullopt : std::optional{0.0});
}

Raster<uint32> LayerPainter::pixels_of(const Frame& frame) const {
  const LayerValues& shown = frame.layers[index_];
  Raster<uint32> pixels{frame.grid.columns(), frame.grid.rows()};
  pixels.cells.resize(int64{pixels.width} * pixels.height);
  for (std::size_t at = 0; at < pixels.cells.size(); ++at) {
    if (layer().kind == ViewLayer::Kind::field) {
      pixels.cells[at] = pixel_of(
          std::isnan(shown.values[at]) ? picture_colors()[wall_color] : color_for(shown.values[at]), 1);
    } else if (layer().kind == ViewLayer::Kind::overlay) {
      pixels.cells[at] = pixel_of(layer().color, style().values.share(shown.values[at]));
    } else if (shown.densities[at] > 0) {
      pixels.cells[at] = pixel_of(is_tinted() ? layer().color : color_for(shown.values[at]),
                                  style().densities.share(shown.densities[at]));
    }
  }
  return look_.is_hexagonal && frame.grid.side == 1 ? as_hexagons(pixels, frame.grid.y) : pixels;
}

void LayerPainter::draw_marks(const Canvas& canvas, const Frame& frame, Area map) const {
  const LayerValues& marks = frame.layers[index_];
  const double cell_width = map.width / frame.grid.width;
  const double cell_height = map.height / frame.grid.height;
  const double cell = min(cell_width, cell_height);
  // By default a mark fills its cell, and is larger where cells are small and there is space.
  const double spacing =
      std::sqrt(map.width * map.height / static_cast<double>(max<std::size_t>(style().max_marks, 1)));
  const double diameter = layer().size || !marks.sizes.empty()
                              ? layer().size.value_or(1) * cell
                              : max(min(0.85 * cell, 24.0), std::clamp(0.55 * spacing, 1.0, 7.0));
  for (std::size_t index = 0; index < marks.x.size(); ++index) {
    const double size = diameter * (marks.sizes.empty() ? 1 : marks.sizes[index]);
    if (!(size > 0)) continue;
    draw_mark(canvas, is_tinted() ? layer().color : color_for(marks.values[index]),
              map.x + (double{marks.x[index]} - frame.grid.x) * cell_width,
              map.y + (double{marks.y[index]} - frame.grid.y) * cell_height,
              min(size, 4 * max(map.width, map.height)),
              marks.headings.empty() ? std::nullopt : std::optional<double>{marks.headings[index]});
  }
}

void LayerPainter::draw(const Canvas& canvas, const Frame& frame, Area map) const {
  if (layer().kind == ViewLayer::Kind::agents && frame.layers[index_].densities.empty())
    return draw_marks(canvas, frame, map);
  // The last pixel of a row or a column may reach beyond the world.
  const PixelGrid& grid = frame.grid;
  const Area covered{map.x, map.y, map.width * grid.columns() * grid.side / grid.width,
                     map.height * grid.rows() * grid.side / grid.height};
  canvas.draw_pixels(pixels_of(frame), covered, max(grid.width, grid.height) > longest_frame_side);
}

}  // namespace stigmo::detail
