#include "border.hpp"

namespace stigmo::detail {

int64 Border::letter_start(std::size_t population) const {
  int64 words = 2 * most_populations;  // the counts, on a cache line of their own
  for (std::size_t index = 0; index < population; ++index)
    words += (plan_.populations[index].agents->columns().count + 1) * letter_room_[index];
  return words;
}

Letter Border::letter(std::size_t population, std::byte* box) const {
  auto* const words = reinterpret_cast<uint32*>(box);
  AgentColumns agents = plan_.populations[population].agents->columns();
  agents.words = words + letter_start(population);
  agents.stride = letter_room_[population];
  return {words + population, agents, agents.words + agents.count * agents.stride};
}

void Border::post(Device& device, std::size_t population, const Letter& letter) const {
  const AgentStore& agents = *plan_.populations[population].agents;
  const Rows own = strips_.own(member_.index());
  const Rows core{own.first + ghost_depth_, own.count - 2 * ghost_depth_};
  device.launch(post_agents_kernel, {divide_up(agents.room(), slots_in_scan)}, agents.columns(),
                agents.census(), core, letter);
}

void Border::send_agents(Device& device) {
  if (plan_.populations.empty()) return;
  std::byte* const outbox = letters_.begin_turn();
  auto* const is_crowded = reinterpret_cast<uint32*>(crowding_.begin_turn());
  device.clear(outbox, most_populations * sizeof(uint32));

  for (std::size_t index = 0; index < plan_.populations.size(); ++index)
    post(device, index, letter(index, outbox));
  letters_.send(device);
  device.clear(is_crowded, sizeof(uint32));
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    const AgentStore& agents = *plan_.populations[index].agents;
    device.launch(check_room_kernel, {1}, letter(index, outbox), agents.census(), agents.room(),
                  std::ssize(neighbors_) * letter_room_[index] + birth_room_[index], is_crowded);
  }
  crowding_.send(device);
}

void Border::note_changes() const {
  for (const FieldPart& part : plan_.fields) {
    if (!is_fixed(part)) part.field->note_change(1);
  }
}

void Border::receive_agents(Device& device, std::optional<Tick> tick) {
  if (plan_.populations.empty()) return;
  const auto* const crowding = reinterpret_cast<const uint32*>(crowding_.receive(device));
  if (tick)
    device.launch(halt_if_crowded_kernel, {1}, *tick, reinterpret_cast<const uint32*>(crowding_.outbox()),
                  crowding, strips_.count);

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
                            strips_.around(member_.index(), ghost_depth_),
                            strips_.height};
    device.launch(deliver_agents_kernel, {letter_room_[index], std::ssize(neighbors_) + 1},
                  tick ? &tick->clock->halted : nullptr, delivery);
  }
}

void* Border::sum_words(Device& device, const void* share, int64 bytes) {
  device.copy({Space::device, shares_.begin_turn()}, {Space::device, share}, {bytes}, Lane::compute);
  shares_.send(device);
  const Shares shares{reinterpret_cast<const uint64*>(shares_.outbox()),
                      reinterpret_cast<const uint64*>(shares_.receive(device)), share_words, member_.index(),
                      strips_.count};
  device.launch(add_shares_kernel, {bytes / int64{sizeof(uint64)}}, shares, sums_.as<uint64>());
  return sums_.as<void>();
}

void Border::admit_children(Device& device, Tick tick, std::size_t population) {
  const RulePart& part = plan_.populations[population];
  Census* const own = part.agents->census();
  Census* const all = sum(device, own);
  const auto* const earlier = reinterpret_cast<const Census*>(sums_.as<uint64>() + share_words);
  const auto rule = static_cast<int32>(population);
  device.launch(skip_earlier_children_kernel, {1}, tick, rule, {all, earlier, own}, part.room, part.agents->room(), lost_broods_.as<uint32>() + population);
  part.agents->admit_children(device, tick, rule);
  device.copy({Space::device, &own->next_id}, {Space::device, &all->next_id}, {sizeof(uint64)},
              Lane::compute);
}

}  // namespace stigmo::detail
