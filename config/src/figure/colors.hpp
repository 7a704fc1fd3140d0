#pragma once

#include <stigmo/objects/detail/picture.hpp>
#include <stigmo/objects/detail/wording.hpp>

namespace stigmo::detail {

Names color_names();
/// The color with that name, or of the form "#rrggbb".
std::optional<Color> find_color(const std::string& text);

Names color_map_names();
/// Evenly spaced colors, from that of the lowest value.
std::vector<Color> color_map(const std::string& name);
/// The color at `share` of the way through evenly spaced colors.
Color blend(std::span<const Color> colors, double share);

/// Colors that are told apart also with the common kinds of color blindness.
std::vector<Color> category_colors();
/// One of a cycle of colors that stand out from `background`.
Color contrasting_color(Color background, std::size_t index);
bool is_dark(Color color);

}  // namespace stigmo::detail
