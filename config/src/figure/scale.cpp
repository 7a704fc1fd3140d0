#include "figure/scale.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stigmo::detail {

double ValueScale::share(double value) const {
  if (!(value > low)) return 0;
  if (value >= high) return 1;
  if (kind == ScaleKind::log) return std::log(value / low) / std::log(high / low);
  const double linear = (value - low) / (high - low);
  return kind == ScaleKind::sqrt ? std::sqrt(linear) : linear;
}

std::vector<TickMark> ValueScale::ticks(int count) const {
  std::vector<TickMark> marks;
  if (kind == ScaleKind::log && high / low >= 100) {
    const int stride = static_cast<int>(std::log10(high / low)) / count + 1;
    for (int power = static_cast<int>(std::ceil(std::log10(low) - 1e-6)); power <= std::log10(high) + 1e-6;
         power += stride)
      marks.push_back({std::pow(10, power), fmt::format("{:g}", std::pow(10, power))});
    return marks;
  }
  const double rough = (high - low) / count;
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit * (rough / unit < 1.4 ? 1 : rough / unit < 2.9 ? 2 : rough / unit < 7 ? 5 : 10);
  const int digits =
      std::clamp(static_cast<int>(std::log10(max(std::abs(low), std::abs(high)) / step)) + 2, 6, 15);
  const double first = std::ceil(low / step - 1e-6);
  for (int index = 0; index <= 2 * count && (first + index) * step <= high + step * 1e-6; ++index) {
    const double value = (first + index) * step + 0.0;  // which turns −0 into 0
    marks.push_back({value, fmt::format("{:.{}g}", value, digits)});
  }
  return marks;
}

void ScaleFitter::add(std::span<const float> values) {
  std::vector<float> kept;
  std::ranges::copy_if(values, std::back_inserter(kept), [](float value) { return std::isfinite(value); });
  if (kept.empty()) return;
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(kept, kept.begin() + static_cast<std::ptrdiff_t>(rank));
    return double{kept[rank]};
  };
  const auto [lowest, highest] = std::ranges::minmax(kept);
  low_ = min<double>(low_, lowest);
  highest_ = max<double>(highest_, highest);
  if (lowest < highest) std::erase(kept, lowest);
  high_ = max(high_, ranked(kept.size() - 1 - kept.size() / 500));
  std::erase_if(kept, [](float value) { return value <= 0; });
  if (!kept.empty()) median_ = ranked(kept.size() / 2);
}

ValueScale ScaleFitter::fit(const Coloring& coloring) const {
  ValueScale scale{coloring.scale == ScaleKind::automatic ? ScaleKind::linear : coloring.scale};
  if (coloring.range) return {scale.kind, coloring.range->low, coloring.range->high};
  if (low_ < high_) {
    std::tie(scale.low, scale.high) = std::pair{low_, high_};
  } else if (low_ == high_ && low_ != 0) {
    std::tie(scale.low, scale.high) = std::minmax({0.0, 2 * low_});
  }
  if (scale.low > 0 && scale.low < scale.high / 20 && coloring.scale != ScaleKind::log &&
      median_ >= scale.high / 50)
    scale.low = 0;
  // Scent falls off over many orders of magnitude, and a linear scale would show only its source.
  if (coloring.scale == ScaleKind::automatic && low_ >= 0 && median_ > 0 && median_ < scale.high / 50)
    scale.kind = ScaleKind::log;
  if (scale.kind != ScaleKind::log) return scale;
  if (scale.high <= 0) scale.high = 1;
  scale.low = max(scale.low, scale.high * 1e-4);
  return scale;
}

void StyleFitter::add(const Frame& frame) {
  std::size_t marks = 0;
  for (std::size_t index = 0; Layer & layer : layers_) {
    const LayerValues& shown = frame.layers[index++];
    std::vector<float> values = shown.values;
    for (std::size_t pixel = 0; pixel < min(values.size(), shown.densities.size()); ++pixel) {
      if (shown.densities[pixel] == 0) values[pixel] = NAN;
    }
    layer.values.add(values);
    layer.densities.add(shown.densities);
    marks += shown.x.size();
    layer.has_marks |= !shown.x.empty();
    layer.has_density |= !shown.densities.empty();
  }
  max_marks_ = max(max_marks_, marks);
}

std::vector<LayerStyle> StyleFitter::fit() const {
  std::vector<LayerStyle> styles;
  for (const Layer& layer : layers_) {
    const ViewLayer& described = view_.layers[styles.size()];
    LayerStyle style{
        layer.values.fit(described.coloring),
        layer.densities.fit(described.color_by ? Coloring{.scale = ScaleKind::sqrt} : described.coloring),
        max_marks_, layer.has_marks, layer.has_density};
    if (!described.coloring.range && style.densities.kind != ScaleKind::log) style.densities.low = 0;
    if (described.has_categories) {
      // Categories start at 0 where they can, so that a value has the same color in every run.
      ValueRange range = described.coloring.range.value_or(layer.values.extremes());
      const auto colors = static_cast<double>(described.coloring.colors.size());
      if (described.color_by->type == MemberType::flag || range.low > range.high) range = {0, 1};
      if (!described.coloring.range && range.low > 0 && range.high < colors) range.low = 0;
      if (range.high - range.low < colors) style.categories = range;
    }
    styles.push_back(style);
  }
  return styles;
}

}  // namespace stigmo::detail
