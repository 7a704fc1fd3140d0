#include "partition/strip_stores.hpp"

#include <algorithm>

#include "agents/agent_tables.hpp"

namespace stigmo::detail {
namespace {

/// What a population of this strip is, apart from its agents.
WorldSnapshot::Population without_agents(const RulePart& part, const Census& census) {
  WorldSnapshot::Population population{part.name, {}, census.next_id};
  for (const std::string& name : part.rule.counters())
    population.counters.push_back({name, census.counters[population.counters.size()]});
  return population;
}

}  // namespace

AgentTable Housing::own_part(const AgentTable& all) const {
  const Rows own = strips_of(plan_.shape, member_).own(member_.index());
  return agents_where(
      all, [&](std::size_t i) { return own.contain(static_cast<int32>(all.y[i]), plan_.shape.height); });
}

std::shared_ptr<AgentStore> Housing::new_store(Device& device, std::size_t population,
                                               const WorldSnapshot::Population& agents, int64 room) const {
  const RulePart& part = plan_.populations[population];
  auto store = std::make_shared<AgentStore>(executor_, part.name, part.rule, room, plan_.shape,
                                            strips_of(plan_.shape, member_).own(member_.index()), plan_.options.fine_positions);
  store->load(device, agents);
  return store;
}

void Housing::load(Device& device, std::size_t population, const WorldSnapshot::Population& all) {
  WorldSnapshot::Population own{all.name, own_part(all.agents), all.next_id};
  if (member_.index() == 0) own.counters = all.counters;  // the strips' are added up
  std::shared_ptr<AgentStore>& agents = plan_.populations[population].agents;
  agents = nullptr;
  was_enlarged_[population] = false;
  agents = new_store(device, population, own, std::ssize(own.agents));
}

void Housing::rehouse(Device& device, std::size_t population, const Crowd& crowd, int64 room) {
  RulePart& part = plan_.populations[population];
  Census census{};
  device.read(&census, crowd.census);
  const auto store = new_store(device, population, without_agents(part, census), room);
  const int64 threads = divide_up(census.slots, slots_in_scan);
  device.launch(post_agents_kernel, {threads}, threads, crowd, SortedSlots{}, Rows{},
                {&store->census()->slots, store->columns()});
  part.agents = store;
}

void Housing::make_room(Device& device, const Migration& migration) {
  if (!lost_broods_) {
    lost_broods_ = {executor_, most_populations * sizeof(uint32), "the births of a split world"};
    lost_broods_.clear(device);
  }
  plan_.ghosts = plan_.populations;
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    const RulePart& part = plan_.populations[index];
    Census census{};
    device.read(&census, part.agents->census());
    plan_.ghosts[index].agents =
        new_store(device, index, without_agents(part, census), migration.most_ghosts(index));
    plan_.ghosts[index].is_ghost = true;

    const int64 living = census.living();
    const int64 arrivals = migration.most_arrivals(index);
    const bool gives_birth = part.code->gives_birth;
    birth_room_[index] = gives_birth ? min(max(living / 4, 2 * largest_lost_brood_[index]), part.room) : 0;
    if (census.slots + birth_room_[index] + 2 * arrivals <= part.agents->room()) continue;
    // Launches cover empty slots too, so agents get many only once they have shown that they crowd.
    const bool crowds = std::exchange(was_enlarged_[index], true);
    const int64 growth = living / (gives_birth ? 2 : crowds ? 8 : 128) + 256;
    rehouse(device, index, {part.agents->columns(), part.agents->census()},
            living + growth + birth_room_[index] + 3 * arrivals);
  }
}

void Housing::admit_children(Device& device, Tick tick, std::size_t population, StripSums& sums) const {
  const RulePart& part = plan_.populations[population];
  Census* const own = part.agents->census();
  const auto [all, earlier] = sums.of(device, own);
  const auto rule = static_cast<int32>(population);
  device.launch(skip_earlier_children_kernel, {1}, tick, rule, {all, earlier, own}, part.room,
                part.agents->room(), lost_broods_.as<uint32>() + population);
  part.agents->admit_children(device, tick, rule);
  device.copy({Space::device, &own->next_id}, {Space::device, &all->next_id}, {sizeof(uint64)},
              Lane::compute);
}

bool Housing::has_lost_children(Device& device) {
  std::array<uint32, most_populations> lost{};
  device.read(lost.data(), lost_broods_.as<uint32>(), most_populations);
  if (std::ranges::max(member_.all_gather(std::ranges::max(lost))) == 0) return false;
  lost_broods_.clear(device);
  for (int32 index = 0; index < most_populations; ++index)
    largest_lost_brood_[index] = max<int64>(largest_lost_brood_[index], lost[index]);
  return true;
}

}  // namespace stigmo::detail
