#pragma once

#include <stigmo/kernels/detail/field/field_view.hpp>
#include <stigmo/kernels/detail/field/layers.hpp>
#include <stigmo/objects/detail/stored_map.hpp>

namespace stigmo::detail {

inline constexpr int64 max_side = 1 << 30;
inline constexpr int64 max_cells = int64{1} << 38;
/// The kernel of volumes numbers the cells of a layer in 32 bits.
inline constexpr int64 max_layer_cells = int64{1} << 32;

/// Throws InputError unless a grid can have this size.
void check_grid_size(int64 width, int64 height);
/// The same for a volume, or for a plane if the depth is 0.
Layers checked_layers(int64 width, int64 height, int64 depth);

class BuiltTable;

/// The contents of a NeighborTable, on the host.
struct Topology {
  Lattice lattice{};  ///< with 8 neighbors for squares, whichever of them a grid uses
  Layers layers{};
  float largest_degree = 0;                ///< with weights, a node's degree is the sum of its links' weights
  std::shared_ptr<const StoredMap> walls;  ///< or null
  std::vector<int64> starts;
  std::vector<int32> targets;
  std::vector<float> weights;  ///< of each target, as a share of the largest; empty if all are equal
  std::string key;             ///< a 128-bit hash of all the above

  std::mutex mutex;
  std::vector<std::shared_ptr<BuiltTable>> built;  ///< kept for later grids while the NeighborTable lives
};

/// The walls in these rows. The result is empty if the table has no walls.
MapBand walls_in(const NeighborTable& table, Rows rows);
/// The walls that decide the passages of these rows, and the lattice for WallBits on them.
std::pair<MapBand, Lattice> walls_near(const Topology& topology, Rows rows);

/// A neighbor table on one engine.
class BuiltTable final : public Resource {
 public:
  /// The engine's copy of the table, built now unless the engine has an equal one. Null for no table.
  static std::shared_ptr<BuiltTable> on(Executor& executor, const NeighborTable& table);

  /// Like `on`, but for a strip's rows only, and called inside a task.
  static std::shared_ptr<BuiltTable> for_rows(Executor& executor, Device& device, const NeighborTable& table,
                                              Rows rows);

  BuiltTable(Executor& executor, const Topology& topology, Rows rows);

  float largest_degree() const { return largest_degree_; }
  const uint8* passages() const { return passages_.as<uint8>(); }
  /// For tasks; see DiffusionPass.
  bool has_walls_everywhere() const { return has_walls_everywhere_; }
  Links links() const { return {starts_.as<int64>(), targets_.as<int32>()}; }
  /// Null unless the links have weights.
  const float* weights() const { return weights_.as<float>(); }

 private:
  static std::shared_ptr<BuiltTable> build(Executor& executor, const std::shared_ptr<Topology>& topology);
  /// Waits for the device.
  void fill(Device& device, const Topology& topology);

  Rows rows_;
  float largest_degree_;
  bool has_walls_everywhere_ = false;
  Allocation passages_;
  Allocation starts_;
  Allocation targets_;
  Allocation weights_;
};

}  // namespace stigmo::detail
