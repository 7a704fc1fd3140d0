#pragma once

#include "figure/drawing.hpp"

namespace stigmo::detail {

/// The colors of one layer of a view, and the color bar or the symbols that explain them.
class LayerColors {
 public:
  LayerColors(const ViewLook& look, std::size_t index) : look_{look}, index_{index} {}

  const ViewLayer& layer() const { return look_.view.layers[index_]; }
  const LayerStyle& style() const { return look_.styles[index_]; }
  /// Whether the layer has one color, and shows its values by opacity.
  bool is_tinted() const { return layer().kind != ViewLayer::Kind::field && !layer().color_by; }
  Color color_at(double share) const;
  Color color_for(float value) const;

  /// The scale that the layer's color bar shows, if it has one.
  std::optional<ValueScale> bar_scale() const;
  const std::string& bar_label() const { return layer().coloring.label; }
  Color bar_color(double share) const;
  /// The layer's entries in the legend.
  std::vector<std::pair<std::string, Color>> symbols() const;

 protected:
  const ViewLook& look_;
  std::size_t index_;
};

}  // namespace stigmo::detail
