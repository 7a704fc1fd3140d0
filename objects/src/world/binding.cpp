#include "world/binding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stigmo/kernels/population_ref.hpp>

namespace stigmo::detail {
namespace {

constexpr std::size_t unbound = -1;
constexpr int32 longest_reach = 4096;
/// Beyond this a float32 position is coarser than a sixteenth of a cell.
constexpr int32 longest_side_with_rules = 1 << 20;
/// Free cells are numbered in 32 bits.
constexpr int64 max_cells_with_jumps = (int64{1} << 32) - 1;

void check_world_shape(const RulePart& part, const FieldShape& shape) {
  if (!shape.has_cubes_or_squares())
    throw InputError{part.title() + " needs square cells, not hexagons or a graph"};
  if (part.code->jumps && shape.cell_count() > max_cells_with_jumps)
    throw InputError{
        fmt::format("{} jumps, which needs a world of at most {} cells", part.title(), max_cells_with_jumps)};
  if (std::max({shape.width, shape.layer_height(), shape.layers.depth}) > longest_side_with_rules) {
    throw InputError{
        fmt::format("{} needs a world of at most {} cells a side", part.title(), longest_side_with_rules)};
  }
}

/// A rule's state and counters share tables with built-in columns such as "id", so their names must differ.
void check_member_names(const Rule& rule, const WorldPlan& plan) {
  const auto refuse = [&](const std::string& name) {
    throw InputError{fmt::format(
        "rule {}: every population has \"{}\" already, so give that member another name", rule.name(), name)};
  };
  const std::size_t axes = plan.domain.shape.is_volume() ? 3 : 2;
  for (const RuleMember& member : rule.state()) {
    if (member.name == "id" || member.name == "x" || member.name == "y" || (member.name == "z" && axes == 3))
      refuse(member.name);
    if (plan.options.fine_positions &&
        std::ranges::count(std::span{remainder_names}.first(axes), member.name) != 0)
      refuse(member.name);
  }
  for (const std::string& counter : rule.counters()) {
    if (counter == "count") refuse(counter);
  }
}

bool is_listed_in(const StructLayout& list, const PlacedMember& member) {
  return std::ranges::count(list.members, list.members + list.count, member.offset,
                            &StructLayout::Member::offset) != 0;
}

void note_set_fields(const RulePart& part, WorldPlan& plan) {
  for (FieldPart& field : plan.fields) {
    if (field.setter == part.name) field.setter.clear();
  }
  for (const FieldBinding& binding : part.bindings) {
    if (binding.member.type != MemberType::field) continue;
    FieldPart& field = plan.fields[binding.field];
    if (!field.setter.empty() && field.setter != part.name) {
      throw InputError{
          fmt::format("{} and \"{}\" both have a FieldRef to \"{}\", and only one may set it; a field that "
                      "is only read is a ConstFieldRef",
                      part.title(), field.setter, field.name)};
    }
    field.setter = part.name;
  }
}

}  // namespace

RulePart unbound_rule(const std::string& name, const Rule& rule, int64 every, const WorldState& world) {
  if (every < 1 || every > max_every)
    throw InputError{fmt::format("rule {} cannot act every {} steps: give a number from 1 to {}", rule.name(),
                                 every, max_every)};
  const auto plan = world.plan();
  check_member_names(rule, *plan);
  // Each engine's code is compiled now, so that an error in it is thrown at once.
  for (const auto& strip : world.followers) plan->code_on(strip->executor(), rule);
  const RuleCode& code = plan->code_on(world.executor(), rule);
  if (code.jumps && !world.engine_rank.is_alone()) {
    throw InputError{fmt::format(
        "rule {} jumps anywhere in the world, which must therefore stay whole; create it without `split`",
        rule.name())};
  }
  const StructLayout layout = code.env();
  RulePart part{name, rule, &code, layout.defaults};
  part.every = every;
  for (const PlacedMember& member : members_of(layout)) {
    if (member.is_field()) {
      part.bindings.push_back({member, unbound});
    } else if (member.takes_name()) {
      part.named.push_back({.member = member,
                            .name = member.initial_name,
                            .captures = is_listed_in(code.captured(), member),
                            .sends = is_listed_in(code.recipients(), member)});
    }
  }
  return part;
}

void set_parameters(RulePart& part, const Parameters& parameters, const WorldPlan& plan) {
  std::vector<PlacedMember> members = members_of(part.code->env());
  std::erase_if(members, [](const PlacedMember& member) { return member.type == MemberType::counter; });
  for (const auto& [name, parameter] : parameters) {
    const PlacedMember& member = members[index_of(members, name, part.title(), "parameter")];
    if (member.takes_name() != std::holds_alternative<std::string>(parameter.value)) {
      const char* wanted = member.is_field()                    ? "the name of a field"
                           : member.is_population()             ? "the name of a population"
                           : member.type == MemberType::measure ? "the name of a quantity"
                           : member.type == MemberType::flag    ? "true or false"
                                                                : "a number";
      throw InputError{fmt::format("{}: \"{}\" must be {}", part.title(), name, wanted)};
    }
    if (member.takes_name()) continue;
    const auto* number = std::get_if<double>(&parameter.value);
    const double value = number ? *number : std::get<bool>(parameter.value);
    member.check(value, part.title());
    member.write(&part.env, value);
  }
  for (FieldBinding& binding : part.bindings) {
    const auto given = parameters.find(binding.member.name);
    if (given == parameters.end() && binding.field != unbound) continue;
    const std::string& field =
        given == parameters.end() ? binding.member.name : std::get<std::string>(given->second.value);
    binding.field =
        index_of(plan.fields, field,
                 fmt::format("for \"{}\" of {}, the world", binding.member.name, part.title()), "field");
  }
  for (NamedBinding& binding : part.named) {
    if (const auto given = parameters.find(binding.member.name); given != parameters.end())
      binding.name = std::get<std::string>(given->second.value);
  }
}

void set_env(RulePart& part, const void* env, const WorldPlan& plan, uint64 world_serial) {
  const StructLayout layout = part.code->env();
  std::memcpy(&part.env, env, layout.bytes);
  for (const PlacedMember& member : members_of(layout)) {
    if (member.type == MemberType::real) member.check(member.read(&part.env), part.title());
  }
  for (FieldBinding& binding : part.bindings) {
    ConstFieldRef field;
    std::memcpy(&field, part.env.bytes + binding.member.offset, sizeof field);
    if (field.key_.world != world_serial) {
      throw InputError{
          fmt::format("{}: \"{}\" must be given a field of this world", part.title(), binding.member.name)};
    }
    binding.field = field.key_.index;
  }
  for (NamedBinding& binding : part.named) {
    Named given;
    std::memcpy(&given, part.env.bytes + binding.member.offset, sizeof given);
    if (given.name_) binding.name = given.name_;
    if (given.key_.index < 0) continue;
    if (given.key_.world != world_serial) {
      throw InputError{fmt::format("{}: \"{}\" must be given a population of this world", part.title(),
                                   binding.member.name)};
    }
    binding.name = plan.populations[given.key_.index].name;
  }
}

void finish_binding(RulePart& part, WorldPlan& plan) {
  check_world_shape(part, plan.domain.shape);
  const double reach = part.code->reach(part.env);
  if (!(reach >= 0 && reach <= longest_reach)) {
    throw InputError{
        fmt::format("{} has a reach of {}, which must be from 0 to {}", part.title(), reach, longest_reach)};
  }
  part.reach = static_cast<float>(std::ceil(reach));
  const double max_move = part.code->max_move(part.env);
  if (!(max_move >= 0))
    throw InputError{
        fmt::format("{} has a max_move of {}, which must not be negative", part.title(), max_move)};
  part.max_move = static_cast<float>(std::ceil(min(max_move, reach)));
  part.claims = part.code->claims(part.env);

  int32 counters = 0;
  for (const PlacedMember& member : members_of(part.code->env())) {
    if (member.type != MemberType::counter) continue;
    const Counter counter{counters++};
    std::memcpy(part.env.bytes + member.offset, &counter, sizeof counter);
  }
  part.counts = counters != 0;
  if (!part.agents) note_set_fields(part, plan);
}

}  // namespace stigmo::detail
