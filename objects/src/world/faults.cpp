#include "faults.hpp"

#include <fmt/core.h>

namespace stigmo::detail {
namespace {

std::string describe_misdeed(Misdeed misdeed, const RulePart& part, const WorldPlan& plan) {
  switch (misdeed) {
    case Misdeed::not_finite: return "made a NaN or an infinity";
    case Misdeed::past_reach:
      return fmt::format("went past its reach of {}; declare a larger reach(...)", part.reach);
    case Misdeed::deposit_overflow:
      return fmt::format("overflowed its deposits, which may come to {:g} a step in this world",
                         plan.deposit_limit());
    case Misdeed::value_overflow: return fmt::format("set a value beyond ±{:g}", value_limit);
    case Misdeed::no_room: return fmt::format("outgrew its room of {} agents; give it more room", part.room);
    case Misdeed::undeclared_claim: return "claimed a cell, which needs a claims(...) that holds";
    case Misdeed::undeclared_birth:
      return "gave birth, which needs births() and a child of the rule's own type";
    case Misdeed::late_request:
      return "asked twice for a cell or of one stock, or asked outside its step function";
  }
  return {};
}

}  // namespace

std::string describe_fault(const Fault& fault, const WorldPlan& plan, const std::string& moment) {
  const bool is_agent = fault.rule < most_populations;
  const RulePart& part =
      is_agent ? plan.populations[fault.rule] : plan.cell_rules[fault.rule - most_populations];
  const uint64 width = plan.shape.width;
  const std::string subject =
      fault.misdeed == Misdeed::no_room ? ""
      : is_agent                        ? fmt::format("agent {} of ", fault.subject)
                 : fmt::format("cell ({}, {}) of ", fault.subject % width, fault.subject / width);
  return fmt::format("{}, {}{} {}", moment, subject, part.title(),
                     describe_misdeed(fault.misdeed, part, plan));
}

}  // namespace stigmo::detail
