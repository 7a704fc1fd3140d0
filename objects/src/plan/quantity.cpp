#include "plan/quantity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/plan.hpp"

namespace stigmo::detail {
namespace {

Names split_at_dots(const std::string& name) {
  Names words{""};
  for (const char c : name) c == '.' ? void(words.emplace_back()) : words.back().push_back(c);
  return words;
}

QuantityPart quantity_of(const RulePart& part, std::size_t owner, const Names& words) {
  QuantityPart quantity{.owner = owner, .is_of_cells = part.rule.is_cell_rule()};
  if (words.size() == 4) {
    const std::vector<PlacedMember> state = members_of(part.code->state());
    const PlacedMember& member = state[index_of(state, words[2], part.title(), "state")];
    const std::size_t kind = index_among({"sum", "mean", "min", "max"}, words[3], "a member", "measure");
    quantity.statistic = static_cast<Statistic>(static_cast<std::size_t>(Statistic::sum) + kind);
    quantity.type = member.type;
    quantity.offset = member.offset;
  } else if (quantity.is_of_cells || words[2] != "count") {
    quantity.statistic = Statistic::counter;
    quantity.offset =
        static_cast<int32>(index_among(part.rule.counters(), words[2], part.title(), "counter"));
  }
  return quantity;
}

}  // namespace

std::optional<QuantityPart> find_quantity(const std::string& name, const WorldPlan& plan,
                                          std::string& missing) {
  const Names words = split_at_dots(name);
  const bool is_of_field = words.size() == 3 && words[0] == "fields" && words[2] == "sum";
  const bool is_of_cells = words.size() == 3 && words[0] == "cells";
  if (!is_of_field && !is_of_cells && !(words[0] == "agents" && (words.size() == 3 || words.size() == 4))) {
    throw InputError{fmt::format(
        "a world has no quantity \"{}\": name fields.NAME.sum, agents.NAME.count, agents.NAME.COUNTER, "
        "cells.NAME.COUNTER, or agents.NAME.MEMBER.sum, .mean, .min or .max",
        name)};
  }
  const std::vector<RulePart>& parts = is_of_cells ? plan.cell_rules : plan.populations;
  const char* const kind = is_of_field ? "field" : is_of_cells ? "cell rule" : "population";
  const auto owner =
      find_among(is_of_field ? names_of(plan.fields) : names_of(parts), words[1], "the world", kind, missing);
  if (!owner) return {};
  return is_of_field ? QuantityPart{Statistic::field_sum, *owner} : quantity_of(parts[*owner], *owner, words);
}

}  // namespace stigmo::detail
