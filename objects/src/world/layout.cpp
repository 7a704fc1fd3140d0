#include "layout.hpp"

#include "binding.hpp"
#include "rule_source.hpp"

namespace stigmo::detail {

void lay_out(WorldPlan& plan, Executor& executor, Rows fed_rows) {
  drop_scratch_space(plan);
  for (FieldPart& part : plan.fields) {
    for (SourcePart& source : part.sources) source.allocate(*part.field, fed_rows);
  }
  for (std::vector<RulePart>* parts : {&plan.populations, &plan.cell_rules}) {
    for (RulePart& part : *parts) part.code = &code_for(part.rule, executor.info().compute_capability);
  }
}

void upload_sources(Device& device, const WorldPlan& plan) {
  for (const FieldPart& part : plan.fields) {
    for (const SourcePart& source : part.sources) source.upload(device);
  }
}

void drop_scratch_space(WorldPlan& plan) {
  plan.bids = {};
  for (FieldPart& part : plan.fields) part.trays = part.queues = {};
  for (RulePart& part : plan.populations) {
    part.pending = {};
    for (FieldBinding& binding : part.bindings) binding.takes = {};
  }
}

std::vector<ZeroedBlock> provide_scratch_space(WorldPlan& plan, Executor& executor) {
  std::vector<ZeroedBlock> fresh;
  for (std::vector<RulePart>* parts : {&plan.populations, &plan.ghosts}) {
    for (RulePart& part : *parts) provide_scratch(part, plan, executor, fresh);
  }
  return fresh;
}

}  // namespace stigmo::detail
