#include "agents/agent_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace stigmo::detail {

std::string position_text(const AgentTable& agents, std::size_t row) {
  return fmt::format("({}, {}{})", agents.x[row], agents.y[row],
                     agents.z.empty() ? "" : fmt::format(", {}", agents.z[row]));
}

std::vector<uint32> order_of_ids(std::span<const uint64> ids) {
  if (ids.empty()) return {};
  const auto [lowest, highest] = std::ranges::minmax(ids);
  std::vector<uint32> order;
  if (highest - lowest < 4 * ids.size()) {
    // IDs that lie close together are put straight into their places, which is several times faster.
    constexpr uint32 unused = -1;
    order.assign(highest - lowest + 1, unused);
    for (uint32 index = 0; const uint64 id : ids) order[id - lowest] = index++;
    std::erase(order, unused);
    return order;
  }
  std::vector<std::pair<uint64, uint32>> sorted;
  sorted.reserve(ids.size());
  for (const uint64 id : ids) sorted.emplace_back(id, sorted.size());
  std::ranges::sort(sorted);
  order.resize(ids.size());
  std::ranges::transform(sorted, order.begin(), &std::pair<uint64, uint32>::second);
  return order;
}

AgentTable pick_agents(const AgentTable& all, const std::vector<uint32>& rows) {
  const auto pick = [&]<class T>(const std::vector<T>& values) {
    if (values.size() != max(all.size(), all.ids.size())) return values;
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
  std::vector<uint32> rows;
  for (uint32 row = 0; row < all.size(); ++row) {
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

void sum_counters(const EngineRank& engine_rank, std::vector<CounterValue>& counters) {
  for (CounterValue& counter : counters) {
    const std::vector<int64> shares = engine_rank.all_gather(counter.value);
    counter.value = std::accumulate(shares.begin(), shares.end(), int64{0}, wrapping_sum<int64>);
  }
}

WorldSnapshot::Population gather_agents(const EngineRank& engine_rank, WorldSnapshot::Population own,
                                        EngineRank::Recipients recipients) {
  if (engine_rank.is_alone()) return own;
  sum_counters(engine_rank, own.counters);
  AgentTable& agents = own.agents;
  const auto join = [&](auto& values) { values = engine_rank.concatenate(std::move(values), recipients); };
  join(agents.ids);
  join(agents.x);
  join(agents.y);
  join(agents.z);
  for (AgentColumn& column : agents.state) join(column.values);
  agents = pick_agents(agents, order_of_ids(agents.ids));
  return own;
}

}  // namespace stigmo::detail
