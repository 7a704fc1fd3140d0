#include "world/linking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/kernels/detail/neighbors/cell_list.hpp>

namespace stigmo::detail {
namespace {

void check_rule_of(const RulePart& target, const PlacedMember& member) {
  if (member.agent && !is_same_agent(*member.agent, code_of(target.rule))) {
    const bool is_namesake = target.rule.name() == member.agent->name;
    throw InputError{fmt::format("it needs agents of the rule {}, and {} has {} {}", member.agent->name,
                                 target.title(), is_namesake ? "other members in its rule" : "the rule",
                                 target.rule.name())};
  }
  if (member.type == MemberType::offspring && !target.code->gives_birth)
    throw InputError{
        fmt::format("{} cannot grow; declare births() for its rule {}", target.title(), target.rule.name())};
}

/// This and the next return the message for a part that the world lacks so far, or else nothing.
std::string link_population(const RulePart& part, NamedBinding& binding, WorldPlan& plan) {
  try {
    binding.index = plan.population_index(binding.name);
  } catch (const InputError& error) {
    return error.what();
  }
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
  const auto blame = [&](const std::string& cause) {
    return fmt::format("for \"{}\" of {}, {}", binding.member.name, part.title(), cause);
  };
  try {
    const std::string missing =
        binding.member.is_population() ? link_population(part, binding, plan) : link_measure(binding, plan);
    binding.is_linked = missing.empty();
    if (!binding.is_linked && plan.link_error.empty()) plan.link_error = blame(missing);
  } catch (const InputError& error) {
    throw InputError{blame(error.what())};
  }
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
}

}  // namespace stigmo::detail
