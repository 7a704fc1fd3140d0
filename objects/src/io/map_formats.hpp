// A reader for each map format, and the class that receives their cells.
#pragma once

#include <stigmo/engine/detail/host.hpp>
#include <stigmo/objects/detail/input_file.hpp>
#include <stigmo/objects/detail/map_scan.hpp>
#include <vector>

#include "io/text_cells.hpp"

namespace stigmo::detail {

/// Gathers cells into rows, and makes the checks that all formats share: sizes, limits and finite values.
class MapRows {
 public:
  MapRows(const InputFile& file, MapUse use, MapSize expected, const RowVisitor& visit)
      : file_{file}, use_{use}, expected_{expected}, visit_{visit} {}

  bool as_walls() const { return use_ == MapUse::walls; }
  bool wants_volume() const { return expected_.depth != 0; }
  MapSize expected() const { return expected_; }

  /// States the size from a header. Each cell takes at least `bytes_a_cell` of the file.
  void begin(std::int64_t width, std::int64_t height, double bytes_a_cell, std::int64_t depth = 1);
  /// States the width of a map that ends where its file does.
  void begin(std::int64_t width);
  /// Adds the next cell. `line` is where the file holds it, or 0 in a binary one.
  void add(double value, std::int64_t line = 0);
  /// Adds a cell of a GIS raster, in which NaN stands for NODATA. Those cells are the walls, and have the
  /// value 0.
  void add_gis_cell(double value, std::int64_t line = 0);
  /// Adds a pixel, which is a wall if it is dark. Both numbers are from 0 to 1. What is transparent is open,
  /// and 0.
  void add_pixel(double brightness, double opacity = 1);
  MapSize finish();

 private:
  void check_size(std::int64_t width, std::int64_t height) const;
  void check_depth(std::int64_t depth) const;

  const InputFile& file_;
  MapUse use_;
  MapSize expected_;
  const RowVisitor& visit_;
  MapSize size_;
  std::int32_t rows_ = 0;
  std::vector<float> row_;
  bool is_gis_ = false;
  bool has_no_data_ = false;
};

/// From 0 to 1, with Rec. 601's weights. They are whole numbers here so that grey is exact.
inline double brightness_of(double red, double green, double blue, double white) {
  return (299 * red + 587 * green + 114 * blue) / (1000 * white);
}

/// NaN is NODATA too, whatever the file declares.
bool is_no_data(double value, double no_data);

void scan_npy(InputFile& file, MapRows& rows);
void scan_png(InputFile& file, MapRows& rows);
void scan_table(TextLines& lines, MapRows& rows);
void scan_matrix_market(TextLines& lines, MapRows& rows);

bool is_tiff(std::string_view opening);
void scan_tiff(InputFile& file, MapRows& rows);

bool is_netpbm(std::string_view opening);
void scan_netpbm(InputFile& file, MapRows& rows);

bool is_grass_grid(const TextLines& lines);
void scan_grass_grid(TextLines& lines, MapRows& rows);

bool is_surfer_grid(const TextLines& lines);
void scan_surfer_grid(TextLines& lines, MapRows& rows);

bool is_esri_grid(const TextLines& lines);
void scan_esri_grid(TextLines& lines, MapRows& rows);

bool is_moving_ai_map(const TextLines& lines);
void scan_moving_ai_map(TextLines& lines, MapRows& rows);

}  // namespace stigmo::detail
