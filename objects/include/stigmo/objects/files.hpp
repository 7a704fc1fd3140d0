// Maps in, arrays and pictures out. docs/maps.md lists the formats and their limits.
#pragma once

#include <filesystem>
#include <stigmo/objects/neighbor_table.hpp>
#include <stigmo/objects/raster.hpp>
#include <vector>

namespace stigmo {

/// The size that a map must have; 0 leaves a side free. It also settles whether a table's first row or
/// column holds labels, where the file alone does not.
struct MapSize {
  int32 width = 0;
  int32 height = 0;
};

/// Reads a table of text, an ESRI ASCII grid, a .npy, a PNG or a MovingAI map, gzipped or not.
/// Throws InputError, naming the file, the place and the cause, or OutOfMemory.
Raster<float> read_map(const std::filesystem::path& path, MapSize expected = {});

/// Reads the same formats as walls (1) and open cells (0). Walls are a PNG's dark pixels, an ESRI grid's
/// NODATA cells, and the non-zero cells of any other map.
Walls read_walls(const std::filesystem::path& path, MapSize expected = {});

/// An undirected graph whose nodes are numbered from 0 in the order of the IDs in its file.
struct EdgeList {
  std::vector<int64> ids;   ///< each node's ID, ascending
  std::vector<Link> links;  ///< each link once, lower node first, sorted
};

EdgeList read_edge_list(const std::filesystem::path& path);

/// Writes little-endian float32 in C order. Like every writer here it replaces `path` by rename, or throws
/// Error and leaves it as it was.
void write_npy(const std::filesystem::path& path, const Raster<float>& values);

/// Writes a picture of `values`, scaled to a size and a range of colors that show its structure.
void write_png(const std::filesystem::path& path, const Raster<float>& values, const Walls& walls = {});

}  // namespace stigmo
