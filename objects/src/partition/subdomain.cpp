#include "partition/subdomain.hpp"

#include <stigmo/kernels/detail/field/exact_sum.hpp>

#include "field/topology.hpp"

namespace stigmo::detail {

const WorldPlan& Subdomain::localize(Device& device, const std::shared_ptr<const WorldPlan>& whole) {
  if (whole == whole_) return plan_;
  for (std::size_t index = 0; index < plan_.populations.size(); ++index)
    set_aside_[index] = plan_.populations[index].agents;
  whole_ = whole;
  if (topology_of(plan_.options.table) != topology_of(whole->options.table)) plan_.domain.table = nullptr;
  plan_.domain = std::exchange(plan_, *whole).domain;
  plan_.choose_code(executor_);
  for (FieldPart& part : plan_.fields) {
    part.field = part_for(part.field, engine_rank_);
    part.field->move_seams(device, strips());  // a new field has the seams with which the world began
  }
  for (std::size_t index = 0; index < plan_.populations.size(); ++index) {
    if (const auto known = set_aside_.extract(index)) plan_.populations[index].agents = known.mapped();
  }
  is_distributed_ = false;
  return plan_;
}

bool Subdomain::move_seams(Device& device, std::vector<int32> seams) {
  if (!set_aside_.empty()) return false;
  Domain& domain = plan_.domain;
  domain.strips.seams = std::move(seams);
  // All that is derived from the rows goes first, to make room.
  plan_.arrays.clear();
  domain.table = nullptr;
  domain.held_rows = {};
  for (RulePart& part : plan_.populations) part.ghosts = nullptr;
  for (const FieldPart& part : plan_.fields) part.field->move_seams(device, domain.strips);
  for (std::size_t index = 0; index < plan_.populations.size(); ++index)
    edit_agents().hand_over(device, index);
  deepen(device, depths_);
  return true;
}

// Rules index all fields with one offset, so all fields must hold the same rows.
void Subdomain::deepen(Device& device, Depths depths) {
  if (std::exchange(depths_, depths) != depths) is_distributed_ = false;
  int32 held_depth = depths_.halo;  // a query may have deepened a field further
  for (const FieldPart& part : plan_.fields) held_depth = max(held_depth, part.field->held_depth());
  for (const FieldPart& part : plan_.fields) {
    part.field->hold(device, held_depth);
    part.field->set_halo_depth(device, depths_.halo);
  }
  const Rows held = plan_.domain.around(held_depth);
  if (held == plan_.domain.held_rows && (plan_.domain.table || !plan_.options.table)) return;
  plan_.domain.held_rows = held;
  plan_.arrays.clear();
  plan_.domain.table = BuiltTable::for_rows(executor_, device, plan_.options.table, held);
  is_distributed_ = false;
}

SlotRange Subdomain::interior_slots(Device& device, std::size_t population) const {
  const RulePart& part = plan_.populations[population];
  return part.agents->interior_slots(device, part.sight(), depths_.stride);
}

void Subdomain::await_halos(Device& device) const {
  for (const FieldPart& part : plan_.fields) part.field->await_halo(device);
}

void Subdomain::refresh_fields(Device& device) const {
  await_halos(device);
  for (const FieldPart& part : plan_.fields) part.field->refresh(device, depths_.halo);
}

StripStores& Subdomain::edit_agents() {
  is_distributed_ = false;
  return stores_;
}

void Subdomain::provide_scratch(Device& device) {
  fill_arrays(device, plan_, provide_arrays(plan_, executor_));
}

void Subdomain::redistribute(Device& device) {
  if (is_distributed_) return;
  sums_.arrange(device, executor_, engine_rank_, max(sizeof(ExactSum), sizeof(PopulationCounts)));
  migration_.arrange(device, depths_);
  std::erase_if(plan_.arrays, [](const auto& array) { return array.first.kind->role == ArrayKind::scratch; });
  stores_.reserve(device, migration_);
  provide_scratch(device);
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
