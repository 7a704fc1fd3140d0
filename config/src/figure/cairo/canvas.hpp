#pragma once

#include <cairo.h>

#include "figure/drawing.hpp"

namespace stigmo::detail {

struct Area {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;

  double right() const { return x + width; }
  double bottom() const { return y + height; }
};

enum class Side { left, right, bottom };

inline constexpr Color ink_color{0x26, 0x26, 0x26};
inline constexpr double label_size = 11;
inline constexpr double legend_row_height = 17;

/// A white page, in units that are a pixel of an animation and a point of a PDF.
class Canvas {
 public:
  /// `extension` is ".png", ".pdf" or ".svg". A PNG has `zoom` pixels for a unit.
  Canvas(const std::string& extension, double width, double height, double zoom);
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;
  ~Canvas();

  cairo_t* context() const { return context_; }
  void set_color(Color color, double opacity = 1) const;
  void draw_line(double x0, double y0, double x1, double y1) const;
  void draw_outline(Area area) const;
  /// Fills an area with pixels of 0xAARRGGBB, whose colors are multiplied by their opacity.
  void draw_pixels(const Raster<uint32>& pixels, Area area, bool is_smooth) const;

  struct TextStyle {
    double anchor = 0;  ///< the share of the text that lies before the point
    double size = label_size;
    double max_width = 1e9;   ///< longer text is set smaller
    bool is_upright = false;  ///< it runs from the bottom to the top
  };
  /// Centers the text's height on the point.
  void draw_text(const std::string& text, double x, double y, const TextStyle& style) const;
  double width_of(const std::string& text, double size = label_size) const;
  /// Draws ticks and their labels along one side of an area. The scale runs upward, unless `runs_down` is
  /// set.
  void draw_axis(Area area, Side side, const ValueScale& scale, bool runs_down = false) const;
  /// The width of the longest label that `draw_axis` would draw beside an area of that height.
  double axis_width(const ValueScale& scale, double height) const;

  void write(const std::filesystem::path& path);
  Raster<uint32> pixels() const;

 private:
  void check() const;

  std::string bytes_;  ///< of the file
  cairo_surface_t* surface_;
  cairo_t* context_;
};

/// Places the entries of a legend in rows of at most `width`. Each area starts with the space for a symbol.
std::vector<Area> place_legend(const Names& labels, double width);
inline constexpr double legend_symbol_width = 18;

}  // namespace stigmo::detail
