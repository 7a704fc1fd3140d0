#include "plan/plan.hpp"

#include <algorithm>
#include <stigmo/kernels/detail/stages/deposits.hpp>

#include "field/topology.hpp"
#include "rules/rule_source.hpp"

namespace stigmo::detail {

Lattice Domain::lattice() const {
  const uint8* const passages = table ? table->passages() : nullptr;
  return {shape.width, shape.height, pitch(),         shape.edges,
          8,           passages,     held_rows.first, shape.height - held_rows.count};
}

std::string RulePart::title() const {
  return (rule.is_cell_rule() ? "cell rule \"" : "population \"") + name + '"';
}

bool RulePart::settles() const {
  if (!code->settle.name) return false;
  // Only a rule whose claims(...) does not hold can have a `settle` that has nothing to learn.
  const auto takes = [](const FieldBinding& binding) { return binding.member.type == MemberType::stock; };
  return claims || !code->may_claim || exposure.is_captured || exposure.is_sent_to ||
         std::ranges::any_of(bindings, takes) || std::ranges::any_of(named, &NamedBinding::captures);
}

bool RulePart::sees() const {
  return std::ranges::any_of(
      named, [](const NamedBinding& binding) { return binding.member.type == MemberType::population; });
}

const RuleCode& WorldPlan::code_on(const Executor& executor, const Rule& rule) const {
  const DeviceInfo& engine = executor.info();
  if (!options.check) return code_for(rule, engine.compute_capability, domain.shape.is_volume());
  if (engine.kind != EngineKind::cpu)
    throw InputError{"rules can be checked only on the CPU, and this world is on " + engine.name};
  return checked_code_for(rule);
}

void WorldPlan::choose_code(const Executor& executor) {
  for (std::vector<RulePart>* parts : {&populations, &cell_rules}) {
    for (RulePart& part : *parts) part.code = &code_on(executor, part.rule);
  }
}

// A checked rule must see each of an agent's steps only once, and the code for lanes leaves out the rest.
bool WorldPlan::allows_lanes(const RulePart& population) const {
  return !options.check && !options.fine_positions && !domain.shape.is_volume() &&
         !population.exposure.is_captured && !population.exposure.is_sent_to;
}

int64 WorldPlan::capacity() const {
  int64 room = 0;
  for (const RulePart& population : populations) room += population.room;
  return room;
}

float WorldPlan::deposit_limit() const {
  return deposit_budget / static_cast<float>(std::max<int64>(capacity(), 1));
}

uint64 WorldPlan::random_key(const std::string& name) const {
  return derive(mix(options.seed), hash_name(name.c_str()));
}

std::size_t WorldPlan::field_index(const std::string& name) const {
  return index_of(fields, name, "the world", "field");
}

std::size_t WorldPlan::population_index(const std::string& name) const {
  return index_of(populations, name, "the world", "population");
}

}  // namespace stigmo::detail
