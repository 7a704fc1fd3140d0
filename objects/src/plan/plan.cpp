#include "plan/plan.hpp"

#include <algorithm>
#include <stigmo/kernels/detail/field/field_kernels.hpp>
#include <stigmo/kernels/detail/stages/deposits.hpp>

#include "field/topology.hpp"
#include "rules/rule_source.hpp"

namespace stigmo::detail {

// A count and a head for each cell that the field holds, as later_takes expects them. The pitch is even.
uint64 FieldPart::queue_bytes() const {
  return field->pitch() * field->held_rows().count * (sizeof(uint32) + sizeof(uint64));
}

uint64* FieldPart::take_heads() const {
  if (!queues) return nullptr;
  return reinterpret_cast<uint64*>(queues.as<uint32>() + field->pitch() * field->held_rows().count);
}

int64 FieldPart::padded_cells() const {
  return round_up(tallied_cells(field->pitch(), field->held_rows().count), 256);
}

// Two planes of tallies, the remainders, the marks, and two notes.
uint64 FieldPart::accumulator_bytes() const {
  return padded_cells() * (2 + sizeof(int64)) + padded_cells() / patch_cells + 2 * sizeof(DepositNote);
}

DepositAccumulator FieldPart::accumulator(int64 step) const {
  if (!accumulators) return {};
  const int64 cells = padded_cells();
  auto* const remainders = reinterpret_cast<int64*>(accumulators.as<uint8>() + 2 * cells);
  auto* const marks = reinterpret_cast<uint8*>(remainders + cells);
  return {accumulators.as<uint32>() + step % 2 * cells / 4, remainders, marks,
          reinterpret_cast<DepositNote*>(marks + cells / patch_cells) + step % 2};
}

std::string RulePart::title() const {
  return (rule.is_cell_rule() ? "cell rule \"" : "population \"") + name + '"';
}

bool RulePart::settles() const {
  return claims || std::any_of(bindings.begin(), bindings.end(), [](const FieldBinding& binding) {
           return binding.member.type == MemberType::stock;
         });
}

const RuleCode& WorldPlan::code_on(const Executor& executor, const Rule& rule) const {
  const DeviceInfo& engine = executor.info();
  if (!options.check) return code_for(rule, engine.compute_capability);
  if (engine.kind != EngineKind::cpu)
    throw InputError{"rules can be checked only on the CPU, and this world is on " + engine.name};
  return checked_code_for(rule);
}

Lattice WorldPlan::lattice() const {
  return {shape.width,
          shape.height,
          row_pitch(shape.width),
          shape.edges,
          8,
          table ? table->passages() : nullptr,
          held_rows.first,
          shape.height - held_rows.count};
}

bool WorldPlan::only_diffuses() const {
  const auto has_sources = [](const FieldPart& part) { return !part.sources.empty(); };
  return populations.empty() && cell_rules.empty() && stops.empty() &&
         std::none_of(fields.begin(), fields.end(), has_sources);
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
