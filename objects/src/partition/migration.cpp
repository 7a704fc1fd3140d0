#include "partition/migration.hpp"

namespace stigmo::detail {
namespace {

constexpr const char* purpose = "the agents near a seam";

}  // namespace

static_assert(Exchange::count_bytes == MigrationBuffer::count_words * sizeof(uint32));

void Migration::arrange(Device& device, Depths depths) {
  depths_ = depths;
  if (!full_flags_.outbox()) full_flags_.arrange_with_all(device, engine_rank_, sizeof(uint32));
  const Strips& strips = plan_.domain.strips;
  const std::vector<int32> peers = strips.neighbors(engine_rank_.index(), depths.ghosts + depths.stride);
  const std::size_t populations = plan_.populations.size();
  wanted_rows_.clear();
  for (const int32 peer : peers) wanted_rows_.push_back(strips.around(peer, depths.ghosts));
  wanted_rows_on_device_ = {executor_, peers.size() * sizeof(Rows), purpose};
  device.write(wanted_rows_on_device_.as<Rows>(), wanted_rows_.data(), neighbors());

  // Packing into buffers without capacity counts the agents.
  lay_out(std::vector<int64>(populations));
  const Allocation fullest{executor_, populations * sizeof(uint32), purpose};
  const Allocation counts{executor_, neighbors() * buffer_starts_.back() * sizeof(uint32), purpose};
  for (std::size_t index = 0; index < populations; ++index) {
    plan_.populations[index].agents->forget_sort();  // the stride may have been longer since the last sort
    pack(device, index, counts.as<std::byte>());
    device.launch(note_fullest_buffer_kernel, {1}, packing(index, counts.as<std::byte>()),
                  fullest.as<uint32>() + index);
  }
  std::array<uint32, max_populations> needed{};
  device.read(needed.data(), fullest.as<uint32>(), std::ssize(plan_.populations));
  std::vector<int64> capacities(populations);
  for (const auto& theirs : engine_rank_.all_gather(needed)) {
    for (std::size_t index = 0; index < populations; ++index)
      capacities[index] = max(capacities[index], round_up(theirs[index] * int64{3} / 2 + 32, 32));
  }
  lay_out(std::move(capacities));

  constexpr int64 word_bytes = sizeof(uint32);
  std::vector<Exchange::Route> routes;
  for (int64 neighbor = 0; neighbor < neighbors(); ++neighbor) {
    for (std::size_t index = 0; index < populations; ++index) {
      const Exchange::ByteRange range{(neighbor * buffer_starts_.back() + buffer_starts_[index]) * word_bytes,
                                      (buffer_starts_[index + 1] - buffer_starts_[index]) * word_bytes};
      const int64 record_words = MigrationBuffer::record_words(plan_.populations[index].agents->columns());
      routes.push_back({peers[neighbor], range, range, record_words * word_bytes});
    }
  }
  buffers_.arrange(device, engine_rank_, std::move(routes));
}

void Migration::lay_out(std::vector<int64> capacities) {
  buffer_capacity_ = std::move(capacities);
  buffer_starts_ = {0};
  for (std::size_t index = 0; index < buffer_capacity_.size(); ++index) {
    const int64 record_words = MigrationBuffer::record_words(plan_.populations[index].agents->columns());
    buffer_starts_.push_back(buffer_starts_.back() + MigrationBuffer::count_words +
                             record_words * buffer_capacity_[index]);
  }
  departures_ = {executor_, buffer_starts_.back() * sizeof(uint32), purpose};
}

MigrationBuffers Migration::buffers_in(std::byte* box, std::size_t population) const {
  return {neighbors() == 0 ? nullptr : reinterpret_cast<uint32*>(box) + buffer_starts_[population],
          buffer_starts_.back(), static_cast<int32>(neighbors()),
          static_cast<uint32>(buffer_capacity_[population])};
}

uint32* Migration::departures(std::size_t population) const {
  return departures_.as<uint32>() + buffer_starts_[population];
}

Packing Migration::packing(std::size_t population, std::byte* box) const {
  const Rows own = plan_.domain.own_rows();
  const int32 layer_rows = plan_.domain.strips.layer_rows;
  const Rows core{own.first / layer_rows + depths_.ghosts, own.count / layer_rows - 2 * depths_.ghosts};
  return {buffers_in(box, population), wanted_rows_on_device_.as<Rows>(), departures(population), own, core,
          plan_.domain.strips.height};
}

void Migration::pack(Device& device, std::size_t population, std::byte* box) const {
  AgentStore& agents = *plan_.populations[population].agents;
  const Packing targets = packing(population, box);
  const SlotRange interior = agents.interior_slots(device, depths_.ghosts, depths_.stride);
  device.launch(empty_buffers_kernel, {neighbors() + 1}, targets);
  device.launch(serial_on_cpu(pack_migrants_kernel),
                {divide_up(agents.capacity() - interior.count(), slots_in_scan)},
                {agents.columns(), agents.counts()}, interior, targets);
}

void Migration::send(Device& device, std::span<const int64> spare_slots) {
  if (plan_.populations.empty()) return;
  std::byte* const outbox = buffers_.begin_turn();
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) pack(device, index, outbox);
  buffers_.send(device);

  auto* const is_full = reinterpret_cast<uint32*>(full_flags_.begin_turn());
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    const AgentStore& agents = *plan_.populations[index].agents;
    device.launch(check_capacity_kernel, {1}, packing(index, outbox), agents.counts(),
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
    const Unpacking unpacking{departures(index),
                              buffers_in(inbox, index),
                              {own.columns(), own.counts()},
                              own.birth_buffer().vacancies,
                              {ghosts.columns(), ghosts.counts()},
                              plan_.domain.own_rows(),
                              plan_.domain.around(depths_.ghosts),
                              plan_.domain.strips.height};
    device.launch(serial_on_cpu(unpack_migrants_kernel), {buffer_capacity_[index], neighbors() + 1},
                  tick ? &tick->clock->skips[tick->offset + 1] : nullptr, unpacking);
  }
}

}  // namespace stigmo::detail
