// Snapshots: reading a world's state, and restoring it.
#include <fmt/format.h>

#include <numeric>
#include <stigmo/objects/detail/wording.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "agents/agent_tables.hpp"
#include "field/arguments.hpp"
#include "field/topology.hpp"
#include "step/world_state.hpp"
#include "world/events.hpp"
#include "world/plan_edit.hpp"
#include "world/spawning.hpp"

namespace stigmo {
namespace {

using namespace detail;

void check_same_names(const Names& saved, const Names& own, const std::string& what) {
  if (saved == own) return;
  throw InputError{fmt::format("the snapshot's {} are [{}], and the world's are [{}]", what,
                               list_names(saved), list_names(own))};
}

void check_saved_field(const WorldSnapshot::Field& field, Rows rows, const WorldPlan& plan,
                       const MapBand& walls) {
  const Raster<float>& values = field.values;
  const FieldShape& shape = plan.domain.shape;
  const Raster<float> own = shape.raster_of<float>(rows.count, {});
  if (values.width != own.width || values.height != own.height || values.depth != own.depth ||
      std::ssize(values.cells) != int64{shape.width} * rows.count) {
    throw InputError{
        fmt::format("the snapshot's field \"{}\" does not have {} cells", field.name, shape.size_text())};
  }
  for (int32 y = rows.first; y < rows.end(); ++y) {
    for (int32 x = 0; x < shape.width; ++x) {
      if (abs(values(x, y - rows.first)) <= (walls.is_wall({x, y}) ? 0 : value_limit)) continue;
      throw InputError{fmt::format("the snapshot's field \"{}\" cannot hold {} at {}", field.name,
                                   values(x, y - rows.first), cell_text(shape, {x, y}))};
    }
  }
}

void check_snapshot(const WorldSnapshot& snapshot, Rows rows, const WorldPlan& plan) {
  if (snapshot.steps < 0 || snapshot.steps > int64{1} << 62)
    throw InputError{fmt::format("a snapshot cannot be at step {}", snapshot.steps)};
  check_same_names(names_of(snapshot.fields), names_of(plan.fields), "fields");
  std::vector<const RulePart*> counting;
  Names rules = names_of(plan.populations);
  for (const RulePart& part : plan.cell_rules) {
    if (!part.counts) continue;
    counting.push_back(&part);
    rules.push_back(part.name);
  }
  check_same_names(names_of(snapshot.populations), rules,
                   counting.empty() ? "populations" : "populations and counting cell rules");
  for (std::size_t index = plan.populations.size(); const RulePart* part : counting) {
    const WorldSnapshot::Population& saved = snapshot.populations[index++];
    check_same_names(names_of(saved.counters), part->rule.counters(), "counters of " + part->title());
    if (saved.agents.size() != 0) throw InputError{"the snapshot has agents for " + part->title()};
  }
  const MapBand walls = walls_in(plan.options.table, rows);
  for (const WorldSnapshot::Field& field : snapshot.fields) check_saved_field(field, rows, plan, walls);
  for (std::size_t index = 0; index < plan.populations.size(); ++index) {
    const RulePart& part = plan.populations[index];
    const WorldSnapshot::Population& saved = snapshot.populations[index];
    check_same_names(names_of(saved.counters), part.rule.counters(), "counters of " + part.title());
    check_same_names(names_of(saved.agents.state), names_of(part.agents->members()),
                     "columns of " + part.title());
    check_agents(plan, part, saved, walls);
  }
}

/// Gathers a snapshot of `rows` on the recipients. `rows` must be the rows of the strips that send to them.
Future<WorldSnapshot> snapshot_of(const std::shared_ptr<WorldState>& world, Rows rows,
                                  EngineRank::Recipients recipients) {
  const bool is_own_recipient = recipients == EngineRank::Recipients::own_leader && world->followers.empty();
  return submit_reading(world, [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
    WorldSnapshot snapshot{strip.time().steps, strip.time().halted != 0};
    for (const FieldPart& part : plan.fields) {
      std::vector<float> own = part.field->read(device, {0, rows.first, plan.domain.shape.width, rows.count});
      if (!is_own_recipient) own = strip.engine_rank.concatenate(std::move(own), recipients);
      snapshot.fields.push_back({part.name, plan.domain.shape.raster_of(rows.count, std::move(own))});
    }
    for (const RulePart& part : plan.populations)
      snapshot.populations.push_back(gather_agents(strip.engine_rank, part.agents->save(device), recipients));
    for (CellRuleSummary& rule : strip.read_cell_counters(device, plan))
      snapshot.populations.push_back({.name = std::move(rule.name), .counters = std::move(rule.counters)});
    return snapshot;
  });
}

/// The snapshot holds this process's share if `is_share` is set, and otherwise the whole world.
Future<void> restore_rows(const std::shared_ptr<WorldState>& world, bool is_share, WorldSnapshot snapshot) {
  const Rows rows = is_share ? rows_here(world) : Rows{0, world->shape().height};
  Network* const network = world->engine_rank.network();
  // The snapshot must fit the walls that the events leave at its step, and a room that is not given grows.
  WorldPlan fitted = *world->plan();
  if (fitted.events) {
    fitted = PlanLock{world}.current();
    skip_to_step(fitted, max<int64>(snapshot.steps, 0));
  }
  for (RulePart& part : fitted.populations) part.room = part.is_room_given ? part.room : INT32_MAX;
  on_all_ranks(network, [&] { check_snapshot(snapshot, rows, fitted); });
  for (std::size_t index = 0; index < fitted.populations.size(); ++index) {
    const std::vector<int64> counts =
        all_gather_values(is_share ? network : nullptr, std::ssize(snapshot.populations[index].agents));
    make_room(world, index, std::reduce(counts.begin(), counts.end()));
  }
  if (fitted.events) {
    PlanEdit edit{world};
    edit.commit(std::bind_front(do_work, skip_to_step(edit.plan, snapshot.steps)));
  }
  const auto saved = std::make_shared<const WorldSnapshot>(std::move(snapshot));
  return submit_writing(world, [rows, saved](Device& device, WorldState& strip, const WorldPlan& plan) {
    for (std::size_t index = 0; index < plan.fields.size(); ++index) {
      plan.fields[index].field->write(device, {0, rows.first, strip.shape().width, rows.count},
                                      saved->fields[index].values.cells.data());
    }
    for (std::size_t index = 0; index < plan.populations.size(); ++index)
      strip.load_agents(device, plan, index, saved->populations[index]);
    strip.write_cell_counters(device, plan, std::span{saved->populations}.subspan(plan.populations.size()));
    refill_scratch(device, plan);
    strip.set_clock(device, saved->steps, saved->stopped);
  });
}

}  // namespace

Future<WorldSnapshot> World::snapshot() const {
  return snapshot_of(state_.lock(), {0, state_->shape().height}, EngineRank::Recipients::leaders);
}

Future<void> World::restore(WorldSnapshot snapshot) const {
  return restore_rows(state_.lock(), false, std::move(snapshot));
}

namespace detail {

void copy_state(const std::shared_ptr<WorldState>& from, const std::shared_ptr<WorldState>& to) {
  restore_rows(to, false, snapshot_of(from, rows_here(from), EngineRank::Recipients::leaders).get()).get();
}

Future<WorldSnapshot> snapshot_here(const World& world) {
  state_of(world)->check();
  return snapshot_of(state_of(world), rows_here(world), EngineRank::Recipients::own_leader);
}

Future<void> restore_here(const World& world, WorldSnapshot snapshot) {
  return restore_rows(state_of(world), true, std::move(snapshot));
}

}  // namespace detail
}  // namespace stigmo
