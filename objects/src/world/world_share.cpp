// Gathers a world on rank 0, a piece at a time.
#include <algorithm>
#include <stigmo/objects/detail/world_share.hpp>

#include "agents/agent_tables.hpp"
#include "field/topology.hpp"
#include "step/world_state.hpp"

namespace stigmo::detail {

Network* network_of(const World& world) { return state_of(world)->engine_rank.network(); }

WorldOptions options_of(const World& world) {
  WorldOptions options = state_of(world)->plan()->options;
  options.width = world.width();
  options.height = world.height();
  options.depth = world.depth();
  options.edges = state_of(world)->shape().edges;
  return options;
}

int64 steps_of(const World& world) {
  const auto ask = [](Device& /*device*/, const WorldState& strip, const WorldPlan& /*plan*/) {
    return int64{strip.time().steps};
  };
  return submit_reading(state_of(world), ask).get();
}

FieldShape shape_of(const World& world) { return state_of(world)->shape(); }

std::shared_ptr<const StoredMap> wall_map_of(const World& world) {
  const NeighborTable table = options_of(world).table;
  return table ? topology_of(table)->walls : nullptr;
}

Rows rows_here(const World& world) { return rows_here(state_of(world)); }

Rows first_rows_here(const World& world) { return state_of(world)->first_rows_here(); }

Seams seams_of(const World& world) {
  const auto ask = [](Device& /*device*/, const WorldState& strip, const WorldPlan& plan) {
    return Seams{plan.domain.strips.seams, strip.subdomain() ? strip.balancer().moves() : 0,
                 strip.engine_rank.received_bytes()};
  };
  return submit_reading(state_of(world), ask).get();
}

Future<void> move_seams(const World& world, std::vector<int32> layers) {
  const auto move = [seams = std::move(layers)](Device& device, WorldState& strip, const WorldPlan&) {
    if (strip.subdomain()) strip.subdomain()->move_seams(device, seams);
  };
  return submit_writing(state_of(world), move);
}

std::vector<Rectangle> row_bands(int64 width, Rows rows) {
  const int64 max_rows = max<int64>(1, (1 << 18) / width);
  std::vector<Rectangle> bands;
  for (int64 y = rows.first; y < rows.end(); y += max_rows)
    bands.push_back({0, y, width, min(max_rows, rows.end() - y)});
  return bands;
}

void for_each_band(const World& world, const std::string& field,
                   const std::function<void(std::span<float>)>& take) {
  const auto state = state_of(world);
  const std::size_t index = state->field_index(field);
  for (const Rectangle band : row_bands(world.width(), {0, state->shape().height})) {
    const auto gather = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
      strip.engine_rank.all_gather(0);  // a barrier, or bands would pile up while rank 0 writes
      return strip.engine_rank.concatenate(plan.fields[index].field->read(device, band),
                                           EngineRank::Recipients::first);
    };
    std::vector<float> cells = submit_reading(state, gather).get();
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
    const auto [agents, end] = submit_reading(state, batch_from).get();
    take(agents);
    first = end;
  }
}

}  // namespace stigmo::detail
