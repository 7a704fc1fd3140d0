#include "step/world_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/kernels/detail/field/totals.hpp>
#include <stigmo/kernels/detail/fused/report.hpp>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>
#include <tuple>

#include "agents/agent_tables.hpp"
#include "field/topology.hpp"

namespace stigmo::detail {
namespace {

using CellCounters = std::array<int64, max_counters>;

uint64 next_world_serial() {
  static std::atomic<uint64> last{0};
  return ++last;
}

}  // namespace

FieldShape checked_shape(const WorldOptions& options) {
  for (const auto& [name, unit] : {std::pair{"cell_size", options.cell_size}, {"dt", options.dt}}) {
    if (!(unit >= 1e-30 && unit <= 1e30))
      throw InputError{fmt::format("{} is {}, but must be from 1e-30 to 1e30", name, unit)};
  }
  return checked_shape(GridOptions{.width = options.width,
                                   .height = options.height,
                                   .edges = options.edges,
                                   .table = options.table,
                                   .depth = options.depth});
}

WorldState::WorldState(Executor& executor, std::string name, const WorldOptions& options, EngineRank place)
    : Resource{executor, std::move(name)},
      Part{std::move(place)},
      serial_{next_world_serial()},
      shape_{checked_shape(options)},
      clock_{executor, sizeof(WorldClock), this->name()},
      totals_{executor, sizeof(FieldTotals) + sizeof(PassReport) + max_cell_rules * sizeof(CellCounters),
              this->name()} {
  Domain domain{shape_, strips_of(shape_, engine_rank), engine_rank.index(), {0, shape_.height}};
  if (engine_rank.is_alone()) {
    domain.table = BuiltTable::on(executor, options.table);
  } else {
    subdomain_ = std::make_unique<Subdomain>(executor, engine_rank, domain);
    balancer_ = std::make_unique<SeamBalancer>(executor, engine_rank, *subdomain_);
  }
  plan_ = std::make_shared<WorldPlan>(WorldPlan{options, std::move(domain)});
}

Rows WorldState::rows_here_among(const Strips& strips) const {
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
    return std::tuple{time.fault == 0, time.steps + time.last_offset, ~time.fault};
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
  is_plan_shared_ = true;
  return plan_;
}

std::shared_ptr<const WorldPlan> WorldState::standing(const std::shared_ptr<const WorldPlan>& queued) const {
  // A queued plan of the same generation is the leader's version of this one. A strip that took it would
  // arrange its exchanges anew while the leader did not.
  if (plan_of_event_ && plan_of_event_->generation < queued->generation) plan_of_event_ = nullptr;
  return plan_of_event_ ? plan_of_event_ : queued;
}

void WorldState::advance_plan(std::shared_ptr<WorldPlan> next) {
  ++next->generation;
  plan_of_event_ = next;
  if (!engine_rank.leads()) return;
  const std::lock_guard lock{mutex_};
  plan_ = std::move(next);
  is_plan_shared_ = true;
}

const WorldPlan& WorldState::localize(Device& device, const std::shared_ptr<const WorldPlan>& queued) const {
  const std::shared_ptr<const WorldPlan> whole = standing(queued);
  return subdomain_ ? subdomain_->localize(device, whole) : *whole;
}

std::shared_ptr<Field> WorldState::field(std::size_t index) const {
  const std::lock_guard lock{mutex_};
  return plan_->fields[index].field;
}

std::size_t WorldState::field_index(const std::string& name) const {
  const std::lock_guard lock{mutex_};
  const auto found = field_indices_.find(name);
  return found == field_indices_.end() ? plan_->field_index(name) : found->second;
}

PassReport* WorldState::pass_report() const { return reinterpret_cast<PassReport*>(totals() + 1); }

int64* WorldState::cell_counters(std::size_t cell_rule) const {
  return reinterpret_cast<int64*>(pass_report() + 1) + cell_rule * max_counters;
}

std::vector<CellRuleSummary> WorldState::read_cell_counters(Device& device, const WorldPlan& plan) const {
  std::vector<CellRuleSummary> rules;
  for (std::size_t index = 0; index < plan.cell_rules.size(); ++index) {
    const RulePart& part = plan.cell_rules[index];
    if (!part.counts) continue;
    CellCounters own{};
    device.read(own.data(), cell_counters(index), max_counters);
    const std::vector<CellCounters> shares = engine_rank.all_gather(own);
    std::vector<CounterValue>& counters = rules.emplace_back(CellRuleSummary{part.name}).counters;
    for (const std::string& name : part.rule.counters()) {
      int64 sum = 0;
      for (const CellCounters& share : shares) sum = wrapping_sum(sum, share[counters.size()]);
      counters.push_back({name, sum});
    }
  }
  return rules;
}

void WorldState::write_cell_counters(Device& device, const WorldPlan& plan,
                                     std::span<const WorldSnapshot::Population> counters) const {
  auto saved = counters.begin();
  for (std::size_t index = 0; index < plan.cell_rules.size(); ++index) {
    if (!plan.cell_rules[index].counts) continue;
    CellCounters own{};
    if (engine_rank.index() == 0) std::ranges::transform(saved->counters, own.begin(), &CounterValue::value);
    device.write(cell_counters(index), own.data(), max_counters);
    device.synchronize(Stream::compute);
    ++saved;
  }
}

void WorldState::set_clock(Device& device, int64 steps, bool stopped) {
  time_ = {.steps = steps, .rounded = {time_.rounded[rounded_moves], time_.rounded[rounded_deposits]}};
  if (stopped) time_.halt(1);
  device.launch(set_clock_kernel, {1}, clock(), time_);
}

void WorldState::resume_clock(Device& device) {
  time_ = {.steps = time_.steps + time_.last_offset,
           .fault = time_.fault,
           .rounded = {time_.rounded[rounded_moves], time_.rounded[rounded_deposits]}};
  device.launch(set_clock_kernel, {1}, clock(), time_);
}

Rows rows_here(const std::shared_ptr<WorldState>& world) {
  if (world->engine_rank.network() == nullptr) return world->first_rows_here();
  const auto ask = [](const std::shared_ptr<WorldState>& strip) {
    return Job{{{reads(strip)}}, [&state = *strip](Device& /*device*/) {
                 return state.rows_here_among(state.subdomain()->strips());
               }};
  };
  return submit_on_parts(world, ask).get();
}

std::vector<Use> uses_of(const std::shared_ptr<WorldState>& world, const WorldPlan& plan, bool is_written) {
  std::vector<Use> uses{{world, is_written}};
  for (const FieldPart& part : plan.fields)
    uses.push_back({part_for(part.field, world->engine_rank), is_written});
  if (plan.domain.table) uses.push_back(shares(plan.domain.table));
  return uses;
}

}  // namespace stigmo::detail
