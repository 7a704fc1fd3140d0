// Pictures of fields. They are for looking at: unlike a .npy they promise no exact values.
#pragma once

#include <array>
#include <optional>
#include <stigmo/objects/detail/writers.hpp>
#include <vector>

struct GifFileType;

namespace stigmo::detail {

/// Each pixel is an index into `picture_colors()`.
using Picture = Raster<std::uint8_t>;
using Color = std::array<std::uint8_t, 3>;

inline constexpr std::uint8_t brightest_color = 254;
inline constexpr std::uint8_t wall_color = 255;

/// The palette: from near black through violet and orange to pale yellow, in even steps of lightness. The
/// last entry is the color of walls.
const std::array<Color, 256>& picture_colors();

/// How a volume becomes a picture: as one layer, or as the largest or the mean value along z.
enum class Projection { slice, max, mean };

struct PictureStyle {
  std::int32_t longest_side = 2048;  ///< larger fields are reduced, by averaging
  bool hexagonal = false;            ///< odd rows lie half a cell to the right
  Projection projection = Projection::slice;
  std::optional<std::int32_t> layer{};  ///< of a slice; by default the middle one
};

/// Renders a field from its rows, top first. Its memory grows with the picture's size, not the field's.
class Canvas {
 public:
  explicit Canvas(MapSize size, PictureStyle style = {});

  /// `walls` is empty, or has a cell for each of `values`.
  void add_rows(std::span<const float> values, std::span<const std::uint8_t> walls);
  Picture render() const;

 private:
  struct PixelSum {
    double sum = 0;
    std::int64_t open = 0;
    std::int64_t walls = 0;
  };

  MapSize size_;
  PictureStyle style_;
  MapSize block_;  ///< the cells that one pixel covers
  std::int32_t columns_;
  std::int32_t next_row_ = 0;
  std::vector<PixelSum> blocks_;
};

void write_picture(const std::filesystem::path& path, const Picture& picture);

/// An animation that loops. Its frames have one size.
class GifWriter {
 public:
  GifWriter(const std::filesystem::path& path, int frames_a_second);
  ~GifWriter();

  void add(const Picture& frame);
  void commit();

 private:
  void check(int status);
  void flush();

  OutputFile file_;
  std::string pending_;
  GifFileType* gif_ = nullptr;
  int hundredths_a_frame_;
};

}  // namespace stigmo::detail
