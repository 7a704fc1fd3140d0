#include "step/faults.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/agent_tables.hpp"
#include "field/arguments.hpp"
#include "rules/rule_source.hpp"

namespace stigmo::detail {
namespace {

const RulePart& rule_at_fault(Fault fault, const WorldPlan& plan) {
  return fault.rule < max_populations ? plan.populations[fault.rule]
                                      : plan.cell_rules[fault.rule - max_populations];
}

const char* describe_undefined(Undefined what) {
  switch (what) {
    case Undefined::division: return "divided by 0, or the lowest int by -1, in a / or % of whole numbers";
    case Undefined::bad_index: return "used an index outside its array";
    case Undefined::bad_cast: return "converted a number to a whole-number type that cannot hold it";
    case Undefined::overflow: return "overflowed a signed whole number";
    case Undefined::bad_shift: return "shifted by a negative or too large number of bits";
    case Undefined::bad_address: return "used a bad index or pointer, or called itself without end";
    case Undefined::illegal_instruction: return "did something that C++ leaves undefined";
    case Undefined::reused_key: return "drew the same random number twice in a step";
    case Undefined::raised: return "failed an assert, raised an exception, or took the min or max of nothing";
    case Undefined::bad_operand: return "raised an int to a negative power, or gave range a step of 0";
    case Undefined::too_large: return "made an int too large for the 32 bits of a member or an argument";
  }
  return "";
}

const char* names_of_call(Call call) {
  switch (call) {
    case Call::look: return "sense, sense_at or is_open_at";
    case Call::claim: return "claim or claim_at";
    case Call::take: return "take";
    case Call::birth: return "give_birth or give_birth_at";
    case Call::move: return "move, move_by, climb or descend";
    case Call::die: return "die";
    case Call::search: return "neighbors or another search for agents";
    case Call::measure: return "measure";
    case Call::capture: return "capture";
    case Call::send: return "send";
    case Call::jump: return "jump";
    case Call::exchange: return "secrete or take_up";
  }
  return "";
}

const char* describe_undeclared(Call call) {
  switch (call) {
    case Call::claim: return "claimed a cell, which needs a claims(...) that holds";
    case Call::capture: return "tried to capture an agent, which needs its PopulationRef in captures(...)";
    case Call::send: return "sent to an agent, which needs its PopulationRef in sends(...)";
    case Call::jump: return "jumped, which needs jumps()";
    default:
      return "gave birth, which needs births() and a child of the rule's own type, or else an OffspringRef";
  }
}

std::string describe_violation(Fault fault, const WorldPlan& plan) {
  const RulePart& part = rule_at_fault(fault, plan);
  const auto call = static_cast<Call>(fault.detail());
  const auto member = [&] {
    for (const PlacedMember& state : part.agents->members()) {
      if (state.offset / 4 == static_cast<int32>(fault.detail())) return '"' + state.name + '"';
    }
    return std::string{};
  };
  const auto call_on_field = [&](const char* function) {
    const bool is_known = fault.detail() < Fault::max_detail;
    return fmt::format("made a NaN or an infinity in a call of {}({}...)", function,
                       is_known ? part.bindings[fault.detail()].member.name + ", " : "");
  };
  switch (fault.violation()) {
    case Violation::undefined_behavior: return describe_undefined(static_cast<Undefined>(fault.detail()));
    case Violation::state_not_finite: return "made a NaN or an infinity in its member " + member();
    case Violation::child_not_finite:
      if (member().empty() || fault.detail() == Fault::max_detail)
        return "made a NaN or an infinity in its child's state";
      return "made a NaN or an infinity in its child's member " + member();
    case Violation::move_not_finite: return "made a NaN or an infinity in a call of move or move_by";
    case Violation::claim_not_finite: return "made a NaN or an infinity in a call of claim or claim_at";
    case Violation::deposit_not_finite: return call_on_field("deposit");
    case Violation::take_not_finite: return call_on_field("take");
    case Violation::value_not_finite: return call_on_field("set");
    case Violation::call_not_finite:
      if (call == Call::exchange)
        return "called secrete or take_up with a negative rate, a NaN, or a number that is too large";
      return fmt::format("made a NaN or an infinity in a call of {}", names_of_call(call));
    case Violation::past_reach:
      if (call == Call::move) {
        return fmt::format("moved, claimed or gave birth past its max_move of {}; declare a larger one",
                           part.max_move);
      }
      return fmt::format("{} past its reach of {}; declare a larger reach(...)",
                         call == Call::search ? "looked for agents within a radius that goes" : "went",
                         part.reach);
    case Violation::deposit_overflow:
      return fmt::format("overflowed its deposits{}, which may come to {:g} a step in this world",
                         std::ranges::any_of(part.named, &NamedBinding::sends) ? " and what it sends" : "",
                         plan.deposit_limit());
    case Violation::value_overflow: return fmt::format("set a value beyond ±{:g}", value_limit);
    case Violation::no_room:
      return fmt::format("outgrew its room of {} agents; give it more room", part.room);
    case Violation::undeclared: return describe_undeclared(call);
    case Violation::not_in_start:
      return fmt::format("called {}, which cannot be used in start", names_of_call(call));
    case Violation::late_request:
      return call == Call::capture ? "tried to capture twice, or outside its step function"
             : call == Call::send  ? "sent outside its step function"
             : call == Call::take  ? "called take twice for one stock, or outside its step function"
                                   : "called claim or claim_at twice, or outside its step function";
  }
  return {};
}

std::string describe_trap(Fault fault, const std::optional<Trap>& trap) {
  if (fault.violation() != Violation::undefined_behavior) return "";
  if (!trap || !trap->text) return "; checks (stigmo run --check) may find the line";
  if (trap->what != Undefined::reused_key) return fmt::format(", at {}:{}", trap->text, trap->line);
  return fmt::format(", with the key \"{}\"; give each use a key of its own, or in a loop an index",
                     trap->text);
}

std::string describe_agent(const AgentTable& agent) {
  std::string text = "; the agent is at " + position_text(agent, 0);
  for (const char* separator = " with "; const AgentColumn& column : agent.state) {
    const double value = column.values[0];
    text += std::exchange(separator, ", ") + column.name + " = ";
    // The sign of a NaN differs between engines.
    text += column.type == MemberType::flag      ? fmt::to_string(value != 0)
            : column.type == MemberType::integer ? fmt::to_string(static_cast<int32>(value))
            : value != value                     ? "nan"
                                                 : fmt::to_string(static_cast<float>(value));
  }
  return text;
}

/// The details that this strip can add to the message. Only the strip with the fault has stopped at that
/// step, so the others add nothing.
std::string details_here(Device& device, const WorldState& world, const WorldPlan& plan,
                         const TrappingGuard& guard) {
  WorldClock own{};
  device.read(&own, world.clock());
  const WorldClock& first = world.time();
  if (own.fault != first.fault || own.steps + own.last_offset != first.steps + first.last_offset) return "";
  const Fault fault = Fault::unpacked(own.fault);
  std::string details = describe_trap(fault, guard.trap_behind(fault));
  const RulePart& part = rule_at_fault(fault, plan);
  if (!part.agents || fault.violation() == Violation::no_room) return details;
  const AgentTable agent = part.agents->find(device, fault.subject);
  if (agent.size() != 0) details += describe_agent(agent);
  return details;
}

}  // namespace

std::string describe_fault(Device& device, const WorldState& world, const WorldPlan& plan,
                           const TrappingGuard& guard, const std::string& moment) {
  const Fault fault = Fault::unpacked(world.time().fault);
  const uint64 width = plan.domain.shape.width;
  const std::string subject =
      fault.violation() == Violation::no_room ? ""
      : fault.rule < max_populations
          ? fmt::format("agent {} of ", fault.subject)
          : "cell " +
                cell_text(plan.domain.shape, {static_cast<int32>(fault.subject % width),
                                              static_cast<int32>(fault.subject / width)}) +
                " of ";
  const std::string own = details_here(device, world, plan, guard);
  const auto all = world.engine_rank.gather(std::vector(own.begin(), own.end()), EngineRank::Recipients::all);
  const std::vector<char>& details = *std::ranges::max_element(all, {}, &std::vector<char>::size);
  const RulePart& part = rule_at_fault(fault, plan);
  const std::string python_class = python_class_of(part.rule);
  return fmt::format("{}, {}{}{} {}{}", moment, subject, part.title(),
                     python_class.empty() ? "" : " (class " + python_class + ')',
                     describe_violation(fault, plan), std::string_view{details.data(), details.size()});
}

}  // namespace stigmo::detail
