#include "step/rule_launch.hpp"

#include <algorithm>
#include <cstring>
#include <stigmo/kernels/detail/stages/deposits.hpp>
#include <stigmo/kernels/population_ref.hpp>

#include "step/encounter_arrays.hpp"
#include "step/rounding.hpp"

namespace stigmo::detail {
namespace {

// Two planes of tallies, the remainders, the marks, and two notes.
uint64 bytes_of_deposits(const WorldPlan& plan, Array /*array*/) {
  const int64 cells = accumulated_cells(plan.domain);
  return cells * (2 + sizeof(int64)) + cells / patch_cells + 2 * sizeof(DepositNote);
}

// A count and a head for each cell, as later_takes expects them. The pitch is even.
uint64 bytes_of_take_lists(const WorldPlan& plan, Array /*array*/) {
  return plan.domain.held_cells() * (sizeof(uint32) + sizeof(uint64));
}

uint64 bytes_of_bids(const WorldPlan& plan, Array /*array*/) {
  return Bids::words_for(tallied_cells(plan.domain.pitch(), plan.domain.held_rows.count)) * sizeof(uint64);
}

template <class T>
void fill_in(StructImage& env, const PlacedMember& member, T value) {
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&value);  // as Device::launch does, so that a repeated launch has the same bytes
#endif
  std::memcpy(env.bytes + member.offset, &value, sizeof value);
}

/// Ghosts count their children, but those are born where their parents are real.
BirthBuffer birth_buffer_of(const Agents& agents) {
  BirthBuffer buffer = agents.store().birth_buffer();
  if (agents.are_ghosts) buffer.capacity = 0;
  return buffer;
}

/// Fills in the members of the Env that name populations and quantities. `agents` is null for a cell rule.
void fill_in_named(StructImage& env, const WorldPlan& plan, const RulePart& part, const Agents* agents) {
  part.for_each_linked(MemberType::population, [&](const NamedBinding& binding) {
    const Listing listing = listing_of(plan, binding.index);
    SeenPopulation seen;
    seen.list_ = listing.list;
    seen.capture_bids_ = binding.captures ? listing.capture_bids : nullptr;
    seen.inboxes_ = binding.sends ? listing.inboxes : nullptr;
    seen.is_own_ = agents && agents->population == binding.index;
    fill_in(env, binding.member, seen);
  });
  part.for_each_linked(MemberType::measure, [&](const NamedBinding& binding) {
    Measure measure;
    if (const auto* const state = plan.data<MeasureState>(arrays::measure(binding.index)))
      measure.value_ = &state->value;
    fill_in(env, binding.member, measure);
  });
  if (!agents) return;
  std::vector<std::size_t> litters{agents->population};
  part.for_each_linked(MemberType::offspring, [&](const NamedBinding& binding) {
    const Agents target{plan, binding.index, agents->are_ghosts};
    OffspringPopulation offspring;
    offspring.buffer_ = birth_buffer_of(target);
    offspring.counts_ = target.store().counts();
    litters.push_back(binding.index);
    offspring.litter_ = static_cast<int32>(std::ranges::find(litters, binding.index) - litters.begin());
    fill_in(env, binding.member, offspring);
  });
}

Encounters encounters_of(const Agents& agents) {
  const auto& [plan, population, are_ghosts] = agents;
  Encounters encounters{.jumpers = jumpers_of(plan, population)};
  if (auto* const lookouts = plan.data<Lookout>(arrays::lookouts(population)))
    encounters.lookouts = lookouts + agents.first_slot();
  if (!agents.part().is_listed()) return encounters;
  const Listing listing = listing_of(plan, population);
  encounters.entries = are_ghosts ? listing.ghost_entries : nullptr;
  encounters.capture_bids = listing.capture_bids;
  encounters.inboxes = listing.inboxes;
  return encounters;
}

/// `agents` is null for a cell rule.
template <class AnyParams>
RuleLaunch<AnyParams> launch_of(const Step& step, const RulePart& part, std::size_t rule,
                                const Agents* agents = nullptr) {
  RuleLaunch<AnyParams> launch{{}, part.env};
  const Lattice lattice = step.plan.domain.lattice();
  const auto across = WorldAxis::of(lattice.width, lattice.wraps_x());
  const CellSpace space = step.plan.domain.shape.space();
  const auto down = WorldAxis::of(space.length(1), space.wraps(1));
  const auto inward = WorldAxis::of(space.length(2), space.wraps(2));
  const WorldOptions& world = step.plan.options;
  static_cast<KernelParams&>(launch.params) = {
      .tick = step.tick(),
      .lattice = lattice,
      .across = across,
      .down = down,
      .pitch = static_cast<uint32>(lattice.pitch),
      .reach = part.reach,
      .laps = std::max({across.laps(part.reach), down.laps(part.reach), inward.laps(part.reach)}),
      .rule = static_cast<int32>(rule),
      .random_key = step.plan.random_key(part.name),
      .rows = step.plan.domain.around(step.depth),
      .per_width = 1 / across.length,
      .per_height = 1 / down.length,
      .guard = step.device.cuda() ? nullptr : &step.guard,
      .own_rows = step.plan.domain.own_rows(),
      .layers = space.layers,
      .inward = inward,
      .per_depth = 1 / inward.length,
      .cell_size = static_cast<float>(world.cell_size),
      .dt = static_cast<float>(world.dt),
      .interval = static_cast<float>(world.dt * static_cast<double>(part.every))};
  for (uint32 place = 0; place < part.bindings.size(); ++place) {
    const auto& [member, index] = part.bindings[place];
    const Field& bound = step.field(index);
    const ConstFieldRef field{{}, bound.values(), bound.shape().neighbors, place};
    if (member.type == MemberType::field) {
      fill_in(launch.env, member,
              FieldRef{field, accumulator_of(step.plan, index, step.number), bound.spare()});
    } else if (member.type == MemberType::stock && agents) {
      fill_in(launch.env, member, StockRef{field, agents->queues(place)});
    } else if (member.type == MemberType::exchange && agents) {
      fill_in(launch.env, member, ExchangeRef{field, agents->exchange_column(place)});
    } else {
      fill_in(launch.env, member, field);
    }
  }
  if (!part.named.empty()) fill_in_named(launch.env, step.plan, part, agents);
  return launch;
}

}  // namespace

namespace arrays {

constinit const ArrayKind deposits{"deposits", ArrayKind::field, ArrayKind::scratch, bytes_of_deposits};
constinit const ArrayKind take_lists{"takes", ArrayKind::field, ArrayKind::scratch, bytes_of_take_lists};
constinit const ArrayKind takes{"takes", ArrayKind::population, ArrayKind::scratch,
                                bytes_by_slot<sizeof(Take)>};
constinit const ArrayKind pending{"contests", ArrayKind::population, ArrayKind::scratch,
                                  bytes_by_slot<Pending::slot_bytes>, nullptr};
constinit const ArrayKind progress_in_depth{"contests", ArrayKind::population, ArrayKind::scratch,
                                            bytes_by_slot<sizeof(ProgressInDepth)>, nullptr};
constinit const ArrayKind exchange_hosts{
    "exchange", ArrayKind::field, ArrayKind::scratch,
    [](const WorldPlan& plan, Array) -> uint64 { return plan.domain.held_cells() * sizeof(uint32); }};
constinit const ArrayKind bids{"claims", ArrayKind::world, ArrayKind::scratch, bytes_of_bids};

}  // namespace arrays

Bids bids_of(const WorldPlan& plan) {
  auto* const words = plan.data<uint64>(arrays::bids());
  return words ? Bids::in(words, tallied_cells(plan.domain.pitch(), plan.domain.held_rows.count)) : Bids{};
}

int64 accumulated_cells(const Domain& domain) {
  return round_up(tallied_cells(domain.pitch(), domain.held_rows.count), 256);
}

DepositAccumulator accumulator_of(const WorldPlan& plan, std::size_t field, int64 step) {
  auto* const memory = plan.data<uint8>(arrays::deposits(field));
  if (!memory) return {};
  const int64 cells = accumulated_cells(plan.domain);
  auto* const remainders = reinterpret_cast<int64*>(memory + 2 * cells);
  auto* const marks = reinterpret_cast<uint8*>(remainders + cells);
  return {reinterpret_cast<uint32*>(memory + step % 2 * cells), remainders, marks,
          reinterpret_cast<DepositNote*>(marks + cells / patch_cells) + step % 2};
}

uint64* take_heads_of(const WorldPlan& plan, std::size_t field) {
  auto* const counts = plan.data<uint32>(arrays::take_lists(field));
  return counts ? reinterpret_cast<uint64*>(counts + plan.domain.held_cells()) : nullptr;
}

TakeQueues Agents::queues(std::size_t binding) const {
  return {take_heads_of(plan, part().bindings[binding].field),
          plan.data<Take>(arrays::takes(population, binding)) + first_slot()};
}

int32 Agents::exchange_column(std::size_t binding) const {
  const auto exchanges = [](const FieldBinding& earlier) {
    return earlier.member.type == MemberType::exchange;
  };
  const int64 earlier = std::ranges::count_if(std::span{part().bindings}.first(binding), exchanges);
  return AgentColumns::state + store().state_words() + 2 * static_cast<int32>(earlier);
}

RuleLaunch<AgentKernelParams> agent_launch(const Step& step, const Agents& agents) {
  const WorldPlan& plan = step.plan;
  const AgentStore& store = agents.store();
  auto launch = launch_of<AgentKernelParams>(step, agents.part(), agents.population, &agents);
  AgentKernelParams& params = launch.params;
  params.agents = store.columns();
  params.counts = store.counts();
  params.max_slots = static_cast<uint32>(store.capacity());
  params.launched = store.all_slots();
  params.max_move = agents.part().max_move;
  params.deposit_limit = plan.deposit_limit();
  set_rounding_checks(params, plan, step.world.time());
  params.seed = plan.options.seed;
  if (auto* const pending = plan.data<uint8>(arrays::pending(agents.population)))
    params.pending = {reinterpret_cast<Pending::Claim*>(pending + agents.first_slot() * Pending::slot_bytes)};
  if (auto* const progress = plan.data<ProgressInDepth>(arrays::progress_in_depth(agents.population)))
    params.progress_in_depth = progress + agents.first_slot();
  params.is_resting = step.number % agents.part().every != 0;
  if (agents.part().claims) params.bids = bids_of(plan);
  params.birth_buffer = birth_buffer_of(agents);
  params.encounters = encounters_of(agents);
  params.tick.is_muted = agents.are_ghosts;
  return launch;
}

RuleLaunch<KernelParams> cell_launch(const Step& step, std::size_t cell_rule) {
  auto launch = launch_of<KernelParams>(step, step.plan.cell_rules[cell_rule], max_populations + cell_rule);
  launch.params.counters = step.world.cell_counters(cell_rule);
  return launch;
}

}  // namespace stigmo::detail
