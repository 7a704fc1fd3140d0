#include "partition/strip_stores.hpp"

#include <algorithm>

#include "agents/agent_tables.hpp"

namespace stigmo::detail {
namespace {

/// A population's name, next ID and counters on this strip, with no agents.
WorldSnapshot::Population without_agents(const RulePart& part, const PopulationCounts& counts) {
  WorldSnapshot::Population population{part.name, {}, counts.next_id};
  for (const std::string& name : part.rule.counters())
    population.counters.push_back({name, counts.counters[population.counters.size()]});
  return population;
}

}  // namespace

AgentTable StripStores::own_part(const AgentTable& all) const {
  const Rows own = plan_.domain.own_rows();
  return agents_where(all, [&](std::size_t i) {
    return own.contain(place_of(all, i, plan_.domain.shape.layers).y, plan_.domain.shape.height);
  });
}

std::shared_ptr<AgentStore> StripStores::new_store(Device& device, std::size_t population,
                                                   const WorldSnapshot::Population& agents,
                                                   int64 capacity) const {
  const RulePart& part = plan_.populations[population];
  auto store = std::make_shared<AgentStore>(executor_, part.name, part.rule, capacity, plan_.domain.shape,
                                            plan_.domain.own_rows(), plan_.options.fine_positions);
  store->load(device, agents);
  return store;
}

void StripStores::load(Device& device, std::size_t population, const WorldSnapshot::Population& all) {
  WorldSnapshot::Population own{all.name, own_part(all.agents), all.next_id};
  if (engine_rank_.index() == 0) own.counters = all.counters;  // counters are summed over the strips
  std::shared_ptr<AgentStore>& agents = plan_.populations[population].agents;
  agents = nullptr;
  was_enlarged_[population] = false;
  agents = new_store(device, population, own, std::ssize(own.agents));
}

void StripStores::reallocate(Device& device, std::size_t population, const AgentView& view, int64 capacity) {
  RulePart& part = plan_.populations[population];
  PopulationCounts counts{};
  device.read(&counts, view.counts);
  const auto store = new_store(device, population, without_agents(part, counts), capacity);
  device.launch(serial_on_cpu(copy_living_kernel), {counts.slots}, view, {store->columns(), store->counts()});
  part.agents = store;
}

void StripStores::hand_over(Device& device, std::size_t population) {
  RulePart& part = plan_.populations[population];
  PopulationCounts counts{};
  device.read(&counts, part.agents->counts());
  std::vector<uint32> words;
  AgentColumns host = part.agents->read_slots(device, words);
  std::vector<Bytes> messages(engine_rank_.communicator_size());
  for (uint32 slot = 0; slot < host.stride; ++slot) {
    if (host.is_vacant(slot)) continue;
    Bytes& message = messages[plan_.domain.strips.owner_of(host.cell(slot).y)];
    for (int32 column = 0; column < host.count; ++column)
      message.append(reinterpret_cast<const char*>(&host.at(column, slot)), sizeof(uint32));
  }

  std::vector<uint32> records;
  for (const Bytes& message : engine_rank_.all_to_all(std::move(messages)))
    append_from_bytes(records, message);
  words.resize(records.size());
  host.words = words.data();
  host.stride = static_cast<uint32>(records.size() / host.count);
  auto word = records.begin();
  for (uint32 slot = 0; slot < host.stride; ++slot) {
    for (int32 column = 0; column < host.count; ++column) host.at(column, slot) = *word++;
  }
  part.agents = nullptr;
  was_enlarged_[population] = false;
  part.agents = new_store(device, population, without_agents(part, counts), host.stride);
  part.agents->write_slots(device, host);
}

void StripStores::reserve(Device& device, const Migration& migration) {
  if (!lost_births_) {
    lost_births_ = {executor_, max_populations * sizeof(uint32), "the births of a split world"};
    lost_births_.clear(device);
  }
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    RulePart& part = plan_.populations[index];
    PopulationCounts counts{};
    device.read(&counts, part.agents->counts());
    part.ghosts = new_store(device, index, without_agents(part, counts), migration.max_ghosts(index));

    const int64 living = counts.living();
    const int64 arrivals = migration.max_arrivals(index);
    const bool gives_birth = part.code->gives_birth;
    const int64 births = gives_birth ? min(max(living / 4, 2 * max_lost_births_[index]), part.room) : 0;
    // A cell list leaves a vacant slot for each ghost, and the next list must fit beside those.
    const int64 listed_ghosts = part.is_listed() ? migration.max_ghosts(index) : 0;
    spare_slots_[index] = births + listed_ghosts;
    if (counts.slots + births + 2 * (arrivals + listed_ghosts) <= part.agents->capacity()) continue;
    // Launches cover empty slots too, so a store gets many spare slots only if it has had to grow before.
    const bool has_grown = std::exchange(was_enlarged_[index], true);
    const int64 growth = living / (gives_birth ? 2 : has_grown ? 8 : 128) + 256;
    reallocate(device, index, {part.agents->columns(), part.agents->counts()},
               living + growth + births + 3 * (arrivals + listed_ghosts));
  }
}

void StripStores::admit_children(Device& device, Tick tick, std::size_t population, StripSums& sums) const {
  const RulePart& part = plan_.populations[population];
  PopulationCounts* const own = part.agents->counts();
  const auto [all, earlier] = sums.of(device, own);
  const auto rule = static_cast<int32>(population);
  device.launch(skip_earlier_children_kernel, {1}, tick, rule, {all, earlier, own}, part.room,
                part.agents->capacity(), lost_births_.as<uint32>() + population);
  part.agents->admit_children(device, tick, rule);
  device.copy({Space::device, &own->next_id}, {Space::device, &all->next_id}, {sizeof(uint64)},
              Stream::compute);
}

bool StripStores::has_lost_children(Device& device) {
  std::array<uint32, max_populations> lost{};
  device.read(lost.data(), lost_births_.as<uint32>(), max_populations);
  if (std::ranges::max(engine_rank_.all_gather(std::ranges::max(lost))) == 0) return false;
  lost_births_.clear(device);
  for (int32 index = 0; index < max_populations; ++index)
    max_lost_births_[index] = max<int64>(max_lost_births_[index], lost[index]);
  return true;
}

}  // namespace stigmo::detail
