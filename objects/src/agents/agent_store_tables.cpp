// The members of AgentStore that turn its columns into tables on the host, and back.
#include <algorithm>

#include "agents/agent_store.hpp"
#include "agents/agent_tables.hpp"

namespace stigmo::detail {
namespace {

/// The word of a column that holds a member, and the member's place in that word.
uint32& word_of(const AgentColumns& columns, const PlacedMember& member, int64 slot) {
  return columns.at(AgentColumns::state + member.offset / 4, slot);
}
PlacedMember within_word(PlacedMember member) {
  member.offset %= 4;
  return member;
}

}  // namespace

AgentColumns AgentStore::read_slots(Device& device, std::vector<uint32>& words) const {
  uint32 in_use = 0;
  device.read(&in_use, &counts()->slots);
  const int64 slots = in_use;
  AgentColumns host = columns();
  words.resize(host.count * slots);
  host.words = words.data();
  host.stride = static_cast<uint32>(slots);
  if (slots > 0) {
    device.copy({Space::host, host.words}, {Space::device, columns().words, columns().bytes_in_column()},
                {slots * 4, host.count}, Stream::compute);
    device.synchronize(Stream::compute);
  }
  return host;
}

void AgentStore::write_columns(Device& device, const AgentColumns& host) const {
  if (host.stride > 0) {
    device.copy({Space::device, columns().words, columns().bytes_in_column()}, {Space::host, host.words},
                {host.bytes_in_column(), host.count}, Stream::compute);
  }
  device.synchronize(Stream::compute);
}

void AgentStore::write_slots(Device& device, const AgentColumns& host) const {
  device.write(&counts()->slots, &host.stride);
  write_columns(device, host);
}

void AgentStore::fill_state(const AgentColumns& host, const std::vector<AgentColumn>& given) const {
  for (const AgentColumn& column : given) {
    const PlacedMember& member = members_[index_of(members_, column.name, name_, "column")];
    const PlacedMember part = within_word(member);
    for (int64 slot = 0; slot < host.stride; ++slot) {
      const double value = column.values[column.values.size() == 1 ? 0 : slot];
      if (!is_missing(value)) part.write(&word_of(host, member, slot), value);
    }
  }
}

void AgentStore::load(Device& device, const WorldSnapshot::Population& population) {
  const AgentTable& agents = population.agents;
  const auto count = static_cast<uint32>(agents.size());
  has_wide_ids_ = gives_birth_ || population.next_id > uint64{1} << 32;
  unsorted_steps_ = steps_in_round;
  knows_sort_ = false;
  birth_rows_.clear(device);
  buckets_.clear(device);

  std::vector<uint32> words(columns().count * agents.size());
  const AgentColumns host{words.data(), count, columns().count, true};
  for (uint32 slot = 0; slot < count; ++slot) {
    host.at(AgentColumns::x, slot) = bits_of(agents.x[slot] + 0.0F);  // −0 becomes 0
    host.at(AgentColumns::y, slot) = bits_of(agents.y[slot] + 0.0F);
    host.at(AgentColumns::id_low, slot) = static_cast<uint32>(agents.ids[slot]);
    host.at(AgentColumns::id_high, slot) = static_cast<uint32>(agents.ids[slot] >> 32);
    for (int32 column = AgentColumns::state; column < host.count; ++column) {
      host.at(column, slot) = default_state_[column - AgentColumns::state];
    }
    if (z_column_ != 0) host.at(z_column_, slot) = bits_of(agents.z[slot] + 0.0F);
  }
  fill_state(host, agents.state);

  PopulationCounts fresh{.slots = count, .next_id = population.next_id};
  for (std::size_t k = 0; k < population.counters.size(); ++k)
    fresh.counters[k] = population.counters[k].value;
  device.write(counts(), &fresh);
  write_columns(device, host);
}

void AgentStore::overwrite(Device& device, const std::vector<AgentColumn>& given) {
  if (given.empty()) return;
  std::vector<uint32> words;
  const AgentColumns host = read_slots(device, words);
  fill_state(host, given);
  write_columns(device, host);
}

std::vector<CounterValue> AgentStore::counters_of(const PopulationCounts& counts) const {
  std::vector<CounterValue> values;
  values.reserve(counters_.size());
  for (const std::string& counter : counters_) values.push_back({counter, counts.counters[values.size()]});
  return values;
}

AgentTable AgentStore::table_of(const AgentColumns& host, const std::vector<uint32>& slots) const {
  AgentTable agents;
  for (const uint32 slot : slots) {
    agents.ids.push_back(host.id(slot));
    agents.x.push_back(float_of(host.at(AgentColumns::x, slot)));
    agents.y.push_back(float_of(host.at(AgentColumns::y, slot)));
    if (z_column_ != 0) agents.z.push_back(float_of(host.at(z_column_, slot)));
  }
  for (const PlacedMember& member : members_) {
    const PlacedMember part = within_word(member);
    std::vector<double>& values = agents.state.emplace_back(AgentColumn{member.name, {}, member.type}).values;
    values.reserve(slots.size());
    for (const uint32 slot : slots) values.push_back(part.read(&word_of(host, member, slot)));
  }
  return agents;
}

AgentTable AgentStore::find(Device& device, uint64 id) const {
  std::vector<uint32> words;
  const AgentColumns host = read_slots(device, words);
  for (uint32 slot = 0; slot < host.stride; ++slot) {
    if (!host.is_vacant(slot) && host.id(slot) == id) return table_of(host, {slot});
  }
  return {};
}

WorldSnapshot::Population AgentStore::save(Device& device) const {
  PopulationCounts now{};
  device.read(&now, counts());
  std::vector<uint32> words;
  const AgentColumns host = read_slots(device, words);

  std::vector<uint32> slots;
  {
    std::vector<uint64> ids;
    std::vector<uint32> living;
    for (uint32 slot = 0; slot < host.stride; ++slot) {
      if (host.is_vacant(slot)) continue;
      ids.push_back(host.id(slot));
      living.push_back(slot);
    }
    slots = order_of_ids(ids);
    for (uint32& index : slots) index = living[index];
  }
  return {name_, table_of(host, slots), now.next_id, counters_of(now)};
}

}  // namespace stigmo::detail
