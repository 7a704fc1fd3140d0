#include "partition/subdomain.hpp"

#include <algorithm>

#include "field/topology.hpp"
#include "plan/layout.hpp"

namespace stigmo::detail {
namespace {

int32 longest_reach_of(const std::vector<RulePart>& parts) {
  float longest = 0;
  for (const RulePart& part : parts) longest = max(longest, part.reach);
  return static_cast<int32>(longest);
}

// Works backward from the strip's own rows at the end of a step. Diffusion reads one more row, and cell rules
// read their reach beyond that. Agents that start within their reach of those rows may change them. With
// contests, these agents' results depend on all agents that start within two more reaches. Every such agent
// reads the fields one reach further.
Depths depths_for(const WorldPlan& plan) {
  const int32 changed = 1 + longest_reach_of(plan.cell_rules);
  const int32 stride =
      plan.populations.empty() ? 0 : longest_reach_of(plan.populations) + 1;  // a position may round up
  const bool has_contests = std::ranges::any_of(plan.populations, &RulePart::settles);
  const int32 ghosts = changed + (has_contests ? 3 : 1) * stride;
  return {stride, ghosts, plan.only_diffuses() ? max_steps_in_pass : ghosts + stride};
}

}  // namespace

const WorldPlan& Subdomain::localize(Device& device, const std::shared_ptr<const WorldPlan>& whole) {
  if (whole == whole_) return plan_;
  for (std::size_t index = 0; index < plan_.populations.size(); ++index)
    set_aside_[index] = plan_.populations[index].agents;
  whole_ = whole;
  plan_ = *whole;
  strips_ = strips_of(plan_.shape, engine_rank_);
  for (FieldPart& part : plan_.fields) part.field = part_for(part.field, engine_rank_);
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    if (const auto known = set_aside_.extract(index)) plan_.populations[index].agents = known.mapped();
  }
  depths_ = depths_for(plan_);
  plan_.ruled_rows = strips_.around(engine_rank_.index(), 1);
  lay_out(plan_, executor_, strips_.around(engine_rank_.index(), depths_.halo));
  upload_sources(device, plan_);
  deepen_fields(device);
  is_distributed_ = false;
  return plan_;
}

// Rules index all fields with one offset, so all fields must hold the same rows.
void Subdomain::deepen_fields(Device& device) {
  int32 held_depth = depths_.halo;
  for (const FieldPart& part : plan_.fields) held_depth = max(held_depth, part.field->held_depth());
  for (const FieldPart& part : plan_.fields) {
    part.field->hold(device, held_depth);
    part.field->set_halo_depth(device, depths_.halo);
  }
  const Rows held = strips_.around(engine_rank_.index(), held_depth);
  if (held == plan_.held_rows && (plan_.table || !plan_.options.table)) return;
  plan_.held_rows = held;
  plan_.table = BuiltTable::for_rows(executor_, device, plan_.options.table, held);
  is_distributed_ = false;
}

void Subdomain::refresh_fields(Device& device) const {
  for (const FieldPart& part : plan_.fields) part.field->refresh(device, depths_.halo);
}

void Subdomain::note_changes() const {
  for (const FieldPart& part : plan_.fields) {
    if (!is_fixed(part)) part.field->note_change(1);
  }
}

StripStores& Subdomain::edit_agents() {
  is_distributed_ = false;
  return stores_;
}

void Subdomain::redistribute(Device& device) {
  deepen_fields(device);  // a query may have deepened a field's halo
  if (is_distributed_) return;
  sums_.arrange(device, executor_, engine_rank_);
  migration_.arrange(device, depths_);
  drop_scratch_space(plan_);
  stores_.reserve(device, migration_);
  for (const ZeroedAllocation& scratch : provide_scratch_space(plan_, executor_)) scratch.clear(device);
  send_agents(device);
  migration_.receive(device, std::nullopt);
  is_distributed_ = true;
}

void Subdomain::recover_from_halt(Device& device) {
  for (const FieldPart& part : plan_.fields) part.field->note_change();
  is_distributed_ = false;
  redistribute(device);
}

}  // namespace stigmo::detail
