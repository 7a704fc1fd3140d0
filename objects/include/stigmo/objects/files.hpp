// Reading maps and graphs, and writing arrays and pictures. docs/maps.md lists the formats and their limits.
#pragma once

#include <filesystem>
#include <stigmo/objects/neighbor_table.hpp>
#include <stigmo/objects/raster.hpp>
#include <string>
#include <variant>
#include <vector>

namespace stigmo {

/// The size that a map must have; 0 leaves a side free. The size also decides whether a table's first row or
/// column holds labels, where the file is ambiguous.
struct MapSize {
  int32 width = 0;
  int32 height = 0;
  int32 depth = 0;  ///< other than 0 for a volume, from an array of three dimensions or a TIFF stack
};

/// Reads a table of text, an array, a GIS raster, a picture or a MovingAI map, gzipped or not.
/// Throws InputError, naming the file, the place and the cause, or OutOfMemory.
Raster<float> read_map(const std::filesystem::path& path, MapSize expected = {});

/// Reads the same formats as walls (1) and open cells (0). Walls are a picture's dark pixels, a GIS raster's
/// NODATA cells, and the non-zero cells of any other map.
Walls read_walls(const std::filesystem::path& path, MapSize expected = {});

/// An undirected graph whose nodes are numbered from 0 in the order of their IDs or names.
struct Graph {
  std::vector<int64> ids;          ///< each node's ID, ascending; empty if the nodes have names
  std::vector<std::string> names;  ///< each node's name; empty if the nodes have IDs
  std::vector<Link> links;         ///< each link once, lower node first, sorted
  std::vector<float> weights;      ///< each link's weight; empty if all are 1

  int64 node_count() const { return std::ssize(ids) + std::ssize(names); }
};

/// Settles what a graph's file leaves unclear.
struct GraphOptions {
  /// False drops the weights, true requires them, and text names the column or attribute that holds them.
  std::variant<std::monostate, bool, std::string> weights{};
  /// Takes every node of an edge list for a name, even one that is a number.
  bool named_nodes = false;
};

/// Reads an edge list or a Matrix Market file, gzipped or not. Throws InputError, as read_map does.
Graph read_graph(const std::filesystem::path& path, const GraphOptions& options = {});

/// A graph whose nodes have IDs and whose links have no weights.
struct EdgeList {
  std::vector<int64> ids;   ///< each node's ID, ascending
  std::vector<Link> links;  ///< each link once, lower node first, sorted
};

/// As read_graph, but refuses a file with names or weights, which the result cannot hold.
EdgeList read_edge_list(const std::filesystem::path& path);

/// Writes little-endian float32 in C order. Like every writer here it replaces `path` by rename, or throws
/// Error and leaves it as it was.
void write_npy(const std::filesystem::path& path, const Raster<float>& values);

/// Writes a picture of `values`, scaled to a size and a range of colors that show its structure. Of a
/// volume it shows the middle layer.
void write_png(const std::filesystem::path& path, const Raster<float>& values, const Walls& walls = {});

}  // namespace stigmo
