// The stages of a world's step, in their order. A Stepper launches each stage, and Descriptions lists them
// for a resident world. They come in three parts, because the strips of a split world exchange data between
// the parts.
#pragma once

#include "plan/plan.hpp"

namespace stigmo::detail {

struct StepOrder {
  /// Agents act, contests are settled, and children are admitted.
  template <class Stages>
  static void agents(const WorldPlan& plan, Stages& stages) {
    const auto for_each_population = [&](const auto& visit) {
      for (const auto* parts : {&plan.populations, &plan.ghosts}) {
        for (std::size_t population = 0; population < parts->size(); ++population)
          visit((*parts)[population], population);
      }
    };
    for_each_population([&](const RulePart& part, std::size_t population) { stages.act(part, population); });
    for_each_population([&](const RulePart& part, std::size_t population) {
      for (const FieldBinding& binding : part.bindings) {
        if (binding.takes) stages.serve_takes(part, population, binding);
      }
    });
    for_each_population([&](const RulePart& part, std::size_t /*population*/) {
      for (const FieldBinding& binding : part.bindings) {
        if (binding.takes && plan.fields[binding.field].crowds) stages.link_crowds(part, binding);
      }
    });
    for (const FieldPart& field : plan.fields) {
      if (field.crowds) stages.serve_crowds(field);
    }
    for_each_population([&](const RulePart& part, std::size_t population) {
      if (part.settles()) stages.settle(part, population);
      if (part.code->gives_birth && !part.is_ghost) stages.admit_children(part, population);
    });
  }

  /// Deposits and sources are added, and cell rules run.
  template <class Stages>
  static void cells(const WorldPlan& plan, Stages& stages) {
    for (std::size_t field = 0; field < plan.fields.size(); ++field) {
      if (plan.fields[field].accumulators) stages.add_deposits(field);
      for (const SourcePart& source : plan.fields[field].sources) stages.feed_source(field, source);
    }
    for (std::size_t rule = 0; rule < plan.cell_rules.size(); ++rule)
      stages.rule_cells(plan.cell_rules[rule], rule);
  }

  /// Fields diffuse and evaporate, and stop conditions are tested.
  template <class Stages>
  static void ending(const WorldPlan& plan, Stages& stages) {
    for (std::size_t field = 0; field < plan.fields.size(); ++field) {
      if (!plan.fields[field].is_still()) stages.diffuse(field);
    }
    for (const StopPart& stop : plan.stops) stages.test_stop(stop);
  }
};

}  // namespace stigmo::detail
