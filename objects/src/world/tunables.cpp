#include <stigmo/objects/detail/changes.hpp>

#include "step/world_state.hpp"

namespace stigmo::detail {
namespace {

void add_tunables(const FieldPart& part, std::vector<Tunable>& all) {
  const auto add = [&](std::string name, double value, std::function<Change(double)> change_to) {
    all.push_back({"fields." + part.name, std::move(name), MemberType::real, value, std::move(change_to)});
  };
  if (!part.medium) {
    const auto rate = [&](auto make) {
      return [make, field = part.name](double value) {
        check_rates(static_cast<float>(value), 0);
        return make(field, static_cast<float>(value));
      };
    };
    add("diffusion", part.field->options().diffusion, rate(new_diffusion));
    add("evaporation", part.field->options().evaporation, rate(new_evaporation));
    return;
  }
  const auto add_physical = [&](std::string name, auto place) {
    Physics now = part.medium->given;
    add(std::move(name), place(now), [place, medium = part.medium, field = part.name](double value) {
      FieldOptions options{.physics = medium->given};
      place(*options.physics) = value;
      return new_physics(field, options, medium->map);
    });
  };
  if (!part.medium->map)
    add_physical("diffusivity",
                 [](Physics& physics) -> double& { return std::get<double>(physics.diffusivity); });
  add_physical("decay", [](Physics& physics) -> double& { return physics.decay; });
  for (std::size_t axis = 0; axis < part.medium->given.wind.size(); ++axis) {
    if (!std::holds_alternative<double>(part.medium->given.wind[axis])) continue;
    add_physical("wind." + std::to_string(axis),
                 [axis](Physics& physics) -> double& { return std::get<double>(physics.wind[axis]); });
  }
}

void add_tunables(const char* kind, const RulePart& part, std::vector<Tunable>& all) {
  for (const PlacedMember& member : members_of(part.code->env())) {
    if (member.takes_name() || member.type == MemberType::counter) continue;
    all.push_back({kind + part.name, member.name, member.type, member.read(&part.env),
                   [rule = part.name, name = member.name](double value) {
                     return new_parameters(rule, {{name, value}});
                   }});
  }
}

}  // namespace

std::vector<Tunable> tunables_of(const World& world) {
  const auto list = [](Device& /*device*/, const WorldState& /*strip*/, const WorldPlan& plan) {
    std::vector<Tunable> all;
    for (const RulePart& part : plan.populations) add_tunables("agents.", part, all);
    for (const RulePart& part : plan.cell_rules) add_tunables("cells.", part, all);
    for (const FieldPart& part : plan.fields) add_tunables(part, all);
    return all;
  };
  return submit_reading(state_of(world), list).get();
}

}  // namespace stigmo::detail
