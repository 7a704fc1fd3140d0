#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <stigmo/kernels/detail/field_kernels.hpp>
#include <stigmo/scheduler/detail/directory.hpp>

#include "grid/topology.hpp"

namespace stigmo {
namespace detail {

void check_grid_size(int64 width, int64 height) {
  if (width < 1 || height < 1 || width > most_side || height > most_side || width * height > most_cells) {
    throw InputError{fmt::format(
        "a grid cannot be {} × {} cells: each side is from 1 to 2^30 ({}), and there are at most 2^38 cells",
        width, height, most_side)};
  }
}

namespace {

std::shared_ptr<Topology> start_topology(int64 width, int64 height, Edges edges, int32 neighbors) {
  check_grid_size(width, height);
  auto topology = std::make_shared<Topology>();
  const auto columns = static_cast<int32>(width);
  topology->lattice = {columns, static_cast<int32>(height), row_pitch(columns), edges, neighbors, nullptr};
  if (neighbors == 6 && topology->lattice.wraps_y() && height % 2 != 0) {
    throw InputError{fmt::format(
        "hexagons whose top and bottom join need an even height, not {}: change it, or close those edges",
        height)};
  }
  return topology;
}

std::shared_ptr<Topology> start_topology(const Walls& walls, Edges edges, int32 neighbors) {
  auto topology = start_topology(walls.width, walls.height, edges, neighbors);
  const std::size_t cells = walls.cells.size();
  if (cells != static_cast<std::size_t>(int64{walls.width} * walls.height)) {
    throw InputError{
        fmt::format("walls of {} × {} cells were given {} values", walls.width, walls.height, cells)};
  }
  topology->wall_bits.resize((cells + 31) / 32);
  for (std::size_t i = 0; i < cells; ++i)
    topology->wall_bits[i / 32] |= uint32{walls.cells[i] != 0} << i % 32;
  return topology;
}

int32 largest_hexagon_degree(const Topology& topology) {
  const WallBits walls{topology.lattice, topology.wall_bits.empty() ? nullptr : topology.wall_bits.data()};
  int32 largest = 0;
  for (int32 y = 0; y < topology.lattice.height && largest < 6; ++y) {
    for (int32 x = 0; x < topology.lattice.width && largest < 6; ++x) {
      if (walls.is_open({x, y})) largest = max(largest, std::popcount(walls.passages({x, y})));
    }
  }
  return largest;
}

std::shared_ptr<Topology> finish_topology(std::shared_ptr<Topology> topology) {
  const Lattice& lattice = topology->lattice;
  if (lattice.neighbors == 6) topology->largest_degree = largest_hexagon_degree(*topology);
  for (std::size_t i = 1; i < topology->starts.size(); ++i) {
    const auto degree = static_cast<int32>(topology->starts[i] - topology->starts[i - 1]);
    topology->largest_degree = max(topology->largest_degree, degree);
  }
  const auto hash = [](const auto& values) {
    const XXH128_hash_t both = XXH3_128bits(values.data(), values.size() * sizeof values[0]);
    return fmt::format("{:016x}{:016x}", both.high64, both.low64);
  };
  topology->key = fmt::format("{} {} {} {} {} {} {}", lattice.width, lattice.height,
                              static_cast<int>(lattice.edges), lattice.neighbors, hash(topology->wall_bits),
                              hash(topology->starts), hash(topology->targets));
  return topology;
}

void check_node(int64 node, int64 node_count) {
  if (node >= 0 && node < node_count) return;
  throw InputError{fmt::format("a link leads to node {}, but the nodes are 0 to {}", node, node_count - 1)};
}

const Topology& required(const std::shared_ptr<Topology>& topology) {
  if (!topology) throw InputError{"this neighbor table is empty"};
  return *topology;
}

std::string shelf_name(const std::string& name) { return "neighbor table " + name; }

}  // namespace
}  // namespace detail

using detail::finish_topology;
using detail::start_topology;

NeighborTable NeighborTable::walled(const Walls& walls, Edges edges) {
  return NeighborTable{finish_topology(start_topology(walls, edges, 8))};
}

NeighborTable NeighborTable::hexagonal(int64 width, int64 height, Edges edges) {
  return NeighborTable{finish_topology(start_topology(width, height, edges, 6))};
}

NeighborTable NeighborTable::walled_hexagonal(const Walls& walls, Edges edges) {
  return NeighborTable{finish_topology(start_topology(walls, edges, 6))};
}

NeighborTable NeighborTable::graph(int64 node_count, Items<Link> links) {
  auto topology = start_topology(node_count, 1, Edges::box, 0);
  std::vector<std::pair<int32, int32>> arcs;
  for (const auto [from, to] : links) {
    detail::check_node(from, node_count);
    detail::check_node(to, node_count);
    if (from != to) arcs.insert(arcs.end(), {{from, to}, {to, from}});
  }
  std::sort(arcs.begin(), arcs.end());
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());

  topology->starts.resize(node_count + 1);
  for (const auto& [from, to] : arcs) {
    ++topology->starts[from + 1];
    topology->targets.push_back(to);
  }
  std::partial_sum(topology->starts.begin(), topology->starts.end(), topology->starts.begin());
  return NeighborTable{finish_topology(std::move(topology))};
}

NeighborTable NeighborTable::adjacency(const std::vector<std::vector<int32>>& neighbors) {
  auto topology = start_topology(std::ssize(neighbors), 1, Edges::box, 0);
  topology->starts.push_back(0);
  for (const auto& list : neighbors) {
    for (const int32 node : list) detail::check_node(node, std::ssize(neighbors));
    topology->targets.insert(topology->targets.end(), list.begin(), list.end());
    topology->starts.push_back(std::ssize(topology->targets));
  }
  return NeighborTable{finish_topology(std::move(topology))};
}

void NeighborTable::add_to(Registry& registry, const std::string& name) const {
  const std::string& key = detail::required(topology_).key;
  const auto kept = directory_of(registry).add_named(detail::shelf_name(name), topology_);
  if (static_cast<const detail::Topology*>(kept.get())->key != key) {
    throw InputError{fmt::format("the registry already has a different neighbor table named \"{}\"", name)};
  }
}

std::optional<NeighborTable> NeighborTable::find(const Registry& registry, const std::string& name) {
  auto kept = directory_of(registry).find_named(detail::shelf_name(name));
  if (!kept) return std::nullopt;
  return NeighborTable{std::static_pointer_cast<detail::Topology>(std::move(kept))};
}

int32 NeighborTable::width() const { return detail::required(topology_).lattice.width; }
int32 NeighborTable::height() const { return detail::required(topology_).lattice.height; }

bool NeighborTable::operator==(const NeighborTable& other) const {
  return topology_ && other.topology_ ? topology_->key == other.topology_->key : topology_ == other.topology_;
}

}  // namespace stigmo
