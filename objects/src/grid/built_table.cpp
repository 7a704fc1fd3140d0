#include <fmt/core.h>

#include <stigmo/engine/detail/log.hpp>
#include <stigmo/kernels/detail/field_kernels.hpp>

#include "grid/topology.hpp"

namespace stigmo::detail {
namespace {

template <class T>
uint64 bytes_of(const std::vector<T>& values) {
  return values.size() * sizeof(T);
}

template <class T>
void write_all(Device& device, const Block& block, const std::vector<T>& values) {
  device.write(block.as<T>(), values.data(), static_cast<int64>(values.size()));
}

}  // namespace

BuiltTable::BuiltTable(Executor& executor, const Topology& topology)
    : Resource{executor, fmt::format("a neighbor table of {} × {} cells", topology.lattice.width,
                                     topology.lattice.height)},
      largest_degree_{topology.largest_degree},
      passages_{
          executor,
          topology.starts.empty() ? static_cast<uint64>(topology.lattice.pitch * topology.lattice.height) : 0,
          name()},
      starts_{executor, bytes_of(topology.starts), name()},
      targets_{executor, bytes_of(topology.targets), name()} {}

std::shared_ptr<BuiltTable> BuiltTable::build(Executor& executor, const std::shared_ptr<Topology>& topology) {
  auto table = std::make_shared<BuiltTable>(executor, *topology);
  const Block bits{executor, bytes_of(topology->wall_bits), table->name()};
  executor.submit({{writes(table)}, bytes_of(topology->wall_bits)}, [table, topology, bits](Device& device) {
    write_all(device, table->starts_, topology->starts);
    write_all(device, table->targets_, topology->targets);
    write_all(device, bits, topology->wall_bits);
    if (!table->passages()) return;
    const Lattice& lattice = topology->lattice;
    device.launch(find_passages_kernel, {lattice.pitch, lattice.height}, {lattice, bits.as<uint32>()},
                  table->passages_.as<uint8>());
  });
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
