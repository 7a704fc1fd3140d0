// The layers of a view, and the color bars and symbols that explain them.
#pragma once

#include "figure/cairo/canvas.hpp"

namespace stigmo::detail {

/// Draws one layer of a view, with the same colors in the map and beside it.
class LayerPainter {
 public:
  LayerPainter(const ViewLook& look, std::size_t index) : look_{look}, index_{index} {}

  /// The scale that the layer's color bar shows, if it has one.
  std::optional<ValueScale> bar_scale() const;
  const std::string& bar_label() const { return layer().coloring.label; }
  void draw_bar(const Canvas& canvas, Area area) const;

  /// The layer's entries in the legend.
  std::vector<std::pair<std::string, Color>> symbols() const;
  void draw_symbol(const Canvas& canvas, Color color, double x, double y) const;

  void draw(const Canvas& canvas, const Frame& frame, Area map) const;

 private:
  const ViewLayer& layer() const { return look_.view.layers[index_]; }
  const LayerStyle& style() const { return look_.styles[index_]; }
  /// Whether the layer has one color, and shows its values by opacity.
  bool is_tinted() const { return layer().kind != ViewLayer::Kind::field && !layer().color_by; }
  Color color_at(double share) const;
  Color color_for(float value) const;
  Raster<uint32> pixels_of(const Frame& frame) const;
  void draw_marks(const Canvas& canvas, const Frame& frame, Area map) const;

  const ViewLook& look_;
  std::size_t index_;
};

}  // namespace stigmo::detail
