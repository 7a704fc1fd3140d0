#include "partition/migration.hpp"

namespace stigmo::detail {
namespace {

/// Packing and unpacking take each agent's place from one counter, so a CPU does each on one thread. Several
/// would only wait for each other's cache lines.
template <class Function>
Kernel<Function> serial_on_cpu(Kernel<Function> kernel) {
  kernel.program.plan_cpu = [](const void* /*arguments*/, int32 /*threads*/) { return int64{1}; };
  return kernel;
}

}  // namespace

void Migration::arrange(Device& device, Depths depths) {
  depths_ = depths;
  if (!full_flags_.outbox()) full_flags_.arrange_with_all(device, engine_rank_, sizeof(uint32));

  std::array<uint32, max_populations> counts{};
  const ZeroedAllocation counted{executor_, sizeof counts, "counting the agents near a seam"};
  counted.clear(device);
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    plan_.populations[index].agents->forget_sort();  // the stride may have been longer since the last sort
    pack(device, index, {counted.as<uint32>() + index});
  }
  device.read(counts.data(), counted.as<uint32>(), max_populations);
  buffer_capacity_.assign(plan_.populations.size(), 0);
  for (const auto& theirs : engine_rank_.all_gather(counts)) {
    for (std::size_t index = 0; index < buffer_capacity_.size(); ++index)
      buffer_capacity_[index] = max(buffer_capacity_[index], round_up(theirs[index] * int64{3} / 2 + 32, 32));
  }

  const int64 bytes = buffer_start(buffer_capacity_.size()) * int64{sizeof(uint32)};
  std::vector<Exchange::Route> routes;
  for (const int32 peer : plan_.domain.strips.neighbors(engine_rank_.index(), depths.halo))
    routes.push_back({peer, {0, bytes}, {std::ssize(routes) * bytes, bytes}});
  neighbors_ = std::ssize(routes);
  buffers_.arrange(device, engine_rank_, std::move(routes), bytes, bytes);
}

int64 Migration::buffer_start(std::size_t population) const {
  int64 words = 2 * max_populations;  // the counts, on a cache line of their own
  for (std::size_t index = 0; index < population; ++index)
    words += (plan_.populations[index].agents->columns().count + 1) * buffer_capacity_[index];
  return words;
}

MigrationBuffer Migration::buffer(std::size_t population, std::byte* box) const {
  auto* const words = reinterpret_cast<uint32*>(box);
  AgentColumns agents = plan_.populations[population].agents->columns();
  agents.words = words + buffer_start(population);
  agents.stride = static_cast<uint32>(buffer_capacity_[population]);
  return {words + population, agents, agents.words + agents.count * int64{agents.stride}};
}

void Migration::pack(Device& device, std::size_t population, const MigrationBuffer& buffer) const {
  const AgentStore& agents = *plan_.populations[population].agents;
  const Rows own = plan_.domain.own_rows();
  const int32 layer_rows = plan_.domain.strips.layer_rows;
  const Rows core{own.first / layer_rows + depths_.ghosts, own.count / layer_rows - 2 * depths_.ghosts};
  // In a volume an agent may also cross its layer from top to bottom.
  const SortedSlots interior = agents.surely_within(
      {core.first * layer_rows, max(core.count, 0) * layer_rows}, int64{depths_.stride + 1} * layer_rows - 1);
  // A GPU gets as many threads as evenly spread agents would need, and a quarter more.
  const int64 threads =
      !device.is_asynchronous()
          ? 1
          : agents.capacity() / slots_in_scan * (own.count - interior.rows) / max(own.count, 1) * 5 / 4 + 32;
  device.launch(pack_migrants_kernel, {threads}, threads, {agents.columns(), agents.counts()}, interior, core,
                buffer);
}

void Migration::send(Device& device, std::span<const int64> spare_slots) {
  if (plan_.populations.empty()) return;
  std::byte* const outbox = buffers_.begin_turn();
  auto* const is_full = reinterpret_cast<uint32*>(full_flags_.begin_turn());
  device.clear(outbox, max_populations * sizeof(uint32));
  for (std::size_t index = 0; index < plan_.populations.size(); ++index)
    pack(device, index, buffer(index, outbox));
  buffers_.send(device);

  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    const AgentStore& agents = *plan_.populations[index].agents;
    device.launch(check_capacity_kernel, {1}, buffer(index, outbox), agents.counts(),
                  agents.capacity() - max_arrivals(index) - spare_slots[index], index == 0, is_full);
  }
  full_flags_.send(device);
}

void Migration::receive(Device& device, std::optional<Tick> tick) {
  if (plan_.populations.empty()) return;
  const auto* const full_flags = reinterpret_cast<const uint32*>(full_flags_.receive(device));
  if (tick) {
    device.launch(halt_if_full_kernel, {1}, *tick, reinterpret_cast<const uint32*>(full_flags_.outbox()),
                  full_flags, plan_.domain.strips.count);
  }

  std::byte* const inbox = buffers_.receive(device);
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    const AgentStore& own = *plan_.populations[index].agents;
    const AgentStore& ghosts = *plan_.populations[index].ghosts;
    device.clear(ghosts.counts(), sizeof(PopulationCounts));
    const Unpacking unpacking{buffer(index, buffers_.outbox()),
                              buffer(index, inbox),
                              buffer_start(plan_.populations.size()),
                              {own.columns(), own.counts()},
                              own.birth_buffer().vacancies,
                              {ghosts.columns(), ghosts.counts()},
                              plan_.domain.own_rows(),
                              plan_.domain.around(depths_.ghosts),
                              plan_.domain.strips.height};
    device.launch(serial_on_cpu(unpack_migrants_kernel), {buffer_capacity_[index], neighbors_ + 1},
                  tick ? &tick->clock->skips[tick->offset + 1] : nullptr, unpacking);
  }
}

}  // namespace stigmo::detail
