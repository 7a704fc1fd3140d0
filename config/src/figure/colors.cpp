#include "figure/colors.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace stigmo::detail {
namespace {

Color color_of(uint32 rgb) {
  return {static_cast<uint8>(rgb >> 16), static_cast<uint8>(rgb >> 8), static_cast<uint8>(rgb)};
}

/// Orange, sky, green, yellow, blue, red and pink are the palette of Okabe and Ito (2008).
const std::map<std::string, uint32>& named_colors() {
  static const std::map<std::string, uint32> colors{
      {"black", 0x000000}, {"blue", 0x0072B2},   {"brown", 0x8C5A2B}, {"gray", 0x8C8C8C},
      {"green", 0x009E73}, {"orange", 0xE69F00}, {"pink", 0xCC79A7},  {"purple", 0x7B4FA3},
      {"red", 0xD55E00},   {"sky", 0x56B4E9},    {"white", 0xFFFFFF}, {"yellow", 0xF0E442}};
  return colors;
}

/// Viridis and magma are sampled from the maps of van der Walt and Smith (CC0), cividis from that of Nuñez,
/// Anderton and Renslow (2018), and coolwarm from Moreland's (2009).
const std::map<std::string, std::vector<uint32>>& color_maps() {
  static const std::map<std::string, std::vector<uint32>> maps{
      {"viridis", {0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725}},
      {"magma", {0x000004, 0x1D1147, 0x51127C, 0x832681, 0xB73779, 0xE75263, 0xFC8961, 0xFEC488, 0xFCFDBF}},
      {"cividis", {0x00224E, 0x1A386F, 0x434E6C, 0x61656F, 0x7D7C78, 0x9B9476, 0xBCAE6C, 0xDEC958, 0xFEE838}},
      {"coolwarm",
       {0x3B4CC0, 0x6282EA, 0x8DB0FE, 0xB9D0F9, 0xDDDCDC, 0xF5C4AC, 0xF4987A, 0xDD5F4B, 0xB40426}},
      {"blues", {0xF8FAFC, 0x7FB2D9, 0x12396B}},
      {"greens", {0xFAF8EE, 0x8CC084, 0x17552E}},
      {"grays", {0xFAFAFA, 0x1A1A1A}},
      {"ember", {}}};
  return maps;
}

template <class Map>
Names keys_of(const Map& map) {
  Names names;
  for (const auto& entry : map) names.push_back(entry.first);
  return names;
}

std::vector<Color> colors_named(const Names& names) {
  std::vector<Color> colors;
  for (const std::string& name : names) colors.push_back(color_of(named_colors().at(name)));
  return colors;
}

}  // namespace

Names color_names() { return keys_of(named_colors()); }
Names color_map_names() { return keys_of(color_maps()); }

std::optional<Color> find_color(const std::string& text) {
  if (named_colors().contains(text)) return color_of(named_colors().at(text));
  uint32 rgb = 0;
  if (text.size() != 7 || text[0] != '#' || std::from_chars(&text[1], &text[7], rgb, 16).ptr != &text[7])
    return {};
  return color_of(rgb);
}

std::vector<Color> color_map(const std::string& name) {
  if (name == "ember") return {picture_colors().begin(), picture_colors().begin() + brightest_color + 1};
  std::vector<Color> colors;
  std::ranges::transform(color_maps().at(name), std::back_inserter(colors), color_of);
  return colors;
}

Color blend(std::span<const Color> colors, double share) {
  const double place = share * static_cast<double>(colors.size() - 1);
  const std::size_t below = min(static_cast<std::size_t>(place), colors.size() - 2);
  Color mixed{};
  for (std::size_t part = 0; part < mixed.size(); ++part)
    mixed[part] = static_cast<uint8>(std::lround(
        std::lerp(colors[below][part], colors[below + 1][part], place - static_cast<double>(below))));
  return mixed;
}

std::vector<Color> category_colors() {
  return colors_named({"blue", "orange", "green", "red", "pink", "sky", "yellow", "gray"});
}

bool is_dark(Color color) { return 0.3 * color[0] + 0.6 * color[1] + 0.1 * color[2] < 110; }

Color contrasting_color(Color background, std::size_t index) {
  const std::vector<Color> colors = is_dark(background)
                                        ? colors_named({"sky", "white", "green", "yellow", "pink", "red"})
                                        : category_colors();
  return colors[index % colors.size()];
}

}  // namespace stigmo::detail
