// Pictures of fields. They are for looking at: unlike a .npy they promise no exact values.
#pragma once

#include <array>
#include <optional>
#include <stigmo/kernels/detail/output/pixels.hpp>
#include <stigmo/objects/detail/writers.hpp>
#include <stigmo/objects/grid_options.hpp>
#include <vector>

struct GifFileType;

namespace stigmo::detail {

/// Each pixel is an index into a palette.
using Picture = Raster<std::uint8_t>;
using Color = std::array<std::uint8_t, 3>;
using Palette = std::array<Color, 256>;

inline constexpr std::uint8_t brightest_color = 254;
inline constexpr std::uint8_t wall_color = 255;

/// From near black through violet and orange to pale yellow, in even steps of lightness. The last entry is
/// the color of walls.
const Palette& picture_colors();

/// How a volume becomes a picture: as one layer, or as the largest or the mean value along z.
enum class Projection { slice, max, mean };

/// The cells that a picture shows.
struct Viewport {
  std::optional<Rectangle> region{};  ///< by default all
  Projection projection = Projection::slice;
  std::optional<std::int32_t> layer{};  ///< of a slice; by default the middle one

  /// The finest grid that has at most `longest_side` pixels a side.
  PixelGrid grid(MapSize world, std::int32_t longest_side) const;
};

inline constexpr std::int32_t usual_picture_side = 800;
inline constexpr std::int32_t longest_picture_side = 2048;

/// Colors the values of pixels on a scale of their own, and enlarges a small picture by a whole factor to at
/// most `longest_side` pixels. On a hexagonal lattice, odd rows lie half a cell to the right.
Picture picture_of(const Raster<float>& pixels, std::int32_t longest_side = usual_picture_side,
                   bool is_hexagonal = false);

void write_picture(const std::filesystem::path& path, const Picture& picture);

/// An animation that loops. Its frames have one size.
class GifWriter {
 public:
  GifWriter(const std::filesystem::path& path, const Palette& palette);
  ~GifWriter();

  /// Pixels of the color `unchanged` keep what the frame before shows.
  void add(Picture frame, double seconds, std::optional<std::uint8_t> unchanged = {});
  void commit();

 private:
  void check(int status);
  void flush();

  OutputFile file_;
  Palette palette_;
  std::string pending_;
  GifFileType* gif_ = nullptr;
};

}  // namespace stigmo::detail
