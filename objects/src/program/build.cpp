#include "program/build.hpp"

#include <algorithm>

#include "stages/agent_rule.hpp"
#include "stages/births.hpp"
#include "stages/cell_lists.hpp"
#include "stages/cell_rule.hpp"
#include "stages/claims.hpp"
#include "stages/deposits.hpp"
#include "stages/diffusion.hpp"
#include "stages/exchange.hpp"
#include "stages/jumps.hpp"
#include "stages/measures.hpp"
#include "stages/sources.hpp"
#include "stages/stops.hpp"
#include "stages/takes.hpp"
#include "stages/transport.hpp"

namespace stigmo::detail {

StepProgram build_program(const WorldPlan& plan) {
  const std::size_t populations = plan.populations.size();
  const std::size_t fields = plan.fields.size();
  StepProgram program;

  // What rules see of the world is recorded as the step begins.
  for (std::size_t measure = 0; measure < plan.measures.size(); ++measure)
    program.add<TakeMeasure>(plan.measures[measure], measure);
  for (std::size_t population = 0; population < populations; ++population) {
    if (plan.populations[population].is_listed()) program.add<ListAgents>(plan, population);
  }

  // Agents act, contests are settled, children are admitted, and agents jump.
  if (std::ranges::any_of(plan.populations, &RulePart::claims)) program.add<PrepareClaims>(plan);
  for (std::size_t population = 0; population < populations; ++population)
    program.add<RunAgents>(plan, population, Phase::step);
  const StepProgram acting = program;
  for (std::size_t population = 0; population < populations; ++population) {
    for (std::size_t index = 0; const auto& [member, field] : plan.populations[population].bindings) {
      if (member.type == MemberType::stock) program.add<ServeTakes>(field, population, index);
      ++index;
    }
  }
  for (std::size_t field = 0; field < fields; ++field) {
    if (acting.touches(arrays::take_lists(field))) program.add<ServeCrowds>(field);
  }
  for (std::size_t population = 0; population < populations; ++population) {
    const RulePart& part = plan.populations[population];
    if (part.settles()) program.add<RunAgents>(plan, population, Phase::settle);
    if (part.code->gives_birth && !part.exposure.has_foreign_parents)
      program.add<AdmitChildren>(plan, population);
  }
  for (std::size_t population = 0; population < populations; ++population) {
    if (plan.populations[population].exposure.has_foreign_parents)
      program.add<AdmitChildren>(plan, population);
  }
  if (acting.touches(arrays::jumpers())) program.add<PlaceJumpers>(plan);
  for (std::size_t field = 0; field < fields; ++field) {
    if (plan.fields[field].is_transient) program.add<EmptyField>(field);
    if (acting.touches(arrays::deposits(field))) program.add<AddDeposits>(field);
    if (acting.touches(arrays::exchange_hosts(field))) program.add<ExchangeWithCells>(field);
  }

  // Sources are added, cell rules run, fields diffuse, and stop conditions are tested.
  for (std::size_t field = 0; field < fields; ++field) {
    if (!plan.fields[field].sources.empty()) program.add<FeedSources>(field);
  }
  for (std::size_t rule = 0; rule < plan.cell_rules.size(); ++rule) program.add<RunCellRule>(plan, rule);
  for (std::size_t field = 0; field < fields; ++field) {
    if (!plan.fields[field].setter.empty()) program.add<AcceptValues>(plan, field);
    if (!plan.fields[field].medium) program.add<Diffuse>(field);
  }
  for (std::size_t field = 0; field < fields; ++field) {
    if (plan.fields[field].medium) program.add<Transport>(plan, field);
  }
  for (std::size_t measure = plan.measures.size(); const StopPart& stop : plan.stops) {
    if (stop.quantity.statistic == Statistic::field_sum) {
      program.add<StopOnSum>(stop);
    } else if (stop.quantity.statistic <= Statistic::counter && !stop.quantity.is_of_cells) {
      program.add<StopOnCount>(stop);
    } else {
      program.add<StopOnMeasure>(stop, measure++);
    }
  }
  return program;
}

}  // namespace stigmo::detail
