#include "figure/cairo/canvas.hpp"

#include <cairo-pdf.h>
#include <cairo-svg.h>

#include <algorithm>
#include <numbers>
#include <stigmo/objects/detail/writers.hpp>

namespace stigmo::detail {
namespace {

/// Cairo writes to memory, so that a disk's error is not thrown through its C frames.
cairo_status_t append_bytes(void* bytes, const unsigned char* data, unsigned int size) try {
  static_cast<std::string*>(bytes)->append(data, data + size);
  return CAIRO_STATUS_SUCCESS;
} catch (const std::bad_alloc&) {
  return CAIRO_STATUS_NO_MEMORY;
}

cairo_surface_t* make_surface(const std::string& extension, double width, double height, double zoom,
                              std::string& bytes) {
  if (extension == ".pdf") return cairo_pdf_surface_create_for_stream(append_bytes, &bytes, width, height);
  if (extension == ".svg") return cairo_svg_surface_create_for_stream(append_bytes, &bytes, width, height);
  cairo_surface_t* const image =
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(std::ceil(width) * zoom),
                                 static_cast<int>(std::ceil(height) * zoom));
  cairo_surface_set_device_scale(image, zoom, zoom);
  return image;
}

int tick_count(double length, Side side) {
  return std::clamp(static_cast<int>(length / (side == Side::bottom ? 70 : 40)), 1, 6);
}

}  // namespace

bool can_draw() { return true; }

Canvas::Canvas(const std::string& extension, double width, double height, double zoom)
    : surface_{make_surface(extension, width, height, zoom, bytes_)}, context_{cairo_create(surface_)} {
  set_color({255, 255, 255});
  cairo_paint(context_);
  cairo_select_font_face(context_, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  // Text then has the same width at any zoom, and no colored fringes.
  cairo_font_options_t* const options = cairo_font_options_create();
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(context_, options);
  cairo_font_options_destroy(options);
  cairo_set_line_width(context_, 1);
  cairo_set_line_join(context_, CAIRO_LINE_JOIN_ROUND);
}

Canvas::~Canvas() {
  cairo_destroy(context_);
  cairo_surface_destroy(surface_);
}

void Canvas::set_color(Color color, double opacity) const {
  cairo_set_source_rgba(context_, color[0] / 255.0, color[1] / 255.0, color[2] / 255.0, opacity);
}

void Canvas::draw_line(double x0, double y0, double x1, double y1) const {
  cairo_move_to(context_, x0, y0);
  cairo_line_to(context_, x1, y1);
  cairo_stroke(context_);
}

void Canvas::draw_outline(Area area) const {
  set_color(ink_color);
  cairo_rectangle(context_, area.x - 0.5, area.y - 0.5, area.width + 1, area.height + 1);
  cairo_stroke(context_);
}

void Canvas::draw_pixels(const Raster<uint32>& pixels, Area area, bool is_smooth) const {
  cairo_surface_t* const image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, pixels.width, pixels.height);
  if (unsigned char* const data = cairo_image_surface_get_data(image))
    std::memcpy(data, pixels.cells.data(), pixels.cells.size() * sizeof(uint32));
  cairo_surface_mark_dirty(image);
  cairo_save(context_);
  cairo_translate(context_, area.x, area.y);
  cairo_scale(context_, area.width / pixels.width, area.height / pixels.height);
  cairo_set_source_surface(context_, image, 0, 0);
  cairo_pattern_set_filter(cairo_get_source(context_),
                           is_smooth ? CAIRO_FILTER_BILINEAR : CAIRO_FILTER_NEAREST);
  cairo_pattern_set_extend(cairo_get_source(context_), CAIRO_EXTEND_PAD);
  cairo_rectangle(context_, 0, 0, pixels.width, pixels.height);
  cairo_fill(context_);
  cairo_restore(context_);
  cairo_surface_destroy(image);
}

double Canvas::width_of(const std::string& text, double size) const {
  cairo_text_extents_t extents;
  cairo_set_font_size(context_, size);
  cairo_text_extents(context_, text.c_str(), &extents);
  return extents.x_advance;
}

void Canvas::draw_text(const std::string& text, double x, double y, const TextStyle& style) const {
  if (text.empty()) return;
  const double size = style.size * std::clamp(style.max_width / width_of(text, style.size), 0.1, 1.0);
  const double width = width_of(text, size);
  cairo_save(context_);
  set_color(ink_color);
  cairo_translate(context_, x, y);
  if (style.is_upright) cairo_rotate(context_, -std::numbers::pi / 2);
  cairo_move_to(context_, -style.anchor * width, 0.36 * size);
  cairo_show_text(context_, text.c_str());
  cairo_restore(context_);
  cairo_new_path(context_);
}

void Canvas::draw_axis(Area area, Side side, const ValueScale& scale, bool runs_down) const {
  double last = -1e9;
  for (const auto& [value, label] :
       scale.ticks(tick_count(side == Side::bottom ? area.width : area.height, side))) {
    const double share = scale.share(value);
    set_color(ink_color);
    if (side == Side::bottom) {
      const double x = std::floor(area.x + share * area.width) + (share == 0 ? -0.5 : 0.5);
      draw_line(x, area.bottom(), x, area.bottom() + 4);
      draw_text(label, x, area.bottom() + 13, {.anchor = 0.5});
      continue;
    }
    const double down = runs_down ? share : 1 - share;
    const double y = std::floor(area.y + down * area.height) + (down == 0 ? -0.5 : 0.5);
    if (std::abs(y - last) < label_size + 2) continue;  // a scale that is not linear may crowd its ticks
    last = y;
    const double edge = side == Side::left ? area.x : area.right();
    const double outward = side == Side::left ? -1 : 1;
    draw_line(edge, y, edge + 4 * outward, y);
    draw_text(label, edge + 7 * outward, y, {.anchor = side == Side::left ? 1.0 : 0.0});
  }
}

double Canvas::axis_width(const ValueScale& scale, double height) const {
  double width = 0;
  for (const TickMark& tick : scale.ticks(tick_count(height, Side::left)))
    width = max(width, width_of(tick.label));
  return std::ceil(width) + 8;
}

void Canvas::check() const {
  for (const cairo_status_t status : {cairo_status(context_), cairo_surface_status(surface_)}) {
    if (status != CAIRO_STATUS_SUCCESS)
      throw Error{std::string{"cannot draw a figure: "} + cairo_status_to_string(status)};
  }
}

void Canvas::write(const std::filesystem::path& path) {
  if (cairo_surface_get_type(surface_) != CAIRO_SURFACE_TYPE_IMAGE) {
    cairo_surface_finish(surface_);
  } else if (cairo_surface_write_to_png_stream(surface_, append_bytes, &bytes_) == CAIRO_STATUS_NO_MEMORY) {
    throw std::bad_alloc{};
  }
  check();
  replace_file(path, bytes_);
}

Raster<uint32> Canvas::pixels() const {
  cairo_surface_flush(surface_);
  check();
  Raster<uint32> pixels{cairo_image_surface_get_width(surface_), cairo_image_surface_get_height(surface_)};
  const auto* const first = reinterpret_cast<const uint32*>(cairo_image_surface_get_data(surface_));
  pixels.cells.assign(first, first + int64{pixels.width} * pixels.height);
  return pixels;
}

std::vector<Area> place_legend(const Names& labels, double width) {
  const Canvas ruler{".png", 1, 1, 1};
  std::vector<Area> places;
  Area next{.height = legend_row_height};
  for (const std::string& label : labels) {
    next.width = min(legend_symbol_width + ruler.width_of(label), width);
    if (next.right() > width) next = {0, next.bottom(), next.width, next.height};
    places.push_back(next);
    next.x = next.right() + 16;
  }
  return places;
}

}  // namespace stigmo::detail
