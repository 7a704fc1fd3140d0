#include "world_state.hpp"

#include <algorithm>
#include <stigmo/kernels/detail/totals.hpp>
#include <stigmo/kernels/detail/world_kernels.hpp>

#include "grid/topology.hpp"

namespace stigmo::detail {
namespace {

uint64 next_world_serial() {
  static std::atomic<uint64> last{0};
  return ++last;
}

std::unique_lock<std::mutex> lock_with_room(Executor& executor, std::mutex& mutex) {
  executor.wait_for_room();  // not under the lock, which a task may need
  return std::unique_lock{mutex};
}

}  // namespace

WorldState::WorldState(Executor& executor, std::string name, const WorldOptions& options)
    : Resource{executor, std::move(name)}, serial_{next_world_serial()} {
  const FieldShape shape = checked_shape({.width = options.width, .height = options.height, .edges = options.edges, .table = options.table});
  clock_ = {executor, sizeof(WorldClock), this->name()};
  totals_ = {executor, sizeof(FieldTotals), this->name()};
  plan_ = std::make_shared<WorldPlan>(WorldPlan{options, shape, BuiltTable::on(executor, options.table)});
}

std::shared_ptr<const WorldPlan> WorldState::plan() const {
  const std::lock_guard lock{mutex_};
  return plan_;
}

void WorldState::set_clock(Device& device, int64 steps, bool stopped) {
  time_ = {steps, stopped, 0};
  device.launch(set_clock_kernel, {1}, clock(), time_);
}

std::vector<Use> uses_of(const std::shared_ptr<WorldState>& world, const WorldPlan& plan, bool is_written) {
  std::vector<Use> uses{{world, is_written}};
  for (const FieldPart& part : plan.fields) uses.push_back({part.field, is_written});
  if (plan.table) uses.push_back(reads(plan.table));
  return uses;
}

PlanEdit::PlanEdit(std::shared_ptr<WorldState> edited)
    : world{std::move(edited)}, lock_{lock_with_room(world->executor(), world->mutex_)}, plan{*world->plan_} {
  world->check();
}

ZeroedBlock PlanEdit::zeroed(uint64 bytes, const std::string& purpose) {
  return fresh_.emplace_back(world->executor(), bytes, purpose);
}

void PlanEdit::check_new_name(const std::string& name) const {
  const auto is_plain = [](unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '-'; };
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
  world->executor().submit_at_once({uses_of(world, *next, true)},
                                   [state = world.get(), next, fresh = std::move(fresh_), work = std::move(work)](Device& device) {
                                     for (const ZeroedBlock& block : fresh) block.clear(device);
                                     if (work) work(device, *state, *next);
                                   });
  world->plan_ = std::move(next);
}

}  // namespace stigmo::detail
