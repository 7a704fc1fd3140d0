#include "partition/migration.hpp"

namespace stigmo::detail {

void Migration::arrange(Device& device, Depths depths) {
  strips_ = strips_of(plan_.shape, member_);
  depths_ = depths;
  if (!crowding_.outbox()) crowding_.arrange_with_all(device, member_, sizeof(uint32));

  std::array<uint32, most_populations> counts{};
  const ZeroedBlock counted{executor_, sizeof counts, "counting the agents near a seam"};
  counted.clear(device);
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    plan_.populations[index].agents->forget_sort();  // they may have had a longer stride since
    post(device, index, {counted.as<uint32>() + index});
  }
  device.read(counts.data(), counted.as<uint32>(), most_populations);
  letter_room_.assign(plan_.populations.size(), 0);
  for (const auto& theirs : member_.all_gather(counts)) {
    for (std::size_t index = 0; index < letter_room_.size(); ++index)
      letter_room_[index] = max(letter_room_[index], round_up(theirs[index] * int64{3} / 2 + 32, 32));
  }

  const int64 bytes = letter_start(letter_room_.size()) * int64{sizeof(uint32)};
  std::vector<Exchange::Route> routes;
  for (const int32 peer : strips_.neighbors(member_.index(), depths.halo))
    routes.push_back({peer, {0, bytes}, {std::ssize(routes) * bytes, bytes}});
  neighbors_ = std::ssize(routes);
  letters_.arrange(device, member_, std::move(routes), bytes, bytes);
}

int64 Migration::letter_start(std::size_t population) const {
  int64 words = 2 * most_populations;  // the counts, on a cache line of their own
  for (std::size_t index = 0; index < population; ++index)
    words += (plan_.populations[index].agents->columns().count + 1) * letter_room_[index];
  return words;
}

Letter Migration::letter(std::size_t population, std::byte* box) const {
  auto* const words = reinterpret_cast<uint32*>(box);
  AgentColumns agents = plan_.populations[population].agents->columns();
  agents.words = words + letter_start(population);
  agents.stride = static_cast<uint32>(letter_room_[population]);
  return {words + population, agents, agents.words + agents.count * int64{agents.stride}};
}

void Migration::post(Device& device, std::size_t population, const Letter& letter) const {
  const AgentStore& agents = *plan_.populations[population].agents;
  const Rows own = strips_.own(member_.index());
  const Rows core{own.first + depths_.ghosts, own.count - 2 * depths_.ghosts};
  const SortedSlots inland = agents.surely_within(core, depths_.stride);
  // As many as an even spread needs, and a quarter more.
  const int64 threads =
      agents.room() / slots_in_scan * (own.count - inland.rows) / max(own.count, 1) * 5 / 4 + 32;
  device.launch(post_agents_kernel, {threads}, threads, {agents.columns(), agents.census()}, inland, core,
                letter);
}

void Migration::send(Device& device, std::span<const int64> births) {
  if (plan_.populations.empty()) return;
  std::byte* const outbox = letters_.begin_turn();
  auto* const is_crowded = reinterpret_cast<uint32*>(crowding_.begin_turn());
  device.clear(outbox, most_populations * sizeof(uint32));
  for (std::size_t index = 0; index < plan_.populations.size(); ++index)
    post(device, index, letter(index, outbox));
  letters_.send(device);

  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    const AgentStore& agents = *plan_.populations[index].agents;
    device.launch(check_room_kernel, {1}, letter(index, outbox), agents.census(),
                  agents.room() - most_arrivals(index) - births[index], index == 0, is_crowded);
  }
  crowding_.send(device);
}

void Migration::receive(Device& device, std::optional<Tick> tick) {
  if (plan_.populations.empty()) return;
  const auto* const crowding = reinterpret_cast<const uint32*>(crowding_.receive(device));
  if (tick) {
    device.launch(halt_if_crowded_kernel, {1}, *tick, reinterpret_cast<const uint32*>(crowding_.outbox()),
                  crowding, strips_.count);
  }

  std::byte* const inbox = letters_.receive(device);
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    const AgentStore& own = *plan_.populations[index].agents;
    const AgentStore& ghosts = *plan_.ghosts[index].agents;
    device.clear(ghosts.census(), sizeof(Census));
    const Delivery delivery{letter(index, letters_.outbox()),
                            letter(index, inbox),
                            letter_start(plan_.populations.size()),
                            {own.columns(), own.census()},
                            own.nursery().vacancies,
                            {ghosts.columns(), ghosts.census()},
                            strips_.own(member_.index()),
                            strips_.around(member_.index(), depths_.ghosts),
                            strips_.height};
    device.launch(deliver_agents_kernel, {letter_room_[index], neighbors_ + 1},
                  tick ? &tick->clock->skips[tick->offset + 1] : nullptr, delivery);
  }
}

}  // namespace stigmo::detail
