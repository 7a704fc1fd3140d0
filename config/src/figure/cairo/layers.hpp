#pragma once

#include "figure/cairo/canvas.hpp"
#include "figure/layer_colors.hpp"

namespace stigmo::detail {

/// Draws one layer of a view, with the same colors in the map and beside it.
class LayerPainter : public LayerColors {
 public:
  using LayerColors::LayerColors;

  void draw(const Canvas& canvas, const Frame& frame, Area map) const;
  void draw_bar(const Canvas& canvas, Area area) const;
  void draw_symbol(const Canvas& canvas, Color color, double x, double y) const;

 private:
  Raster<uint32> pixels_of(const Frame& frame) const;
  void draw_marks(const Canvas& canvas, const Frame& frame, Area map) const;
};

}  // namespace stigmo::detail
