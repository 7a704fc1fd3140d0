#include "plan/layout.hpp"

#include <stigmo/kernels/detail/stages/take_stages.hpp>

namespace stigmo::detail {

void lay_out(WorldPlan& plan, Executor& executor, Rows fed_rows) {
  drop_scratch_space(plan);
  for (FieldPart& part : plan.fields) {
    for (SourcePart& source : part.sources) source.allocate(*part.field, fed_rows);
  }
  for (std::vector<RulePart>* parts : {&plan.populations, &plan.cell_rules}) {
    for (RulePart& part : *parts) part.code = &plan.code_on(executor, part.rule);
  }
}

void upload_sources(Device& device, const WorldPlan& plan) {
  for (const FieldPart& part : plan.fields) {
    for (const SourcePart& source : part.sources) source.upload(device);
  }
}

void drop_scratch_space(WorldPlan& plan) {
  plan.bids = {};
  for (FieldPart& part : plan.fields) {
    part.accumulators = part.queues = part.crowds = {};
    part.takers = 0;
  }
  for (RulePart& part : plan.populations) {
    part.pending = {};
    for (FieldBinding& binding : part.bindings) binding.takes = {};
  }
}

void provide_scratch(RulePart& part, WorldPlan& plan, Executor& executor,
                     std::vector<ZeroedAllocation>& fresh) {
  const auto zeroed = [&](uint64 bytes, const std::string& purpose) {
    return fresh.emplace_back(executor, bytes, purpose);
  };
  const int64 capacity = std::max<int64>(part.agents->capacity(), 1);
  const uint64 cells = row_pitch(plan.shape.width) * plan.held_rows.count;
  for (FieldBinding& binding : part.bindings) {
    FieldPart& field = plan.fields[binding.field];
    const std::string purpose = part.title() + " on field \"" + field.name + '"';
    if (binding.member.type == MemberType::field && !field.accumulators)
      field.accumulators = zeroed(field.accumulator_bytes(), purpose);
    if (binding.member.type != MemberType::stock) continue;
    if (!field.queues) field.queues = zeroed(field.queue_bytes(), purpose);
    if (binding.takes) continue;
    binding.takes = zeroed(capacity * sizeof(Take), purpose);
    field.takers += capacity;
    if (field.takers >= 4 * int64{Crowd::min_takes})
      field.crowds = zeroed(CrowdTable::bytes_for(field.takers), purpose);
  }
  if (part.claims && !plan.bids) plan.bids = zeroed(cells * sizeof(uint64), "claims of " + part.title());
  if (part.settles() && !part.pending.as<void>())
    part.pending = {executor, capacity * Pending::slot_bytes, part.title()};
}

std::vector<ZeroedAllocation> provide_scratch_space(WorldPlan& plan, Executor& executor) {
  std::vector<ZeroedAllocation> fresh;
  for (std::vector<RulePart>* parts : {&plan.populations, &plan.ghosts}) {
    for (RulePart& part : *parts) provide_scratch(part, plan, executor, fresh);
  }
  return fresh;
}

}  // namespace stigmo::detail
