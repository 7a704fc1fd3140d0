#include "figure/quantizer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stigmo::detail {
namespace {

/// More colors would hardly show, and would make the file much larger.
constexpr std::size_t palette_colors = 64;

int squared_distance(Color one, Color other) {
  const auto square = [&](std::size_t part) { return (one[part] - other[part]) * (one[part] - other[part]); };
  return 3 * square(0) + 4 * square(1) + 2 * square(2);
}

}  // namespace

Quantizer::Bin& Quantizer::bin_of(uint32 pixel) {
  Bin& bin = bins_[(pixel >> 6 & 0x3F000) | (pixel >> 4 & 0xFC0) | (pixel >> 2 & 0x3F)];
  if (bin.count++ == 0)
    bin.color = {static_cast<uint8>(pixel >> 16), static_cast<uint8>(pixel >> 8), static_cast<uint8>(pixel)};
  return bin;
}

void Quantizer::add_sample(const Raster<uint32>& frame) {
  for (const uint32 pixel : frame.cells) bin_of(pixel);
}

/// Takes next the color that is most common and furthest from those taken, so that a rare but distinct color,
/// such as that of a few agents, gets an entry too.
const Palette& Quantizer::choose_palette() {
  struct Candidate {
    Color color;
    double weight;
    int distance = 1 << 20;
  };
  std::vector<Candidate> candidates;
  for (const Bin& bin : bins_) {
    if (bin.count > 0) candidates.push_back({bin.color, std::sqrt(static_cast<double>(bin.count))});
  }
  for (Color& entry : std::span{palette_}.first(palette_colors)) {
    entry = std::ranges::max(candidates, {}, [](const Candidate& next) {
              return next.weight * next.distance;
            }).color;
    for (Candidate& next : candidates)
      next.distance = min(next.distance, squared_distance(next.color, entry));
  }
  return palette_;
}

Picture Quantizer::reduce(const Raster<uint32>& frame) {
  Picture picture{frame.width, frame.height};
  const std::span used = std::span{palette_}.first(palette_colors);
  shown_.resize(frame.cells.size(), unchanged);
  uint8 last = unchanged;
  for (auto shown = shown_.begin(); const uint32 pixel : frame.cells) {
    Bin& bin = bin_of(pixel);
    if (bin.entry < 0)
      bin.entry = static_cast<int16_t>(
          std::ranges::min_element(used, {}, std::bind_front(squared_distance, bin.color)) - used.begin());
    const auto entry = static_cast<uint8>(bin.entry);
    // A run of one color compresses best if it is not broken.
    last = std::exchange(*shown++, entry) == entry && last != entry ? unchanged : entry;
    picture.cells.push_back(last);
  }
  return picture;
}

}  // namespace stigmo::detail
