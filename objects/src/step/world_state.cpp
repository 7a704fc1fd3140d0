#include "step/world_state.hpp"

#include <algorithm>
#include <stigmo/kernels/detail/field/totals.hpp>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>
#include <tuple>

#include "field/topology.hpp"

namespace stigmo::detail {
namespace {

uint64 next_world_serial() {
  static std::atomic<uint64> last{0};
  return ++last;
}

std::unique_lock<TaskSafeMutex> lock_with_capacity(Executor& executor, TaskSafeMutex& mutex) {
  executor.wait_for_capacity();  // not under the lock, which a task may need
  return std::unique_lock{mutex};
}

}  // namespace

FieldShape checked_shape(const WorldOptions& options) {
  return checked_shape(GridOptions{
      .width = options.width, .height = options.height, .edges = options.edges, .table = options.table});
}

WorldState::WorldState(Executor& executor, std::string name, const WorldOptions& options, EngineRank place)
    : Resource{executor, std::move(name)}, Part{std::move(place)}, serial_{next_world_serial()} {
  const FieldShape shape = checked_shape(options);
  clock_ = {executor, sizeof(WorldClock), this->name()};
  totals_ = {executor, sizeof(FieldTotals), this->name()};
  WorldPlan plan{
      .options = options, .shape = shape, .held_rows = {0, shape.height}, .ruled_rows = {0, shape.height}};
  if (engine_rank.is_alone()) {
    plan.table = BuiltTable::on(executor, options.table);
  } else {
    subdomain_ = std::make_unique<Subdomain>(executor, engine_rank);
  }
  plan_ = std::make_shared<WorldPlan>(std::move(plan));
}

Rows WorldState::rows_here() const {
  const Strips strips = strips_of(plan()->shape, engine_rank);
  const int32 first = strips.own(engine_rank.index()).first;
  return {first, strips.own(engine_rank.index() + static_cast<int32>(followers.size())).end() - first};
}

void WorldState::load_agents(Device& device, const WorldPlan& plan, std::size_t population,
                             const WorldSnapshot::Population& all) const {
  subdomain_ ? subdomain_->edit_agents().load(device, population, all)
             : plan.populations[population].agents->load(device, all);
}

void WorldState::read_clock(Device& device) {
  device.read(&time_, clock());
  if (engine_rank.is_alone()) return;
  const auto order = [](const WorldClock& time) {
    return std::tuple{time.fault == 0, time.steps + time.faulty_offset, ~time.fault};
  };
  const std::vector<WorldClock> all = engine_rank.all_gather(time_);
  time_ = std::ranges::min(all, {}, order);
  for (const WorldClock& other : all) {
    for (int32 kind = 0; kind < rounded_kinds; ++kind)
      time_.rounded[kind] = max(time_.rounded[kind], other.rounded[kind]);
  }
}

std::shared_ptr<const WorldPlan> WorldState::plan() const {
  const std::lock_guard lock{mutex_};
  return plan_;
}

void WorldState::set_clock(Device& device, int64 steps, bool stopped) {
  time_ = {.steps = steps, .rounded = {time_.rounded[rounded_moves], time_.rounded[rounded_deposits]}};
  if (stopped) time_.halt(1);
  device.launch(set_clock_kernel, {1}, clock(), time_);
}

std::vector<Use> uses_of(const std::shared_ptr<WorldState>& world, const WorldPlan& plan, bool is_written) {
  std::vector<Use> uses{{world, is_written}};
  for (const FieldPart& part : plan.fields)
    uses.push_back({part_for(part.field, world->engine_rank), is_written});
  if (plan.table) uses.push_back(reads(plan.table));
  return uses;
}

PlanEdit::PlanEdit(std::shared_ptr<WorldState> edited)
    : world{std::move(edited)},
      lock_{lock_with_capacity(world->executor(), world->edit_mutex_)},
      plan{*world->plan_} {
  world->check();
}

void PlanEdit::check_new_name(const std::string& name) const {
  const auto is_plain = [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (name.empty() || !std::all_of(name.begin(), name.end(), is_plain)) {
    throw InputError{'"' + name + "\" cannot name a part of a world: use letters, digits, '_' and '-'"};
  }
  const auto is_among = [&](const auto& parts) {
    return std::any_of(parts.begin(), parts.end(), [&](const auto& part) { return part.name == name; });
  };
  if (is_among(plan.fields) || is_among(plan.populations) || is_among(plan.cell_rules)) {
    throw InputError{"the world has a field, population or cell rule named \"" + name + "\" already"};
  }
}

void PlanEdit::commit(Work work) {
  auto next = std::make_shared<const WorldPlan>(std::move(plan));
  const auto prepare = [fresh = std::move(fresh_), work = std::move(work)](Device& device, WorldState& state,
                                                                           const WorldPlan& local) {
    for (const ZeroedAllocation& allocation : fresh) allocation.clear(device);
    if (work) work(device, state, local);
  };
  const std::lock_guard lock{world->mutex_};
  submit_on_parts_at_once(world, world_jobs(next, true, prepare));
  world->plan_ = std::move(next);
}

}  // namespace stigmo::detail
