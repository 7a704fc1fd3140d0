#include <stigmo/objects/detail/readout.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "agents/choosing.hpp"
#include "field/arguments.hpp"
#include "field/topology.hpp"
#include "world/pixel_parts.hpp"

namespace stigmo::detail {
namespace {

Future<ChosenAgents> choose_for(EngineRank::Recipients recipients, const World& world,
                                const std::string& population, const AgentChoice& choice,
                                const std::vector<std::string>& members, uint32 max_agents) {
  const auto state = state_of(world);
  const std::size_t index = state->plan()->population_index(population);
  const auto choose = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
    ChosenAgents own =
        Chooser{device, strip.executor(), *plan.populations[index].agents, choice}.copy(members, max_agents);
    own.words = strip.engine_rank.concatenate(std::move(own.words), recipients);
    return own;
  };
  return submit_reading(state, choose);
}

}  // namespace

ChosenAgents choose_agents_here(const World& world, const std::string& population, const AgentChoice& choice,
                                const std::vector<std::string>& members) {
  return choose_for(EngineRank::Recipients::own_leader, world, population, choice, members, UINT32_MAX).get();
}

Readout<ChosenAgents> choose_agents(const World& world, const std::string& population,
                                    const AgentChoice& choice, const std::vector<std::string>& members,
                                    uint32 max_agents) {
  return [chosen = choose_for(EngineRank::Recipients::first, world, population, choice, members,
                              max_agents)] { return chosen.get(); };
}

void read_rows_here(const World& world, const std::string& field, std::span<float> cells) {
  const auto state = state_of(world);
  const std::size_t index = state->field_index(field);
  const int32 first_row = rows_here(state).first;
  const auto read = [=](Device& device, const WorldState& /*strip*/, const WorldPlan& plan) {
    const Field& source = *plan.fields[index].field;
    const Rectangle own = source.own_part(whole_area(source.shape()));
    if (own.height > 0) source.read_into(device, own, &cells[(own.y - first_row) * own.width]);
  };
  submit_reading(state, read).get();
}

Readout<std::vector<float>> reduce_field(const World& world, const std::string& field,
                                         const PixelGrid& grid) {
  const auto state = state_of(world);
  const std::size_t index = field.empty() ? 0 : state->field_index(field);
  const auto parts = std::make_shared<PixelParts>(network_of(world), grid);
  const auto reduce = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
    const Rows rows = pixel_rows_of(grid, plan.domain);
    if (rows.count == 0) return;
    const Field* const source = field.empty() ? nullptr : plan.fields[index].field.get();
    Domain domain = plan.domain;
    if (!source && !domain.table) {
      domain.held_rows = domain.own_rows();
      domain.table = BuiltTable::for_rows(strip.executor(), device, plan.options.table, domain.held_rows);
    }
    const Allocation sums{strip.executor(), sizeof(PixelSum) * grid.columns() * rows.count,
                          "a picture of " + strip.name()};
    device.launch(sum_pixels_kernel, {grid.columns(), rows.count}, rows.first, grid,
                  source ? source->view().lattice : domain.lattice(), domain.shape.layers, domain.own_rows(),
                  source ? source->values() : nullptr, sums.as<PixelSum>());
    if (!strip.engine_rank.is_alone()) return parts->add_part(device, strip, rows, sums.as<PixelSum>());
    device.launch(finish_sums_kernel, {grid.columns(), grid.rows()}, grid, sums.as<PixelSum>(),
                  parts->add_finished(strip));
  };
  return [parts, grid, done = submit_reading(state, reduce)] {
    done.get();
    if (parts->is_finished()) return parts->finished(0);
    std::vector<float> pixels;
    parts->for_each_pixel<PixelSum>(
        [&](PixelSum& sum, const PixelSum& part) { grid.merge(sum, part); },
        [&](Cell /*pixel*/, const PixelSum& sum) { pixels.push_back(grid.value_of(sum)); });
    return pixels;
  };
}

Readout<Density> bin_agents(const World& world, const std::string& population, const AgentChoice& choice,
                            const PixelGrid& grid, const std::string& sampled_member) {
  const auto state = state_of(world);
  const std::size_t index = state->plan()->population_index(population);
  const auto parts = std::make_shared<PixelParts>(network_of(world), grid);
  const bool has_samples = !sampled_member.empty();
  const auto bin = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
    const Chooser chooser{device, strip.executor(), *plan.populations[index].agents,
                          choice.within(grid, plan.domain.shape.is_volume())};
    const MemberPlace sampled = chooser.place_of(has_samples ? sampled_member : "x");
    const Rows rows = pixel_rows_of(grid, plan.domain);
    if (rows.count == 0) return sampled;
    const Allocation binned = chooser.bin(grid, sampled);
    if (strip.engine_rank.is_alone()) {
      float* const densities = parts->add_finished(strip);
      device.launch(finish_densities_kernel, {grid.columns(), grid.rows()}, grid, sampled,
                    binned.as<PixelAgents>(), densities, has_samples ? parts->add_finished(strip) : nullptr);
    } else {
      parts->add_part(device, strip, rows, binned.as<PixelAgents>() + int64{rows.first} * grid.columns());
    }
    return sampled;
  };
  return [parts, grid, has_samples, done = submit_reading(state, bin)] {
    const MemberPlace sampled = done.get();
    if (parts->is_finished())
      return Density{parts->finished(0), has_samples ? parts->finished(1) : std::vector<float>{}};
    Density density;
    parts->for_each_pixel<PixelAgents>(
        [](PixelAgents& all, const PixelAgents& part) {
          all = {all.count + part.count, max(all.sample, part.sample)};
        },
        [&](Cell pixel, const PixelAgents& crowd) {
          density.agents.push_back(grid.density_of(pixel, crowd.count));
          if (has_samples)
            density.samples.push_back(
                static_cast<float>(sampled.value_of(static_cast<uint32>(crowd.sample))));
        });
    return density;
  };
}

}  // namespace stigmo::detail
