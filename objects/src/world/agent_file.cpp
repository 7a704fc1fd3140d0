// Reading agents from a table in a file.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stigmo/objects/detail/named_table.hpp>
#include <stigmo/objects/detail/positions.hpp>
#include <stigmo/objects/detail/readout.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "agents/agent_tables.hpp"
#include "step/world_state.hpp"

namespace stigmo {
namespace detail {
namespace {

class AgentReader {
 public:
  AgentReader(const std::filesystem::path& path, const Rule& rule, const WorldOptions& world)
      : world_{world},
        space_{checked_shape(world).space()},
        axes_{world.depth == 0 ? 2U : 3U},
        members_{columns_of(world, rule)},
        table_{path, [&](const std::string& name) { return find(name).has_value(); }},
        columns_(members_.size() + 1) {
    for (std::size_t column = 0; const std::string& name : table_.columns()) {
      const std::optional<std::size_t> member = find(name);
      if (!member) {
        table_.refuse(fmt::format(
            "the column {} is no position, ID or state of the rule {}{}", excerpt(name), rule.name(),
            lower_case(name) == "z" ? "; only a world with a depth has z" : suggest(name, names())));
      }
      if (columns_[*member]) table_.refuse(fmt::format("the column {} is given twice", excerpt(name)));
      columns_[*member] = column++;
    }
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      if (!columns_[axis])
        table_.refuse(fmt::format("the table needs the column \"{}\"", members_[axis].name));
    }
  }

  AgentTable read() {
    AgentTable agents;
    std::vector<double> coordinates;
    for (std::size_t member = axes_; member < members_.size(); ++member) {
      if (columns_[member]) agents.state.push_back({members_[member].name, {}, members_[member].type});
    }
    while (table_.next()) {
      for (std::size_t axis = 0; axis < axes_; ++axis) coordinates.push_back(coordinate(axis));
      for (auto member = axes_, next = std::size_t{0}; member < members_.size(); ++member) {
        if (columns_[member]) agents.state[next++].values.push_back(state(member));
      }
      if (columns_.back()) agents.ids.push_back(id());
    }
    set_positions(world_, coordinates, agents);
    return agents;
  }

 private:
  /// Those of the members, and then "id".
  Names names() const {
    Names all = names_of(members_);
    all.emplace_back("id");
    return all;
  }

  /// A name that matches exactly comes before one that differs in case.
  std::optional<std::size_t> find(const std::string& name) const {
    const Names all = names();
    auto found = std::ranges::find(all, name);
    if (found == all.end()) found = std::ranges::find(all, lower_case(name), lower_case);
    return found == all.end() ? std::nullopt : std::optional<std::size_t>{found - all.begin()};
  }

  double coordinate(std::size_t axis) {
    const double at = table_.number(*columns_[axis]);
    const int32 length = space_.length(static_cast<int32>(axis));
    if (!(space_.wraps(static_cast<int32>(axis)) ? std::abs(at) < 0x1p31 : at >= 0 && at < length))
      table_.refuse(fmt::format("{} is {}, and must be from 0 to below {}", members_[axis].name, at, length));
    return at;
  }

  double state(std::size_t member) {
    if (table_.text(*columns_[member]).empty()) return missing_value();
    const double value = table_.number(*columns_[member]);
    try {
      PlacedMember{members_[member]}.check(value, "in this row");
    } catch (const InputError& error) {
      table_.refuse(error.what());
    }
    return value;
  }

  /// IDs may have more digits than a double holds.
  uint64 id() {
    const std::string& text = table_.text(*columns_.back());
    uint64 whole = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
    if (error == std::errc{} && *end == '\0') return whole;
    const double value = table_.number(*columns_.back());
    if (!(value >= 0 && value < 0x1p53) || value != std::floor(value))
      table_.refuse(fmt::format("an ID is a whole number from 0, not {}", excerpt(text)));
    return static_cast<uint64>(value);
  }

  const WorldOptions& world_;
  CellSpace space_;
  std::size_t axes_;
  std::vector<RuleMember> members_;
  NamedTable table_;
  std::vector<std::optional<std::size_t>> columns_;  ///< by name
};

}  // namespace

AgentTable read_agents(const std::filesystem::path& path, const Rule& rule, const WorldOptions& world) {
  return AgentReader{path, rule, world}.read();
}

}  // namespace detail

AgentTable World::read_agents(const std::filesystem::path& path, const Rule& rule) const {
  return detail::read_agents(path, rule, detail::options_of(*this));
}

}  // namespace stigmo
