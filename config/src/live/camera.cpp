#include "live/camera.hpp"

#include <bit>
#include <numeric>

namespace stigmo::detail {
namespace {

constexpr uint32 max_live_marks = 15'000;
constexpr int32 max_live_pixels = 1024;
constexpr int top_level = 254;  ///< the next one stands for a wall

/// Turns values into levels. A logarithm for each pixel would take longer than all the rest of a picture, so
/// values that agree in their leading bits share one.
class Levels {
 public:
  Levels(const ValueScale& scale, std::optional<ValueRange> categories)
      : scale_{categories ? ValueScale{ScaleKind::linear, categories->low, categories->low + top_level}
                          : scale} {}

  uint8 operator()(float value) {
    if (std::isnan(value)) return top_level + 1;
    const auto above = static_cast<float>(value - scale_.low);
    if (above <= 0) return 0;
    int16_t& level = table_[std::bit_cast<uint32>(above) >> 14];
    if (level < 0) level = static_cast<int16_t>(std::lround(top_level * scale_.share(value)));
    return static_cast<uint8>(level);
  }

 private:
  ValueScale scale_;
  std::vector<int16_t> table_ = std::vector<int16_t>(1 << 17, -1);
};

/// The arrays of an answer. Each method returns the offset of what it adds.
struct Arrays {
  template <class T>
  std::size_t add(const std::vector<T>& values) {
    const std::size_t offset = (bytes.size() + 3) / 4 * 4;
    bytes.resize(offset);
    bytes += to_bytes<T>(values);
    return offset;
  }

  std::size_t add_levels(const std::vector<float>& values, Levels levels) {
    const std::size_t offset = bytes.size();
    bytes.resize(offset + values.size());
    std::ranges::transform(values, &bytes[offset], std::ref(levels));
    return offset;
  }

  std::string bytes;
};

/// Red, green, blue and opacity for each level.
std::vector<uint8> palette_of(const LayerColors& colors) {
  std::vector<uint8> palette;
  for (int level = 0; level <= top_level + 1; ++level) {
    const auto& categories = colors.style().categories;
    const Color color = colors.is_tinted()  ? colors.layer().color
                        : level > top_level ? picture_colors()[wall_color]
                        : categories        ? colors.color_for(static_cast<float>(categories->low + level))
                                            : colors.color_at(1.0 * level / top_level);
    palette.insert(palette.end(), {color[0], color[1], color[2],
                                   static_cast<uint8>(!colors.is_tinted() ? 255
                                                      : level > top_level ? 0
                                                                          : level)});
  }
  return palette;
}

Json describe_layer(const LayerColors& colors, const LayerValues& shown, Arrays& arrays) {
  const LayerStyle& style = colors.style();
  Json layer{{"palette", arrays.add(palette_of(colors))},
             {"symbols", colors.symbols()},
             {"has_heading", !colors.layer().heading.empty()}};
  if (!shown.values.empty())
    layer["levels"] = arrays.add_levels(shown.values, {style.values, style.categories});
  if (!shown.densities.empty())
    layer[colors.is_tinted() ? "levels" : "opacity"] =
        arrays.add_levels(shown.densities, {style.densities, {}});
  if (colors.layer().kind == ViewLayer::Kind::agents && shown.densities.empty()) {
    layer.update({{"marks", shown.x.size()}, {"x", arrays.add(shown.x)}, {"y", arrays.add(shown.y)}});
    if (!shown.headings.empty()) layer["headings"] = arrays.add(shown.headings);
    if (!shown.sizes.empty()) layer["sizes"] = arrays.add(shown.sizes);
    if (colors.layer().size) layer["size"] = *colors.layer().size;
  }
  const std::optional<ValueScale> scale = colors.bar_scale();
  if (!scale || (layer.contains("marks") && colors.is_tinted())) return layer;
  Json& bar = layer["bar"] = {{"label", colors.bar_label()}, {"ticks", Json::array()}};
  for (int stop = 0; stop <= 16; ++stop) bar["colors"].push_back(colors.bar_color(stop / 16.0));
  for (const TickMark& tick : scale->ticks(3)) bar["ticks"].push_back({scale->share(tick.value), tick.label});
  return layer;
}

}  // namespace

void Camera::capture(const World& world, const std::vector<ViewDescription>& views, const Json& request) {
  const int32 index = integer_in(request.at("view"), 0, std::ssize(views) - 1);
  if (std::exchange(shown_, {world.id(), index}) != std::pair{world.id(), index}) {
    fitter_.emplace(view_ = views[index]);
    is_crowded_.assign(view_.layers.size(), false);
    next_fit_ = {};
  }
  const Json& region = request.at("region");
  const int32 x = integer_in(region.at(0), 0, world.width() - 1);
  const int32 y = integer_in(region.at(1), 0, world.height() - 1);
  Viewport viewport = view_.viewport;
  viewport.region = {x, y, integer_in(region.at(2), 1, world.width() - x),
                     integer_in(region.at(3), 1, world.height() - y)};
  if (request.contains("layer")) viewport.layer = integer_in(request["layer"], 0, max(world.depth(), 1) - 1);
  // One thread sums each pixel, so a few huge pixels would hold up the world.
  const auto fewest = static_cast<int32>(
      min<int64>(max(viewport.region->width, viewport.region->height) / 128, max_live_pixels));
  grid_ = viewport.grid({world.width(), world.height(), world.depth()},
                        max(integer_in(request.at("pixels"), 1, max_live_pixels), fewest));
  readouts_.clear();
  for (const ViewLayer& layer : view_.layers) {
    const bool has_marks =
        layer.kind == ViewLayer::Kind::agents && layer.density != true && !is_crowded_[readouts_.size()];
    readouts_.push_back(has_marks ? read_marks(world, layer, grid_, max_live_marks + 1)
                                  : read_pixels(world, layer, grid_));
  }
}

/// Fitting takes a few milliseconds, so a large picture does it only now and then.
void Camera::fit_styles(const Frame& frame) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_fit_) return;
  fitter_->add(frame);
  styles_ = fitter_->fit();
  next_fit_ = now + 20 * (std::chrono::steady_clock::now() - now);
}

std::string Camera::encode(Json& answer) {
  Frame frame{0, grid_};
  bool is_complete = true;
  for (const Readout<LayerValues>& readout : std::exchange(readouts_, {})) {
    const std::size_t index = frame.layers.size();
    const LayerValues& shown = frame.layers.emplace_back(readout());
    const double count = std::reduce(shown.densities.begin(), shown.densities.end(), 0.0) * grid_.side *
                         grid_.side * grid_.depth;
    const bool is_crowded =
        shown.x.size() > max_live_marks || (is_crowded_[index] && count > 0.8 * max_live_marks);
    is_complete &= is_crowded == is_crowded_[index];
    is_crowded_[index] = is_crowded;
  }
  if (!is_complete) {
    answer["again"] = true;
    next_fit_ = {};
    return {};
  }
  fit_styles(frame);
  const ViewLook look{view_, styles_};
  Arrays arrays;
  Json& picture = answer["picture"] = {{"x", grid_.x},
                                       {"y", grid_.y},
                                       {"side", grid_.side},
                                       {"columns", grid_.columns()},
                                       {"rows", grid_.rows()}};
  for (std::size_t index = 0; index < frame.layers.size(); ++index)
    picture["layers"].push_back(describe_layer({look, index}, frame.layers[index], arrays));
  return std::move(arrays.bytes);
}

}  // namespace stigmo::detail
