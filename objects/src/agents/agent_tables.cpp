#include "agents/agent_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace stigmo::detail {

std::string position_text(const AgentTable& agents, std::size_t row) {
  return fmt::format("({}, {}{})", agents.x[row], agents.y[row],
                     agents.z.empty() ? "" : fmt::format(", {}", agents.z[row]));
}

AgentTable pick_agents(const AgentTable& all, const std::vector<std::size_t>& rows) {
  const auto pick = [&]<class T>(const std::vector<T>& values) {
    if (values.size() != all.size()) return values;
    std::vector<T> picked(rows.size());
    std::transform(rows.begin(), rows.end(), picked.begin(), [&](std::size_t row) { return values[row]; });
    return picked;
  };
  AgentTable some{pick(all.ids), pick(all.x), pick(all.y), {}, pick(all.z)};
  for (const AgentColumn& column : all.state)
    some.state.push_back({column.name, pick(column.values), column.type});
  return some;
}

AgentTable agents_where(const AgentTable& all, const std::function<bool(std::size_t row)>& is_wanted) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (is_wanted(row)) rows.push_back(row);
  }
  return pick_agents(all, rows);
}

void append_agents(AgentTable& agents, const AgentTable& more) {
  const auto append = [](auto& values, const auto& further) {
    values.insert(values.end(), further.begin(), further.end());
  };
  append(agents.ids, more.ids);
  append(agents.x, more.x);
  append(agents.y, more.y);
  append(agents.z, more.z);
  for (std::size_t column = 0; column < agents.state.size(); ++column)
    append(agents.state[column].values, more.state[column].values);
}

WorldSnapshot::Population gather_agents(const EngineRank& engine_rank, WorldSnapshot::Population own,
                                        EngineRank::Recipients recipients) {
  if (engine_rank.is_alone()) return own;
  for (CounterValue& counter : own.counters) {
    const std::vector<int64> shares = engine_rank.all_gather(counter.value);
    counter.value = std::accumulate(shares.begin(), shares.end(), int64{0}, wrapping_sum);
  }
  AgentTable& agents = own.agents;
  const auto join = [&](auto& values) { values = engine_rank.concatenate(std::move(values), recipients); };
  join(agents.ids);
  join(agents.x);
  join(agents.y);
  join(agents.z);
  for (AgentColumn& column : agents.state) join(column.values);

  std::vector<std::size_t> order(agents.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return agents.ids[a] < agents.ids[b]; });
  agents = pick_agents(agents, order);
  return own;
}

}  // namespace stigmo::detail
