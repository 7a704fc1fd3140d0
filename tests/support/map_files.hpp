// The bytes of maps in binary formats, as their own libraries write them.
#pragma once

#include <fmt/format.h>
#include <png.h>
#include <tiffio.h>
#include <zlib.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "support/scratch.hpp"

namespace stigmo::test {

inline std::string gzip(std::string_view bytes) {
  const Scratch scratch;
  gzFile file = gzopen((scratch / "packed").c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
  return scratch.read("packed");
}

template <class T>
std::string npy_bytes(std::string_view type, std::string_view shape, const std::vector<T>& cells,
                      bool fortran = false, char version = 1) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                                         fortran ? "True" : "False", shape);
  std::string bytes = std::string{"\x93NUMPY"} + version + '\0' + static_cast<char>(header.size());
  bytes += std::string(version == 1 ? 1 : 3, '\0') + header;
  for (const T& cell : cells) {
    bytes.append(reinterpret_cast<const char*>(&cell), sizeof cell);
    if (type.front() == '>') std::reverse(bytes.end() - sizeof cell, bytes.end());
  }
  return bytes;
}

/// A 9 x 7 checkerboard whose corner is black.
inline std::string checkerboard_png(int color_type, int bits, int interlace) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp self, png_bytep data, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(self))->append(data, data + count);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, 9, 7, bits, color_type, interlace, 0, 0);
  const bool indexed = color_type == PNG_COLOR_TYPE_PALETTE;
  const png_color palette[] = {{255, 255, 255}, {0, 0, 0}};
  if (indexed) png_set_PLTE(png, info, palette, 2);
  png_write_info(png, info);
  png_set_packing(png);
  const int channels = png_get_channels(png, info);
  for (int pass = png_set_interlace_handling(png); pass > 0; --pass) {
    for (int y = 0; y < 7; ++y) {
      std::vector<png_byte> row;
      for (int i = 0; i < 9 * channels; ++i) {
        const bool alpha = (color_type & PNG_COLOR_MASK_ALPHA) != 0 && i % channels == channels - 1;
        const bool bright = alpha || (i / channels + y) % 2 == 1;
        row.insert(row.end(), bits == 16 ? 2 : 1,
                   indexed ? !bright : bright * ((1 << std::min(bits, 8)) - 1));
      }
      png_write_row(png, row.data());
    }
  }
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

struct TiffLayout {
  std::uint32_t width = 3;
  std::uint32_t height = 2;
  int format = SAMPLEFORMAT_UINT;
  int photometric = PHOTOMETRIC_MINISBLACK;
  int channels = 1;
  int compression = COMPRESSION_NONE;
  bool is_tiled = false;  ///< in tiles of 16 x 16, or else in strips of 5 rows
  bool is_planar = false;
  const char* mode = "w";  ///< with b for big-endian, and 8 for BigTIFF
  const char* no_data = nullptr;
  bool is_georeferenced = false;
  int pages = 1;
  std::function<void(TIFF*, int page)> more_tags{};
};

inline void set_tiff_tags(TIFF* tiff, const TiffLayout& layout, int bits) {
  static char name[] = "GeoTIFF";
  static const TIFFFieldInfo geo_tags[] = {{42113, -1, -1, TIFF_ASCII, FIELD_CUSTOM, 1, 0, name},
                                           {33550, -1, -1, TIFF_DOUBLE, FIELD_CUSTOM, 1, 1, name}};
  TIFFMergeFieldInfo(tiff, geo_tags, 2);
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, layout.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, layout.height);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bits);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, layout.format);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, layout.channels);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, layout.photometric);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, layout.compression);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, layout.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, layout.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, layout.is_tiled ? 16 : 5);
  if (layout.is_tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
  if (layout.no_data != nullptr) TIFFSetField(tiff, 42113, layout.no_data);
  const double scale[] = {10, 10, 0};
  if (layout.is_georeferenced) TIFFSetField(tiff, 33550, 3, scale);
}

/// `stored` go row by row, with each pixel's channels together. Pages for which there are too few repeat the
/// first.
template <class T>
std::string tiff_bytes(const TiffLayout& layout, const std::vector<T>& stored) {
  const Scratch scratch;
  TIFF* tiff = TIFFOpen((scratch / "map.tif").c_str(), layout.mode);
  const std::uint32_t across = layout.is_tiled ? 16 : layout.width;
  const std::uint32_t down = layout.is_tiled ? 16 : 5;
  const int together = layout.is_planar ? 1 : layout.channels;
  const auto write_block = [&](std::uint32_t index, int plane, std::uint32_t left, std::uint32_t top,
                               std::size_t first) {
    std::vector<T> block;
    for (std::size_t y = top; y < top + down && (layout.is_tiled || y < layout.height); ++y) {
      for (std::size_t i = 0; i < across * together; ++i) {
        const std::size_t at =
            first + (y * layout.width + left + i / together) * layout.channels + plane + i % together;
        block.push_back(at < stored.size() ? stored[at] : T{});
      }
    }
    (layout.is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, index, block.data(),
                                                                     block.size() * sizeof(T));
  };
  for (int page = 0; page < layout.pages; ++page) {
    set_tiff_tags(tiff, layout, 8 * sizeof(T));
    if (layout.more_tags) layout.more_tags(tiff, page);
    const std::size_t first = std::size_t{layout.width} * layout.height * layout.channels * page;
    std::uint32_t index = 0;
    for (int plane = 0; plane < layout.channels / together; ++plane) {
      for (std::uint32_t top = 0; top < layout.height; top += down) {
        for (std::uint32_t left = 0; left < layout.width; left += across)
          write_block(index++, plane, left, top, first < stored.size() ? first : 0);
      }
    }
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
  return scratch.read("map.tif");
}

}  // namespace stigmo::test
