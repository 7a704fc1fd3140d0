// Gathers a world on rank 0, a piece at a time.
#include <algorithm>
#include <limits>
#include <stigmo/objects/detail/world_share.hpp>

#include "agents/agent_tables.hpp"
#include "field/topology.hpp"
#include "step/world_state.hpp"

namespace stigmo::detail {
namespace {

/// A strip's own part of a band of whole rows, with NaN for walls.
std::vector<float> read_with_walls(Device& device, const Field& field, const WorldPlan& plan,
                                   Rectangle band) {
  std::vector<float> cells = field.read(device, band);
  const Rectangle own = field.own_part(band);
  const Rows rows{static_cast<int32>(own.y), static_cast<int32>(own.height)};
  const MapBand walls = walls_in(plan.options.table, rows);
  for (int32 y = rows.first; !walls.words.empty() && y < rows.end(); ++y) {
    const MapRow row = walls.row(y);
    for (int64 x = 0; x < own.width; ++x) {
      if (is_wall_in(row, x))
        cells[(y - rows.first) * own.width + x] = std::numeric_limits<float>::quiet_NaN();
    }
  }
  return cells;
}

}  // namespace

Network* network_of(const World& world) { return state_of(world)->engine_rank.network(); }

WorldOptions options_of(const World& world) { return state_of(world)->plan()->options; }

Rows rows_here(const World& world) { return state_of(world)->rows_here(); }

std::vector<Rectangle> row_bands(int64 width, Rows rows) {
  const int64 most = max<int64>(1, (1 << 18) / width);
  std::vector<Rectangle> bands;
  for (int64 y = rows.first; y < rows.end(); y += most)
    bands.push_back({0, y, width, min(most, rows.end() - y)});
  return bands;
}

void for_each_band(const World& world, const std::string& field,
                   const std::function<void(std::span<float>)>& take) {
  const auto state = state_of(world);
  const std::size_t index = state->field_index(field);
  for (const Rectangle band : row_bands(world.width(), {0, state->shape().height})) {
    const auto gather = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
      strip.engine_rank.all_gather(0);  // a barrier, or bands would pile up while rank 0 writes
      return strip.engine_rank.concatenate(read_with_walls(device, *plan.fields[index].field, plan, band),
                                           EngineRank::Recipients::first);
    };
    std::vector<float> cells = submit_on(state, state->plan(), false, gather).get();
    take(cells);
  }
}

void for_each_batch_of_agents(const World& world, const std::string& population,
                              const std::function<void(const AgentTable&)>& take) {
  if (network_of(world) == nullptr) return take(world.population(population).download().get());
  const auto state = state_of(world);
  const int64 shares = int64{state->engine_rank.communicator_size()} * network_of(world)->in_job().ranks;
  const auto max_each =
      static_cast<std::size_t>(world.population(population).summary().get().count / shares + 256);
  constexpr uint64 no_more = -1;
  for (uint64 first = 0; first != no_more;) {
    // Each strip sends at most `max_each` agents, so the batch ends at the lowest ID that a strip leaves out.
    const auto batch_from = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
      WorldSnapshot::Population own =
          plan.populations[plan.population_index(population)].agents->save(device);
      const std::vector<uint64>& ids = own.agents.ids;
      const std::size_t past = std::lower_bound(ids.begin(), ids.end(), first) - ids.begin() + max_each;
      const uint64 end =
          std::ranges::min(strip.engine_rank.all_gather(past < ids.size() ? ids[past] : no_more));
      own.agents =
          agents_where(own.agents, [&](std::size_t row) { return ids[row] >= first && ids[row] < end; });
      return std::pair{gather_agents(strip.engine_rank, std::move(own), EngineRank::Recipients::first).agents,
                       end};
    };
    const auto [agents, end] = submit_on(state, state->plan(), false, batch_from).get();
    take(agents);
    first = end;
  }
}

}  // namespace stigmo::detail
