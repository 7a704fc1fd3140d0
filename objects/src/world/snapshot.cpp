// Reading a world's state, and putting it back.
#include <fmt/core.h>

#include <algorithm>
#include <stigmo/objects/detail/world_share.hpp>

#include "agent_tables.hpp"
#include "spawning.hpp"
#include "world_state.hpp"

namespace stigmo {
namespace {

using namespace detail;

template <class Named>
std::string joined_names(const std::vector<Named>& parts) {
  std::string names;
  for (const Named& part : parts) names += (names.empty() ? "" : ", ") + part.name;
  return names;
}

void check_same_names(const std::string& saved, const std::string& own, const std::string& what) {
  if (saved != own)
    throw InputError{fmt::format("the snapshot's {} are [{}], and the world's are [{}]", what, saved, own)};
}

void check_saved_field(const WorldSnapshot::Field& field, Rows rows, const WorldPlan& plan) {
  const Raster<float>& values = field.values;
  const FieldShape& shape = plan.shape;
  if (values.width != shape.width || values.height != rows.count ||
      std::ssize(values.cells) != int64{shape.width} * rows.count) {
    throw InputError{fmt::format("the snapshot's field \"{}\" does not have {} × {} cells", field.name,
                                 shape.width, shape.height)};
  }
  for (int32 y = rows.first; y < rows.end(); ++y) {
    for (int32 x = 0; x < shape.width; ++x) {
      if (abs(values(x, y - rows.first)) <= (plan.is_wall({x, y}) ? 0 : value_limit)) continue;
      throw InputError{fmt::format("the snapshot's field \"{}\" cannot hold {} at ({}, {})", field.name,
                                   values(x, y - rows.first), x, y)};
    }
  }
}

void check_snapshot(const WorldSnapshot& snapshot, Rows rows, const WorldPlan& plan) {
  if (snapshot.steps < 0 || snapshot.steps > int64{1} << 62)
    throw InputError{fmt::format("a snapshot cannot be at step {}", snapshot.steps)};
  check_same_names(joined_names(snapshot.fields), joined_names(plan.fields), "fields");
  check_same_names(joined_names(snapshot.populations), joined_names(plan.populations), "populations");
  for (const WorldSnapshot::Field& field : snapshot.fields) check_saved_field(field, rows, plan);
  for (std::size_t index = 0; index < plan.populations.size(); ++index) {
    const RulePart& part = plan.populations[index];
    const WorldSnapshot::Population& saved = snapshot.populations[index];
    std::vector<CounterValue> counters;
    for (const std::string& name : part.rule.counters()) counters.push_back({name});
    check_same_names(joined_names(saved.counters), joined_names(counters), "counters of " + part.title());
    check_same_names(joined_names(saved.agents.state), joined_names(part.agents->members()),
                     "columns of " + part.title());
    check_agents(plan, part, saved);
  }
}

/// The audience gets `rows`, which are those of the strips that it hears from.
Future<WorldSnapshot> snapshot_of(const std::shared_ptr<WorldState>& world, Rows rows,
                                  Member::Audience audience) {
  const bool is_own_audience = audience == Member::Audience::own_leader && world->followers.empty();
  return submit_on(
      world, world->plan(), false, [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
        WorldSnapshot snapshot{strip.time().steps, strip.time().halted != 0};
        for (const FieldPart& part : plan.fields) {
          std::vector<float> own = part.field->read(device, {0, rows.first, plan.shape.width, rows.count});
          if (!is_own_audience) own = strip.member.concatenate(std::move(own), audience);
          snapshot.fields.push_back({part.name, {plan.shape.width, rows.count, std::move(own)}});
        }
        for (const RulePart& part : plan.populations)
          snapshot.populations.push_back(gather_agents(strip.member, part.agents->save(device), audience));
        return snapshot;
      });
}

Future<void> restore_rows(const std::shared_ptr<WorldState>& world, Rows rows, WorldSnapshot snapshot) {
  const auto checked = world->plan();
  on_all_ranks(world->member.network(), [&] { check_snapshot(snapshot, rows, *checked); });
  const auto saved = std::make_shared<const WorldSnapshot>(std::move(snapshot));
  return submit_on(world, checked, true,
                   [rows, saved](Device& device, WorldState& strip, const WorldPlan& plan) {
                     for (std::size_t index = 0; index < plan.fields.size(); ++index) {
                       const FieldPart& part = plan.fields[index];
                       part.field->write(device, {0, rows.first, plan.shape.width, rows.count},
                                         saved->fields[index].values.cells.data());
                       part.trays.clear(device);  // one of them holds the last step's tallies
                     }
                     for (std::size_t index = 0; index < plan.populations.size(); ++index) {
                       strip.load_agents(device, plan, index, saved->populations[index]);
                       for (const FieldBinding& binding : plan.populations[index].bindings)
                         binding.takes.clear(device);  // their steps may come again
                     }
                     strip.set_clock(device, saved->steps, saved->stopped);
                   });
}

}  // namespace

Future<WorldSummary> World::summary() const {
  return submit_on(state_.lock(), state_->plan(), false,
                   [](Device& device, const WorldState& world, const WorldPlan& plan) {
                     WorldSummary summary{world.time().steps, world.time().halted != 0,
                                          derive(0, world.time().steps)};
                     const auto add = [&](const std::string& name, uint64 digest) {
                       summary.digest += derive(hash_name(name.c_str()), digest);
                     };
                     for (const FieldPart& part : plan.fields) {
                       summary.fields.push_back({part.field->summarize(device, world.totals()), part.name});
                       add(part.name, summary.fields.back().digest);
                     }
                     for (const RulePart& part : plan.populations) {
                       summary.populations.push_back(part.agents->summarize(device, world.member));
                       add(part.name, summary.populations.back().digest);
                     }
                     return summary;
                   });
}

Future<WorldSnapshot> World::snapshot() const {
  return snapshot_of(state_.lock(), {0, height()}, Member::Audience::leaders);
}

Future<void> World::restore(WorldSnapshot snapshot) const {
  return restore_rows(state_.lock(), {0, height()}, std::move(snapshot));
}

namespace detail {

void copy_state(const std::shared_ptr<WorldState>& from, const std::shared_ptr<WorldState>& to) {
  const Rows rows = from->rows_here();
  restore_rows(to, rows, snapshot_of(from, rows, Member::Audience::leaders).get()).get();
}

Network* network_of(const World& world) { return state_of(world)->member.network(); }

Rows rows_here(const World& world) { return state_of(world)->rows_here(); }

Future<WorldSnapshot> snapshot_here(const World& world) {
  return snapshot_of(state_of(world), rows_here(world), Member::Audience::own_leader);
}

Future<void> restore_here(const World& world, WorldSnapshot snapshot) {
  return restore_rows(state_of(world), rows_here(world), std::move(snapshot));
}

void for_each_batch_of_agents(const World& world, const std::string& population,
                              const std::function<void(const AgentTable&)>& take) {
  if (network_of(world) == nullptr) return take(world.population(population).download().get());
  const auto state = state_of(world);
  const int64 shares = int64{state->member.team_size()} * network_of(world)->in_job().ranks;
  const auto most_each =
      static_cast<std::size_t>(world.population(population).summary().get().count / shares + 256);
  constexpr uint64 no_more = -1;
  for (uint64 first = 0; first != no_more;) {
    // The batch ends at the first ID that some strip has no room for.
    const auto batch_from = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
      WorldSnapshot::Population own =
          plan.populations[plan.population_index(population)].agents->save(device);
      const std::vector<uint64>& ids = own.agents.ids;
      const std::size_t past = std::lower_bound(ids.begin(), ids.end(), first) - ids.begin() + most_each;
      const uint64 end = std::ranges::min(strip.member.all_gather(past < ids.size() ? ids[past] : no_more));
      own.agents =
          agents_where(own.agents, [&](std::size_t row) { return ids[row] >= first && ids[row] < end; });
      return std::pair{gather_agents(strip.member, std::move(own)).agents, end};
    };
    const auto [agents, end] = submit_on(state, state->plan(), false, batch_from).get();
    take(agents);
    first = end;
  }
}

}  // namespace detail
}  // namespace stigmo
