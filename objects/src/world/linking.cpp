#include "world/linking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <stigmo/kernels/detail/neighbors/cell_list.hpp>

namespace stigmo::detail {
namespace {

void check_rule_of(const RulePart& target, const PlacedMember& member) {
  if (member.agent && !is_same_agent(*member.agent, code_of(target.rule))) {
    const bool has_same_name = target.rule.name() == member.agent->name;
    throw InputError{fmt::format("it needs agents of the rule {}, and {} has {} {}", member.agent->name,
                                 target.title(), has_same_name ? "other members in its rule" : "the rule",
                                 target.rule.name())};
  }
  if (member.type == MemberType::offspring && !target.code->gives_birth)
    throw InputError{fmt::format("{} cannot grow; declare births() for its rule {}, or in Python births=True",
                                 target.title(), target.rule.name())};
}

// Both functions return an empty string, or the message for a part that the world does not have yet.

std::string link_population(const RulePart& part, NamedBinding& binding, WorldPlan& plan) {
  std::string missing;
  const auto index = find_among(names_of(plan.populations), binding.name, "the world", "population", missing);
  if (!index) return missing;
  binding.index = *index;
  RulePart& target = plan.populations[binding.index];
  check_rule_of(target, binding.member);
  Exposure& exposure = target.exposure;
  if (binding.member.type == MemberType::offspring) {
    exposure.has_foreign_parents |= &target != &part;
    return {};
  }
  exposure.band_rows = max(exposure.band_rows, std::clamp(static_cast<int32>(part.reach), 1, max_band_rows));
  exposure.is_captured |= binding.captures;
  exposure.is_sent_to |= binding.sends;
  return {};
}

std::string link_measure(NamedBinding& binding, WorldPlan& plan) {
  std::string missing;
  if (const std::optional<QuantityPart> quantity = find_quantity(binding.name, plan, missing)) {
    binding.index = std::ranges::find(plan.measures, *quantity) - plan.measures.begin();
    if (binding.index == plan.measures.size()) plan.measures.push_back(*quantity);
  }
  return missing;
}

void link(RulePart& part, NamedBinding& binding, WorldPlan& plan) {
  const auto in_context = [&](const std::string& cause) {
    return fmt::format("for \"{}\" of {}, {}", binding.member.name, part.title(), cause);
  };
  try {
    const std::string missing =
        binding.member.is_population() ? link_population(part, binding, plan) : link_measure(binding, plan);
    binding.is_linked = missing.empty();
    if (!binding.is_linked && plan.link_error.empty()) plan.link_error = in_context(missing);
  } catch (const InputError& error) {
    throw InputError{in_context(error.what())};
  }
}

void link_wind(FieldPart& part, WorldPlan& plan) {
  if (!part.medium || !part.medium->has_wind_field()) return;
  Medium linked = *part.medium;
  for (Medium::Wind& wind : linked.wind) {
    if (wind.field_name.empty()) continue;
    std::string missing;
    if (const auto index =
            find_among(names_of(plan.fields), wind.field_name, "the world", "field", missing)) {
      wind.field = *index;
    } else if (plan.link_error.empty()) {
      plan.link_error = fmt::format("for the wind of field \"{}\", {}", part.name, missing);
    }
  }
  part.medium = std::make_shared<Medium>(std::move(linked));
}

/// Notes at which steps the rule sees or adds to each population. All rules must have been linked.
void note_intervals(const RulePart& part, WorldPlan& plan) {
  const auto add = [&](int64& every) { every = std::gcd(every, part.runs_every()); };
  part.for_each_linked(MemberType::population, [&](const NamedBinding& seen) {
    add(plan.populations[seen.index].exposure.seen_every);
  });
  part.for_each_linked(MemberType::offspring, [&](const NamedBinding& born) {
    add(plan.populations[born.index].exposure.born_every);
  });
}

}  // namespace

void link_rules(WorldPlan& plan) {
  plan.measures.clear();
  plan.link_error.clear();
  for (RulePart& part : plan.populations) part.exposure = {};
  for (std::vector<RulePart>* parts : {&plan.populations, &plan.cell_rules}) {
    for (RulePart& part : *parts) {
      for (NamedBinding& binding : part.named) link(part, binding, plan);
    }
  }
  for (RulePart& part : plan.populations) part.exposure.born_every = part.runs_every();
  for (const std::vector<RulePart>* parts : {&plan.populations, &plan.cell_rules}) {
    for (const RulePart& part : *parts) note_intervals(part, plan);
  }
  for (FieldPart& part : plan.fields) link_wind(part, plan);
}

}  // namespace stigmo::detail
