// A strip's plan and storage. border_step.cpp has what happens in a step.
#include "border.hpp"

#include <algorithm>

#include "agent_tables.hpp"
#include "grid/topology.hpp"
#include "layout.hpp"

namespace stigmo::detail {
namespace {

int32 longest_reach_of(const std::vector<RulePart>& parts) {
  float longest = 0;
  for (const RulePart& part : parts) longest = max(longest, part.reach);
  return static_cast<int32>(longest);
}

/// What a population of this strip is, apart from its agents.
WorldSnapshot::Population without_agents(const RulePart& part, const Census& census) {
  WorldSnapshot::Population population{part.name, {}, census.next_id};
  for (const std::string& name : part.rule.counters())
    population.counters.push_back({name, census.counters[population.counters.size()]});
  return population;
}

}  // namespace

const WorldPlan& Border::localize(Device& device, const std::shared_ptr<const WorldPlan>& whole) {
  if (whole == whole_) return plan_;
  for (std::size_t index = 0; index < plan_.populations.size(); ++index)
    set_aside_[index] = plan_.populations[index].agents;
  whole_ = whole;
  plan_ = *whole;
  strips_ = strips_of(plan_.shape, member_);
  for (FieldPart& part : plan_.fields) part.field = part_for(part.field, member_);
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    if (const auto known = set_aside_.extract(index)) plan_.populations[index].agents = known.mapped();
  }
  measure_depths();
  lay_out(plan_, executor_, strips_.around(member_.index(), halo_depth_));
  upload_sources(device, plan_);
  deepen_fields(device);
  is_grouped_ = false;
  return plan_;
}

// Backward from the strip's own rows at the end of a step. Diffusion reads a row more, and cell rules their
// reach more. Agents who start within their reach of those rows may change them. Where there are contests,
// what they get depends on all who start within two more reaches. And each of these looks a reach further.
void Border::measure_depths() {
  const int32 changed = 1 + longest_reach_of(plan_.cell_rules);
  const int32 reach =
      plan_.populations.empty() ? 0 : longest_reach_of(plan_.populations) + 1;  // a position may round up
  const bool has_contests =
      std::any_of(plan_.populations.begin(), plan_.populations.end(), std::mem_fn(&RulePart::settles));
  ghost_depth_ = changed + (has_contests ? 3 : 1) * reach;
  halo_depth_ = plan_.only_diffuses() ? max_steps_in_pass : ghost_depth_ + reach;
  plan_.ruled_rows = strips_.around(member_.index(), 1);
}

// Rules reach all fields by one offset, so all must hold the same rows.
void Border::deepen_fields(Device& device) {
  int32 held_depth = halo_depth_;
  for (const FieldPart& part : plan_.fields) held_depth = max(held_depth, part.field->held_depth());
  for (const FieldPart& part : plan_.fields) {
    part.field->hold(device, held_depth);
    part.field->set_halo_depth(device, halo_depth_);
  }
  const Rows held = strips_.around(member_.index(), held_depth);
  if (held == plan_.held_rows && (plan_.table || !plan_.options.table)) return;
  plan_.held_rows = held;
  plan_.table = BuiltTable::for_rows(executor_, device, plan_.options.table, held);
  is_grouped_ = false;
}

void Border::refresh_fields(Device& device) const {
  for (const FieldPart& part : plan_.fields) part.field->refresh(device, halo_depth_);
}

AgentTable Border::own_part(const AgentTable& all) const {
  const Rows own = strips_.own(member_.index());
  return agents_where(
      all, [&](std::size_t i) { return own.contain(static_cast<int32>(all.y[i]), strips_.height); });
}

std::shared_ptr<AgentStore> Border::new_store(std::size_t population, int64 room) const {
  const RulePart& part = plan_.populations[population];
  return std::make_shared<AgentStore>(executor_, part.name, part.rule, room, plan_.shape.width,
                                      plan_.shape.height);
}

void Border::load(Device& device, std::size_t population, const WorldSnapshot::Population& all) {
  WorldSnapshot::Population own{all.name, own_part(all.agents), all.next_id};
  if (member_.index() == 0) own.counters = all.counters;  // the strips' are added up
  std::shared_ptr<AgentStore>& agents = plan_.populations[population].agents;
  agents = nullptr;
  agents = new_store(population, std::ssize(own.agents.x));
  agents->load(device, own);
  is_grouped_ = false;
}

void Border::regroup(Device& device) {
  deepen_fields(device);  // a query may have deepened one
  if (is_grouped_) return;
  if (!sums_.as<void>()) {
    sums_ = {executor_, 2 * share_bytes, "the sums of a split world"};
    lost_broods_ = {executor_, most_populations * sizeof(uint32), "the births of a split world"};
    lost_broods_.clear(device);
    connect_to_all(device, shares_, share_bytes);
    connect_to_all(device, crowding_, sizeof(uint32));
  }
  size_letters(device);
  drop_scratch_space(plan_);
  plan_.ghosts = plan_.populations;
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) make_room(device, index);
  for (const ZeroedBlock& block : provide_scratch_space(plan_, executor_)) block.clear(device);
  send_agents(device);
  receive_agents(device, std::nullopt);
  is_grouped_ = true;
}

void Border::recover_from_halt(Device& device) {
  for (const FieldPart& part : plan_.fields) part.field->note_change();
  is_grouped_ = false;
  regroup(device);
}

bool Border::has_lost_children(Device& device) {
  std::array<uint32, most_populations> lost{};
  device.read(lost.data(), lost_broods_.as<uint32>(), most_populations);
  if (std::ranges::max(member_.all_gather(std::ranges::max(lost))) == 0) return false;
  lost_broods_.clear(device);
  for (int32 index = 0; index < most_populations; ++index)
    largest_brood_[index] = max<int64>(largest_brood_[index], lost[index]);
  return true;
}

void Border::connect_to_all(Device& device, Exchange& exchange, int64 bytes) const {
  std::vector<Exchange::Route> routes;
  for (int32 peer = 0; peer < strips_.count; ++peer) {
    if (peer != member_.index()) routes.push_back({peer, {0, bytes}, {peer * bytes, bytes}});
  }
  exchange.arrange(device, member_, std::move(routes), bytes, strips_.count * bytes);
}

void Border::size_letters(Device& device) {
  std::array<uint32, most_populations> counts{};
  static_assert(sizeof counts <= share_bytes);
  device.clear(sums_.as<void>(), sizeof counts);
  for (std::size_t index = 0; index < plan_.populations.size(); ++index)
    post(device, index, {sums_.as<uint32>() + index});
  device.read(counts.data(), sums_.as<uint32>(), most_populations);

  letter_room_.assign(plan_.populations.size(), 0);
  for (const auto& theirs : member_.all_gather(counts)) {
    for (std::size_t index = 0; index < letter_room_.size(); ++index)
      letter_room_[index] = max(letter_room_[index], round_up(theirs[index] * int64{3} / 2 + 32, 32));
  }
  const int64 bytes = letter_start(letter_room_.size()) * int64{sizeof(uint32)};
  neighbors_ = strips_.neighbors(member_.index(), halo_depth_);
  std::vector<Exchange::Route> routes;
  for (const int32 peer : neighbors_)
    routes.push_back({peer, {0, bytes}, {std::ssize(routes) * bytes, bytes}});
  letters_.arrange(device, member_, std::move(routes), bytes, bytes);
}

std::shared_ptr<AgentStore> Border::empty_store(Device& device, std::size_t population, const Census& census,
                                                int64 room) const {
  auto store = new_store(population, room);
  store->load(device, without_agents(plan_.populations[population], census));
  return store;
}

void Border::rehouse(Device& device, std::size_t population, const Crowd& crowd, int64 room) {
  Census census{};
  device.read(&census, crowd.census);
  const auto store = empty_store(device, population, census, room);
  device.launch(post_agents_kernel, {divide_up(census.slots, slots_in_scan)}, crowd.agents, crowd.census,
                Rows{}, {&store->census()->slots, store->columns()});
  plan_.populations[population].agents = store;
  is_grouped_ = false;
}

void Border::make_room(Device& device, std::size_t population) {
  const RulePart& part = plan_.populations[population];
  Census census{};
  device.read(&census, part.agents->census());
  const int64 arrivals = std::ssize(neighbors_) * letter_room_[population];
  plan_.ghosts[population].agents =
      empty_store(device, population, census, arrivals + letter_room_[population]);
  plan_.ghosts[population].is_ghost = true;

  const bool gives_birth = part.code->gives_birth;
  const int64 living = census.living();
  const int64 children = gives_birth ? min(max(living / 4, 2 * largest_brood_[population]), part.room) : 0;
  birth_room_[population] = children;
  if (census.slots + children + 2 * arrivals <= part.agents->room()) return;
  const int64 growth = living / (gives_birth ? 2 : 8) + 256;
  rehouse(device, population, {part.agents->columns(), part.agents->census()},
          living + growth + children + 3 * arrivals);
}

}  // namespace stigmo::detail
