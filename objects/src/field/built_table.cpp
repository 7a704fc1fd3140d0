#include <fmt/format.h>

#include <algorithm>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/kernels/detail/field/field_kernels.hpp>

#include "field/topology.hpp"

namespace stigmo::detail {
namespace {

template <class T>
uint64 bytes_of(const std::vector<T>& values) {
  return values.size() * sizeof(T);
}

template <class T>
void write_all(Device& device, const Allocation& allocation, const std::vector<T>& values) {
  device.write(allocation.as<T>(), values.data(), static_cast<int64>(values.size()));
}

/// The share of squares of 96 cells a side that have both walls and open cells.
double share_with_shores(const MapBand& walls) {
  constexpr int64 side = 96;
  const int64 across = divide_up(walls.row_words, side / 32);
  std::vector<uint8> kinds(across * divide_up(walls.rows.count, side));
  for (int64 y = 0; y < walls.rows.count; ++y) {
    for (int64 x = 0; x < walls.row_words; ++x) {
      const uint32 word = walls.words[y * walls.row_words + x];
      kinds[y / side * across + x / (side / 32)] |= (word != 0 ? 1 : 0) | (word != ~0U ? 2 : 0);
    }
  }
  return static_cast<double>(std::ranges::count(kinds, 3)) / static_cast<double>(kinds.size());
}

}  // namespace

BuiltTable::BuiltTable(Executor& executor, const Topology& topology, Rows rows)
    : Resource{executor, fmt::format("a neighbor table of {} × {} cells", topology.lattice.width,
                                     topology.lattice.height)},
      rows_{rows},
      largest_degree_{topology.largest_degree},
      passages_{executor,
                topology.starts.empty() ? static_cast<uint64>(topology.lattice.pitch * rows.count) : 0,
                name()},
      starts_{executor, bytes_of(topology.starts), name()},
      targets_{executor, bytes_of(topology.targets), name()},
      weights_{executor, bytes_of(topology.weights), name()} {}

void BuiltTable::fill(Device& device, const Topology& topology) {
  const auto [walls, lattice] = walls_near(topology, rows_);
  has_walls_everywhere_ = !walls.words.empty() && share_with_shores(walls) > 0.8;
  const Allocation bits{executor(), bytes_of(walls.words), name()};
  write_all(device, starts_, topology.starts);
  write_all(device, targets_, topology.targets);
  write_all(device, weights_, topology.weights);
  write_all(device, bits, walls.words);
  if (passages()) {
    device.launch(find_passages_kernel, {lattice.pitch, rows_.count}, rows_,
                  {lattice, bits.as<uint32>(), topology.layers}, passages_.as<uint8>());
  }
  device.synchronize(Stream::compute);
}

std::shared_ptr<BuiltTable> BuiltTable::for_rows(Executor& executor, Device& device,
                                                 const NeighborTable& table, Rows rows) {
  if (!table) return nullptr;
  const Topology& topology = *topology_of(table);
  const std::string key =
      fmt::format("rows {}+{} of neighbor table {}", rows.first, rows.count, topology.key);
  return std::static_pointer_cast<BuiltTable>(executor.shared(key, [&] {
    auto built = std::make_shared<BuiltTable>(executor, topology, rows);
    built->fill(device, topology);
    return built;
  }));
}

std::shared_ptr<BuiltTable> BuiltTable::build(Executor& executor, const std::shared_ptr<Topology>& topology) {
  const Rows all{0, topology->lattice.height};
  if (topology->walls) topology->walls->hold(all);
  auto table = std::make_shared<BuiltTable>(executor, *topology, all);
  executor.submit({{writes(table)}, static_cast<uint64>(topology->lattice.pitch * all.count / 8)},
                  [table, topology](Device& device) { table->fill(device, *topology); });
  log(LogLevel::info, fmt::format("built {} on {}", table->name(), executor.info().name));
  return table;
}

std::shared_ptr<BuiltTable> BuiltTable::on(Executor& executor, const NeighborTable& table) {
  if (!table) return nullptr;
  const std::shared_ptr<Topology>& topology = topology_of(table);
  auto built = std::static_pointer_cast<BuiltTable>(
      executor.shared("neighbor table " + topology->key, [&] { return build(executor, topology); }));
  const std::lock_guard lock{topology->mutex};
  std::erase_if(topology->built,
                [&](const auto& kept) { return kept->is_freed() || &kept->executor() == &executor; });
  topology->built.push_back(built);
  return built;
}

}  // namespace stigmo::detail
