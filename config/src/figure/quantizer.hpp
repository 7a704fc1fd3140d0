#pragma once

#include <stigmo/objects/detail/picture.hpp>

namespace stigmo::detail {

/// Reduces the frames of an animation to one palette. Pixels are 0xRRGGBB in their low bits.
class Quantizer {
 public:
  static constexpr uint8 unchanged = 255;

  void add_sample(const Raster<uint32>& frame);
  /// Chooses the palette, once all samples have been added.
  const Palette& choose_palette();
  /// Takes the frames in order. Pixels that are as in the frame before may get the color `unchanged`.
  Picture reduce(const Raster<uint32>& frame);

 private:
  /// Colors that are too close to tell apart.
  struct Bin {
    Color color{};  ///< the first that was seen
    int64 count = 0;
    int16_t entry = -1;  ///< of the palette, once it has been looked up
  };
  Bin& bin_of(uint32 pixel);

  std::vector<Bin> bins_ = std::vector<Bin>(1 << 18);
  Palette palette_{};
  std::vector<uint8> shown_;
};

}  // namespace stigmo::detail
