#include <fmt/format.h>

#include <cmath>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/engine/error.hpp>

#include "io/map_formats.hpp"
#include "io/matrix_market.hpp"
#include "io/other_formats.hpp"

namespace stigmo {
namespace detail {
namespace {

void refuse_by_extension(const InputFile& file) {
  std::filesystem::path name = lower_case(file.path().filename().string());
  if (name.extension() == ".gz") name = name.stem();
  if (name.extension() == ".png") file.refuse("is not a PNG picture, or is cut off");
  if (name.extension() == ".npy") file.refuse("is not a NumPy array, or is cut off");
  if (name.extension() == ".edgelist") file.refuse("is an edge list, which describes a graph and not a map");
}

void scan_text(InputFile& file, MapRows& rows) {
  refuse_other_binary_formats(file, Wanted::map);
  refuse_by_extension(file);
  TextLines lines{file};
  if (is_matrix_market(lines)) return scan_matrix_market(lines, rows);
  if (is_moving_ai_map(lines)) return scan_moving_ai_map(lines, rows);
  if (is_esri_grid(lines)) return scan_esri_grid(lines, rows);
  if (is_grass_grid(lines)) return scan_grass_grid(lines, rows);
  if (is_surfer_grid(lines)) return scan_surfer_grid(lines, rows);
  refuse_other_text_formats(lines, Wanted::map);
  // A byte-order mark has hidden the start of this picture.
  if (lines.ahead().size() > 2 && is_netpbm(lines.ahead()[0].text + '\n' + lines.ahead()[1].text))
    file.refuse("is a Netpbm picture, which must be plain ASCII that starts with its P");
  scan_table(lines, rows);
}

template <class T>
Raster<T> gather_map(const std::filesystem::path& path, MapUse use, MapSize expected) {
  std::vector<T> cells;
  const std::string what = "the map " + path.string();
  const MapSize whole = scan_map(path, use, expected, [&](MapSize size, std::span<const float> row) {
    if (cells.size() + row.size() > cells.capacity()) {
      const std::size_t capacity =
          size.height > 0 ? row.size() * rows_of(size) : 2 * cells.size() + row.size();
      require_host_memory(static_cast<double>(capacity * sizeof(T)), what);
      cells.reserve(capacity);
    }
    cells.insert(cells.end(), row.begin(), row.end());
  });
  return {whole.width, whole.height, std::move(cells), whole.depth};
}

}  // namespace

void MapRows::begin(std::int64_t width, std::int64_t height, double bytes_a_cell, std::int64_t depth) {
  if (width < 1 || height < 1) file_.refuse(fmt::format("has no cells: its size is {} x {}", width, height));
  check_depth(depth);
  check_size(width, height);
  if (height * depth > longest_map_side)
    file_.refuse(
        fmt::format("has {} rows in all its layers; the limit is {}", height * depth, longest_map_side));
  if (static_cast<double>(width * height * depth) * bytes_a_cell > file_.max_bytes()) {
    file_.refuse(
        fmt::format("is cut off: it is too short for the {} x {} cells of its header", width, height));
  }
  size_ = {static_cast<std::int32_t>(width), static_cast<std::int32_t>(height), expected_.depth};
}

void MapRows::begin(std::int64_t width) {
  if (width < 1) file_.refuse("holds no row of numbers, only labels");
  check_depth(1);
  if (width > longest_map_side) check_size(width, 1);
  size_.depth = expected_.depth;
  size_.width = static_cast<std::int32_t>(width);
}

void MapRows::add(double value, std::int64_t line) {
  const auto place = [&] {
    const bool has_layers = size_.depth > 1;
    return fmt::format("{}the cell at x = {}, y = {}{}", line > 0 ? fmt::format("line {}: ", line) : "",
                       row_.size(), has_layers ? rows_ % size_.height : rows_,
                       has_layers ? fmt::format(", z = {}", rows_ / size_.height) : "");
  };
  if (rows_ == rows_of(size_) && rows_ > 0) {
    file_.refuse(fmt::format("{} lies beyond the {} x {} cells of the header", place(), size_.width, rows_));
  }
  if (!std::isfinite(static_cast<float>(value))) {
    file_.refuse(fmt::format("{} is {}; values must be finite and within ±3.4e38", place(), value));
  }
  row_.push_back(as_walls() ? static_cast<float>(value != 0) : static_cast<float>(value));
  if (std::ssize(row_) < size_.width) return;
  if (++rows_ > longest_map_side) check_size(size_.width, rows_);
  // A table of the wrong size is read to its end, to report its size, but its rows would overrun the
  // callback's buffer.
  const bool fits = (expected_.width == 0 || expected_.width == size_.width) &&
                    (expected_.height == 0 || rows_ <= rows_of(expected_));
  if (fits) visit_(size_, row_);
  row_.clear();
}

void MapRows::add_gis_cell(double value, std::int64_t line) {
  is_gis_ = true;
  has_no_data_ |= std::isnan(value);
  add(std::isnan(value) ? as_walls() : as_walls() && std::isfinite(value) ? 0 : value, line);
}

void MapRows::add_pixel(double brightness, double opacity) {
  add(as_walls() ? (1 - brightness) * opacity > 0.5 : brightness * opacity);
}

MapSize MapRows::finish() {
  if (rows_ < rows_of(size_)) {
    file_.refuse(fmt::format("is cut off: it holds {} of the {} x {}{} cells of its header",
                             std::int64_t{rows_} * size_.width + std::ssize(row_), size_.width, size_.height,
                             size_.depth > 1 ? fmt::format(" x {}", size_.depth) : ""));
  }
  const std::int32_t height = rows_ / std::max(size_.depth, 1);
  check_size(size_.width, height);
  if (as_walls() && is_gis_ && !has_no_data_)
    log(LogLevel::warning,
        file_.path().string() + " gives no walls: in a GIS raster they are the NODATA cells");
  return {size_.width, height, size_.depth};
}

void MapRows::check_depth(std::int64_t depth) const {
  if (!wants_volume() || depth == expected_.depth) return;
  file_.refuse(fmt::format(
      "the map has {} layer{}, but the world has a depth of {}; a volume takes a TIFF stack, or a .npy "
      "array of the shape (depth, height, width)",
      depth, depth == 1 ? "" : "s", expected_.depth));
}

void MapRows::check_size(std::int64_t width, std::int64_t height) const {
  if (width > longest_map_side || height > longest_map_side) {
    file_.refuse(
        fmt::format("has a side of {} cells; the limit is {}", std::max(width, height), longest_map_side));
  }
  const std::int64_t world_width = expected_.width > 0 ? expected_.width : width;
  const std::int64_t world_height = expected_.height > 0 ? expected_.height : height;
  if (width == world_width && height == world_height) return;
  file_.refuse(fmt::format("the map is {} x {} (width x height), but the world is {} x {}{}", width, height,
                           world_width, world_height,
                           width == world_height && height == world_width ? "; are the sides swapped?" : ""));
}

// Programs round the largest float, a favorite for NODATA, to different lengths in header and body.
bool is_no_data(double value, double no_data) {
  return std::isnan(value) || value == no_data || static_cast<float>(value) == static_cast<float>(no_data) ||
         (std::abs(no_data) > 1e38 && std::abs(value / no_data - 1) < 1e-5);
}

MapSize scan_map(const std::filesystem::path& path, MapUse use, MapSize expected, const RowVisitor& visit) {
  InputFile file{path};
  MapRows rows{file, use, expected, visit};
  if (file.opening().starts_with("\x89PNG")) {
    scan_png(file, rows);
  } else if (file.opening().starts_with("\x93NUMPY")) {
    scan_npy(file, rows);
  } else if (is_tiff(file.opening())) {
    scan_tiff(file, rows);
  } else if (is_netpbm(file.opening())) {
    scan_netpbm(file, rows);
  } else {
    scan_text(file, rows);
  }
  return rows.finish();
}

}  // namespace detail

Raster<float> read_map(const std::filesystem::path& path, MapSize expected) {
  return detail::gather_map<float>(path, detail::MapUse::values, expected);
}

Walls read_walls(const std::filesystem::path& path, MapSize expected) {
  return detail::gather_map<std::uint8_t>(path, detail::MapUse::walls, expected);
}

}  // namespace stigmo
