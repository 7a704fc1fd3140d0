#include <cmath>
#include <stigmo/objects/detail/map_scan.hpp>

#include "fuzz/harness.hpp"
#include "support/map_files.hpp"

namespace stigmo::test {
namespace {

class MapHarness final : public Harness {
 public:
  std::vector<std::string> seeds() override {
    using namespace std::string_literals;
    const std::vector<float> cells{1.5, 2, -3, 40, 0, 6.25};
    const std::vector<uint8> bytes{0, 255, 7, 200, 1, 254, 9, 0, 0, 130, 3, 255};
    const auto add_mask = [](TIFF* tiff, int page) {
      TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, page * FILETYPE_MASK);
    };
    const auto add_palette = [](TIFF* tiff, int /*page*/) {
      const std::vector<uint16_t> levels(256, 60000);
      TIFFSetField(tiff, TIFFTAG_COLORMAP, levels.data(), levels.data(), levels.data());
    };
    return {
        ",0,1\n0,1.5,2\n1,3,4\n",
        "Caf\xe9\r\na;b\r\n5;1\r\n1;\"2,5\"\r\n",
        "0 0 5\n0 1 6\n1 0 7\n1 1 8\n",
        as_utf16("# note\n1\t2\n3\t4\n"),
        gzip("1 2\n3 4\n"),
        "ncols 2\nnrows 1\nnodata_value 1\n1 nan\n",
        "north: 1\nsouth: 0\nrows: 1\ncols: 3\nnull: 7\nmultiplier: 2\n* 7 1\n",
        "DSAA\n2 2\n0 1\n0 1\n1 4\n1 2\n3 1.70141e38\n",
        "height 1\nwidth 2\nmap\n.@\n",
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 0.5\n3 3 4\n",
        "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n",
        "P1\n3 1\n010\n",
        "P3\n# note\n1 1\n9\n1 2 3\n",
        "P4\n9 1\n\xaa\x80",
        "P5\n3 1\n255\n\xfe\xcd\0"s,
        "P6\n1 1\n999\n\1\2\3\4\1\2",
        npy_bytes("<f4", "2, 3", cells),
        npy_bytes<int16_t>(">i2", "2, 1", {1, 2}, true, 2),
        npy_bytes("|u1", "2, 2, 3", bytes, true),
        tiff_bytes({.pages = 2}, bytes),
        checkerboard_png(PNG_COLOR_TYPE_PALETTE, 2, PNG_INTERLACE_ADAM7),
        tiff_bytes({.format = SAMPLEFORMAT_IEEEFP, .compression = COMPRESSION_LZW, .no_data = "40"}, cells),
        tiff_bytes({.compression = COMPRESSION_ADOBE_DEFLATE,
                    .is_tiled = true,
                    .mode = "wb8",
                    .is_georeferenced = true},
                   bytes),
        tiff_bytes({.width = 2, .photometric = PHOTOMETRIC_RGB, .channels = 3, .is_planar = true}, bytes),
        tiff_bytes({.photometric = PHOTOMETRIC_PALETTE, .more_tags = add_palette}, bytes),
        gzip(tiff_bytes({.pages = 2, .more_tags = add_mask}, bytes))};
  }

  bool accepts(std::string_view bytes) override {
    const std::filesystem::path path = scratch_.write("map", bytes);
    scan(path, detail::MapUse::walls, bytes.size() % 4 == 0 ? MapSize{2, 2} : MapSize{});
    return scan(path, detail::MapUse::values, {.depth = 2}) || scan(path, detail::MapUse::values, {});
  }

 private:
  static bool scan(const std::filesystem::path& path, detail::MapUse use, MapSize expected) {
    // A few bytes can rightly stand for billions of cells, which would only slow the search.
    struct Enough {};
    int64 count = 0;
    try {
      const MapSize size =
          detail::scan_map(path, use, expected, [&](MapSize stated, std::span<const float> row) {
            require(std::ssize(row) == stated.width, "every row has the map's width");
            count += std::ssize(row);
            if (count > 1 << 12) throw Enough{};
            for (const float cell : row)
              require(use == detail::MapUse::walls ? cell == 0 || cell == 1 : std::isfinite(cell),
                      "cells are finite, and walls are 0 or 1");
          });
      require(count > 0 && count == int64{size.width} * detail::rows_of(size), "a map comes whole");
      return true;
    } catch (const InputError& error) {
      require(std::string_view{error.what()}.starts_with(path.native()), "a refusal names the file");
      return false;
    } catch (const OutOfMemory&) {
      return false;
    } catch (const Enough&) {
      return true;
    }
  }

  Scratch scratch_;
};

}  // namespace

std::unique_ptr<Harness> map_harness() { return std::make_unique<MapHarness>(); }

}  // namespace stigmo::test
