#include "figure/layer_colors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "figure/colors.hpp"

namespace stigmo::detail {

std::optional<ValueScale> LayerColors::bar_scale() const {
  if (layer().name.empty() || style().categories) return {};
  if (layer().kind != ViewLayer::Kind::agents || layer().color_by) return style().values;
  return style().has_density ? std::optional{style().densities} : std::nullopt;
}

Color LayerColors::color_at(double share) const {
  // A member with more values than there are categories gets a color map.
  static const std::vector<Color> fallback = color_map("viridis");
  const std::vector<Color>& colors = layer().coloring.colors;
  static const std::vector<Color> categories = category_colors();
  return blend(layer().has_categories && colors == categories ? fallback : colors, share);
}

Color LayerColors::color_for(float value) const {
  const auto& range = style().categories;
  if (!range) return color_at(style().values.share(value));
  return layer().coloring.colors[static_cast<std::size_t>(std::clamp<double>(value, range->low, range->high) -
                                                          range->low)];
}

std::vector<std::pair<std::string, Color>> LayerColors::symbols() const {
  if (layer().kind != ViewLayer::Kind::agents) return {};
  if (!layer().color_by) {
    if (style().has_density && !style().has_marks) return {};
    return {{layer().label, layer().color}};
  }
  std::vector<std::pair<std::string, Color>> all;
  for (int index = 0; style().categories && index <= style().categories->high - style().categories->low;
       ++index) {
    const double value = style().categories->low + index;
    all.emplace_back(layer().color_by->type == MemberType::flag
                         ? fmt::format("{} = {}", bar_label(), value != 0)
                         : fmt::format("{} = {}", bar_label(), value),
                     layer().coloring.colors[index]);
  }
  return all;
}

Color LayerColors::bar_color(double share) const {
  return is_tinted() ? blend(std::array{look_.view.layers[0].coloring.colors[0], layer().color}, share)
                     : color_at(share);
}

}  // namespace stigmo::detail
