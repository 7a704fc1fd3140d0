#pragma once

#include <stigmo/engine/items.hpp>
#include <stigmo/kernels/geometry.hpp>
#include <stigmo/objects/raster.hpp>
#include <stigmo/scheduler/registry.hpp>

namespace stigmo {

class NeighborTable;

namespace detail {
struct Topology;
NeighborTable table_of(std::shared_ptr<Topology> topology);
}  // namespace detail

/// Joins two nodes of a graph, in both directions.
struct Link {
  int32 from = 0;
  int32 to = 0;
};

/// Says which cells are neighbors where a plain square grid will not do. It is an immutable value, cheap to
/// copy and tied to no engine. Each engine builds its copy when a grid there first needs it, and shares that
/// among all grids whose tables are equal. The factories throw InputError.
class NeighborTable {
 public:
  /// No table: a plain square grid.
  NeighborTable() = default;

  /// A square grid or a volume with walls. One byte a cell.
  static NeighborTable walled(const Walls& walls, Edges edges = Edges::torus);

  /// Hexagons in rows, with odd rows half a cell to the right; neighbor k lies at 60·k degrees. Joining the
  /// top and the bottom takes an even height. One byte a cell.
  static NeighborTable hexagonal(int64 width, int64 height, Edges edges = Edges::torus);
  static NeighborTable walled_hexagonal(const Walls& walls, Edges edges = Edges::torus);

  /// A graph, as a grid of one row with node i in cell (i, 0). A repeated link counts once, a link from a
  /// node to itself is ignored, and a node's neighbors are in ascending order.
  static NeighborTable graph(int64 node_count, Items<Link> links);
  /// A graph with a conductance for each link, which is finite and not negative. Only the ratios of the
  /// weights matter, and if `weights` is empty they are all 1. A link that is given twice must have the same
  /// weight.
  static NeighborTable weighted_graph(int64 node_count, Items<Link> links, Items<float> weights);
  /// A graph with exactly these neighbors, in this order. Diffusion conserves the field's total only if the
  /// neighbors are mutual.
  static NeighborTable adjacency(const std::vector<std::vector<int32>>& neighbors);

  /// Keeps this table in `registry`, built on the engines that use it, until `free_all`. Throws InputError if
  /// the name stands for a different table.
  void add_to(Registry& registry, const std::string& name) const;
  static std::optional<NeighborTable> find(const Registry& registry, const std::string& name);

  explicit operator bool() const { return topology_ != nullptr; }
  int32 width() const;
  int32 height() const;
  /// 0 for a plane.
  int32 depth() const;
  bool operator==(const NeighborTable& other) const;

 private:
  explicit NeighborTable(std::shared_ptr<detail::Topology> topology) : topology_{std::move(topology)} {}
  friend NeighborTable detail::table_of(std::shared_ptr<detail::Topology> topology);
  friend const std::shared_ptr<detail::Topology>& topology_of(const NeighborTable& table) {
    return table.topology_;
  }

  std::shared_ptr<detail::Topology> topology_;
};

}  // namespace stigmo
