#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stigmo/kernels/detail/field/field_kernels.hpp>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/field.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <stigmo/scheduler/detail/directory.hpp>

#include "field/topology.hpp"

namespace stigmo {
namespace detail {

void check_grid_size(int64 width, int64 height) {
  if (width < 1 || height < 1 || width > max_side || height > max_side || width * height > max_cells) {
    throw InputError{fmt::format(
        "a grid cannot be {} × {} cells: each side is from 1 to 2^30 ({}), and there are at most 2^38 cells",
        width, height, max_side)};
  }
}

Layers checked_layers(int64 width, int64 height, int64 depth) {
  check_grid_size(width, height);
  if (depth == 0) return {};
  if (depth < 0 || depth > max_side / height || depth > max_cells / (width * height) ||
      width * height > max_layer_cells) {
    throw InputError{fmt::format(
        "a volume cannot be {} cells: its depth is at least 1, its height times its depth at most 2^30, "
        "and it has at most 2^32 cells in a layer and 2^38 in all",
        size_text(width, height, depth))};
  }
  return {static_cast<int32>(height), static_cast<int32>(depth)};
}

namespace {

std::shared_ptr<Topology> start_topology(int64 width, int64 height, Edges edges, int32 neighbors,
                                         int64 depth = 0) {
  if (depth != 0 && neighbors != 8) throw InputError{"a volume has cubic cells, not hexagons"};
  const Layers layers = checked_layers(width, height, depth);
  auto topology = std::make_shared<Topology>();
  const auto columns = static_cast<int32>(width);
  topology->layers = layers;
  topology->lattice = {
      columns, static_cast<int32>(height) * max(layers.depth, 1), row_pitch(columns), edges, neighbors,
      nullptr};
  if (neighbors == 6 && topology->lattice.wraps_y() && height % 2 != 0) {
    throw InputError{fmt::format(
        "hexagons whose top and bottom join need an even height, not {}: change it, or close those edges",
        height)};
  }
  return topology;
}

std::shared_ptr<const StoredMap> stored_walls(const Walls& walls) {
  checked_layers(walls.width, walls.height, walls.depth);
  if (std::ssize(walls.cells) != int64{walls.width} * walls.height * max(walls.depth, 1)) {
    throw InputError{fmt::format("walls of {} cells were given {} values",
                                 size_text(walls.width, walls.height, walls.depth), walls.cells.size())};
  }
  return std::make_shared<StoredMap>(walls);
}

int32 largest_hexagon_degree(const Topology& topology) {
  const int32 height = topology.lattice.height;
  const int32 rows_at_once = max((1 << 25) / topology.lattice.width, 1);
  int32 largest = 0;
  for (int32 first = 0; first < height && largest < 6; first += rows_at_once) {
    const Rows rows{first, min(rows_at_once, height - first)};
    const auto [band, lattice] = walls_near(topology, rows);
    const WallBits walls{lattice, band.words.empty() ? nullptr : band.words.data()};
    for (int32 y = rows.first; y < rows.end() && largest < 6; ++y) {
      for (int32 x = 0; x < lattice.width && largest < 6; ++x) {
        if (walls.is_open({x, y})) largest = max(largest, std::popcount(walls.passages({x, y})));
      }
    }
  }
  return largest;
}

std::shared_ptr<Topology> finish_topology(std::shared_ptr<Topology> topology) {
  const Lattice& lattice = topology->lattice;
  if (lattice.neighbors == 6)
    topology->largest_degree = static_cast<float>(largest_hexagon_degree(*topology));
  const std::vector<float>& weights = topology->weights;
  for (std::size_t i = 1; i < topology->starts.size(); ++i) {
    const int64 first = topology->starts[i - 1];
    const int64 end = topology->starts[i];
    const double degree = weights.empty()
                              ? static_cast<double>(end - first)
                              : std::accumulate(weights.begin() + first, weights.begin() + end, 0.0);
    topology->largest_degree = max(topology->largest_degree, static_cast<float>(degree));
  }
  const auto hash = [](const auto& values) {
    RunningChecksum sum;
    sum.add(std::as_bytes(std::span{values}));
    return sum.wide_value();
  };
  topology->key = fmt::format("{} {} {} {} {} {} {} {} {}", lattice.width, lattice.height,
                              topology->layers.depth, static_cast<int>(lattice.edges), lattice.neighbors,
                              topology->walls ? topology->walls->wide_checksum() : "", hash(topology->starts),
                              hash(topology->targets), hash(weights));
  return topology;
}

void check_node(int64 node, int64 node_count) {
  if (node >= 0 && node < node_count) return;
  throw InputError{fmt::format("a link leads to node {}, but the nodes are 0 to {}", node, node_count - 1)};
}

/// Makes each weight a share of the largest, so that no product with a value can overflow.
void normalize_weights(std::vector<float>& weights) {
  const float largest = weights.empty() ? 0 : std::ranges::max(weights);
  for (float& weight : weights) weight = weight == 0 ? 0 : weight / largest;
  if (std::ranges::count(weights, 1.0F) == std::ssize(weights)) weights = {};
}

const Topology& required(const std::shared_ptr<Topology>& topology) {
  if (!topology) throw InputError{"this neighbor table is empty"};
  return *topology;
}

std::string directory_name(const std::string& name) { return "neighbor table " + name; }

}  // namespace

NeighborTable table_with_walls(std::shared_ptr<const StoredMap> walls, Edges edges, bool is_hexagonal) {
  auto topology = start_topology(walls->size().width, walls->size().height, edges, is_hexagonal ? 6 : 8,
                                 walls->size().depth);
  topology->walls = std::move(walls);
  return table_of(finish_topology(std::move(topology)));
}

NeighborTable table_of(std::shared_ptr<Topology> topology) { return NeighborTable{std::move(topology)}; }

MapBand walls_in(const NeighborTable& table, Rows rows) {
  return table && topology_of(table)->walls ? topology_of(table)->walls->copy(rows) : MapBand{};
}

std::pair<MapBand, Lattice> walls_near(const Topology& topology, Rows rows) {
  Lattice lattice = topology.lattice;
  if (!topology.walls) return {{}, lattice};
  const FieldShape shape{lattice.width, lattice.height, lattice.edges, lattice.neighbors, topology.layers};
  const Rows near = strips_of(shape, {}).widened(rows, 1);
  lattice.first_row = near.first;
  lattice.absent_rows = lattice.height - near.count;
  return {topology.walls->copy(near), lattice};
}

}  // namespace detail

using detail::finish_topology;
using detail::start_topology;

NeighborTable NeighborTable::walled(const Walls& walls, Edges edges) {
  return detail::table_with_walls(detail::stored_walls(walls), edges, false);
}

NeighborTable NeighborTable::hexagonal(int64 width, int64 height, Edges edges) {
  return NeighborTable{finish_topology(start_topology(width, height, edges, 6))};
}

NeighborTable NeighborTable::walled_hexagonal(const Walls& walls, Edges edges) {
  return detail::table_with_walls(detail::stored_walls(walls), edges, true);
}

NeighborTable NeighborTable::graph(int64 node_count, Items<Link> links) {
  return weighted_graph(node_count, links, {});
}

NeighborTable NeighborTable::weighted_graph(int64 node_count, Items<Link> links, Items<float> weights) {
  auto topology = start_topology(node_count, 1, Edges::box, 0);
  if (!weights.empty() && weights.size() != links.size())
    throw InputError{fmt::format("{} links were given {} weights", links.size(), weights.size())};
  std::vector<std::tuple<int32, int32, float>> arcs;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const auto [from, to] = links[i];
    detail::check_node(from, node_count);
    detail::check_node(to, node_count);
    const float weight = weights.empty() ? 1 : weights[i];
    if (!std::isfinite(weight) || weight < 0)
      throw InputError{fmt::format("weight {} is {}, but must be finite and not negative", i, weight)};
    if (from != to) arcs.insert(arcs.end(), {{from, to, weight}, {to, from, weight}});
  }
  std::sort(arcs.begin(), arcs.end());
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());

  topology->starts.resize(node_count + 1);
  for (const auto& [from, to, weight] : arcs) {
    if (++topology->starts[from + 1] > 1 && topology->targets.back() == to) {
      throw InputError{fmt::format("the link between nodes {} and {} has two weights, {} and {}", from, to,
                                   topology->weights.back(), weight)};
    }
    topology->targets.push_back(to);
    if (!weights.empty()) topology->weights.push_back(weight);
  }
  detail::normalize_weights(topology->weights);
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
  const auto kept = directory_of(registry).add_named(detail::directory_name(name), topology_);
  if (static_cast<const detail::Topology*>(kept.get())->key != key) {
    throw InputError{fmt::format("the registry already has a different neighbor table named \"{}\"", name)};
  }
}

std::optional<NeighborTable> NeighborTable::find(const Registry& registry, const std::string& name) {
  auto kept = directory_of(registry).find_named(detail::directory_name(name));
  if (!kept) return std::nullopt;
  return NeighborTable{std::static_pointer_cast<detail::Topology>(std::move(kept))};
}

int32 NeighborTable::width() const { return detail::required(topology_).lattice.width; }
int32 NeighborTable::height() const { return detail::required(topology_).lattice.height / max(depth(), 1); }
int32 NeighborTable::depth() const { return detail::required(topology_).layers.depth; }

bool NeighborTable::operator==(const NeighborTable& other) const {
  return topology_ && other.topology_ ? topology_->key == other.topology_->key : topology_ == other.topology_;
}

}  // namespace stigmo
