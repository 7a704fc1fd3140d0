#include <fmt/format.h>
#include <png.h>

#include <cmath>
#include <stigmo/objects/detail/picture.hpp>

#include "io/map_formats.hpp"

namespace stigmo {
namespace detail {
namespace {

/// libpng's state. Its callbacks throw, which its manual allows in place of a longjmp.
struct PngReader {
  explicit PngReader(InputFile& file) {
    const auto fail = [](png_structp self, const char* cause) {
      static_cast<InputFile*>(png_get_error_ptr(self))->refuse(fmt::format("is a damaged PNG: {}", cause));
    };
    png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &file, fail, [](png_structp, const char*) {});
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc{};
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_read_fn(png, &file, [](png_structp self, png_bytep bytes, std::size_t count) {
      auto& source = *static_cast<InputFile*>(png_get_io_ptr(self));
      if (source.read(bytes, count) != count) source.refuse("is cut off: the PNG ends too early");
    });
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png;
  png_infop info;
};

using Rgba16 = std::array<std::uint16_t, 4>;

}  // namespace

void scan_png(InputFile& file, MapRows& rows) {
  const PngReader reader{file};
  png_structp png = reader.png;
  png_read_info(png, reader.info);
  const std::size_t width = png_get_image_width(png, reader.info);
  const std::size_t height = png_get_image_height(png, reader.info);
  // At best a pixel is one bit, deflated a thousandfold.
  rows.begin(static_cast<std::int64_t>(width), static_cast<std::int64_t>(height), 1e-4);

  png_set_expand_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
  png_set_swap(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, reader.info);

  const std::size_t held_rows = passes > 1 ? height : 1;
  require_host_memory(static_cast<double>(held_rows * width * sizeof(Rgba16)),
                      "the map " + file.path().string());
  std::vector<Rgba16> pixels(held_rows * width);
  for (int pass = 1; pass <= passes; ++pass) {
    for (std::size_t y = 0; y < height; ++y) {
      Rgba16* row = &pixels[y % held_rows * width];
      png_read_row(png, reinterpret_cast<png_bytep>(row), nullptr);
      if (pass < passes) continue;
      for (const auto& [red, green, blue, alpha] : std::span{row, width})
        rows.add_pixel(brightness_of(red, green, blue, 65535), alpha / 65535.0);
    }
  }
  png_read_end(png, nullptr);
}

void write_picture(const std::filesystem::path& path, const Picture& picture) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.width),
                  .height = static_cast<png_uint_32>(picture.height),
                  .format = PNG_FORMAT_RGB_COLORMAP,
                  .colormap_entries = 256};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.cells.data(), 0,
                                picture_colors().data()) == 0) {
    throw Error{fmt::format("cannot write {}: {}", path.string(), image.message)};
  }
  replace_file(path, {bytes.data(), size});
}

}  // namespace detail

void write_png(const std::filesystem::path& path, const Raster<float>& values, const Walls& walls) {
  detail::check_raster(values);
  if (!walls.cells.empty() && (walls.width != values.width || walls.cells.size() != values.cells.size())) {
    throw InputError{fmt::format("the walls are {} x {}, but the values are {} x {}", walls.width,
                                 walls.height, values.width, values.height)};
  }
  using namespace detail;
  const MapSize size{values.width, values.height, values.depth};
  const PixelGrid grid = Viewport{}.grid(size, longest_picture_side);
  const auto read = [&](Cell cell) {
    const float value = values(cell.x, cell.y);
    const bool is_wall = (!walls.cells.empty() && walls(cell.x, cell.y) != 0) || !std::isfinite(value);
    return is_wall ? PixelSum{.walls = 1} : PixelSum{.total = value, .open = 1};
  };
  Raster<float> pixels{grid.columns(), grid.rows()};
  for (int32 y = 0; y < pixels.height; ++y) {
    for (int32 x = 0; x < pixels.width; ++x)
      pixels.cells.push_back(
          grid.value_of(grid.sum_of({x, y}, {size.height, size.depth}, {0, rows_of(size)}, read)));
  }
  write_picture(path, picture_of(pixels));
}

}  // namespace stigmo
