#include <stigmo/objects/detail/picture.hpp>
#include <stigmo/objects/detail/readout.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "agents/choosing.hpp"
#include "field/arguments.hpp"
#include "field/topology.hpp"
#include "step/world_state.hpp"

namespace stigmo::detail {
namespace {

ChosenAgents choose_for(EngineRank::Recipients recipients, const World& world, const std::string& population,
                        const AgentChoice& choice, const std::vector<std::string>& members) {
  const auto state = state_of(world);
  const std::size_t index = state->plan()->population_index(population);
  const auto choose = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
    ChosenAgents own =
        Chooser{device, strip.executor(), *plan.populations[index].agents, choice}.copy(members);
    own.words = strip.engine_rank.concatenate(std::move(own.words), recipients);
    return own;
  };
  return submit_on(state, state->plan(), false, choose).get();
}

/// The rows of pixels in a band that have cells of a strip.
Rows pixel_rows_of(const PixelGrid& grid, Rows band, Rows own, Layers layers) {
  if (layers.is_volume())
    return overlap(own, {grid.z * layers.height, grid.depth * layers.height}).count > 0 ? band : Rows{};
  const Rows cells = overlap(own, {grid.y, grid.height});
  if (cells.count == 0) return {};
  const int32 first = (cells.first - grid.y) / grid.side;
  return overlap(band, {first, (cells.end() - 1 - grid.y) / grid.side + 1 - first});
}

/// A strip's sums for these rows of pixels. `field` may be null.
std::vector<PixelSum> sum_own_pixels(Device& device, const WorldState& strip, const WorldPlan& plan,
                                     const Field* field, const PixelGrid& grid, Rows pixel_rows) {
  std::vector<PixelSum> sums(int64{grid.columns()} * pixel_rows.count);
  if (sums.empty()) return sums;
  Domain domain = plan.domain;
  if (!field && !domain.table) {
    domain.held_rows = domain.own_rows();
    domain.table = BuiltTable::for_rows(strip.executor(), device, plan.options.table, domain.held_rows);
  }
  const Allocation memory{strip.executor(), sums.size() * sizeof(PixelSum), "a picture of " + strip.name()};
  device.launch(sum_pixels_kernel, {grid.columns(), pixel_rows.count}, pixel_rows.first, grid,
                field ? field->view().lattice : domain.lattice(), domain.shape.layers, domain.own_rows(),
                field ? field->values() : nullptr, memory.as<PixelSum>());
  device.read(sums.data(), memory.as<PixelSum>(), std::ssize(sums));
  return sums;
}

}  // namespace

ChosenAgents choose_agents_here(const World& world, const std::string& population, const AgentChoice& choice,
                                const std::vector<std::string>& members) {
  return choose_for(EngineRank::Recipients::own_leader, world, population, choice, members);
}

ChosenAgents choose_agents(const World& world, const std::string& population, const AgentChoice& choice,
                           const std::vector<std::string>& members) {
  return choose_for(EngineRank::Recipients::first, world, population, choice, members);
}

void read_rows_here(const World& world, const std::string& field, std::span<float> cells) {
  const auto state = state_of(world);
  const std::size_t index = state->field_index(field);
  const int32 first_row = state->rows_here().first;
  const auto read = [=](Device& device, const WorldState& /*strip*/, const WorldPlan& plan) {
    const Field& source = *plan.fields[index].field;
    const Rectangle own = source.own_part(whole_area(source.shape()));
    if (own.height > 0) source.read_into(device, own, &cells[(own.y - first_row) * own.width]);
  };
  submit_on(state, state->plan(), false, read).get();
}

Raster<float> reduce_field(const World& world, const std::string& field, const PixelGrid& grid) {
  const auto state = state_of(world);
  const std::size_t index = field.empty() ? 0 : state->field_index(field);
  Raster<float> pixels{grid.columns(), grid.rows()};
  for (const Rectangle area : row_bands(pixels.width, {0, pixels.height})) {
    const Rows band{static_cast<int32>(area.y), static_cast<int32>(area.height)};
    const auto reduce = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
      const Domain& domain = plan.domain;
      const auto rows_of = [&](int32 owner) {
        return pixel_rows_of(grid, band, domain.strips.own(owner), domain.shape.layers);
      };
      const auto parts = strip.engine_rank.gather(
          sum_own_pixels(device, strip, plan, field.empty() ? nullptr : plan.fields[index].field.get(), grid,
                         rows_of(domain.strip)),
          EngineRank::Recipients::first);
      std::vector<PixelSum> sums(parts.empty() ? 0 : area.width * area.height);
      for (int32 owner = 0; const std::vector<PixelSum>& part : parts) {
        int64 pixel = (rows_of(owner++).first - band.first) * area.width;
        for (const PixelSum& sum : part) grid.merge(sums[pixel++], sum);
      }
      return sums;
    };
    for (const PixelSum& sum : submit_on(state, state->plan(), false, reduce).get())
      pixels.cells.push_back(value_of_pixel(sum, grid));
  }
  return pixels;
}

Density bin_agents(const World& world, const std::string& population, const AgentChoice& choice,
                   const PixelGrid& grid, const std::string& sampled_member) {
  const auto state = state_of(world);
  const std::size_t index = state->plan()->population_index(population);
  const bool is_volume = world.depth() != 0;
  Density density;
  for (const Rectangle area : row_bands(grid.columns(), {0, grid.rows()})) {
    PixelGrid band = grid;
    band.y += static_cast<int32>(area.y) * grid.side;
    band.height = static_cast<int32>(min<int64>(area.height * grid.side, grid.y + grid.height - band.y));
    const auto bin = [=, &density](Device& device, const WorldState& strip, const WorldPlan& plan) {
      const Chooser chooser{device, strip.executor(), *plan.populations[index].agents,
                            choice.within(band, is_volume)};
      const MemberPlace sampled = chooser.place_of(sampled_member);
      const bool has_cells =
          pixel_rows_of(band, {0, band.rows()}, plan.domain.own_rows(), plan.domain.shape.layers).count > 0;
      const auto parts = strip.engine_rank.gather(
          has_cells ? chooser.bin(band, sampled) : std::vector<PixelCrowd>{}, EngineRank::Recipients::first);
      for (int32 pixel = 0; !parts.empty() && pixel < band.columns() * band.rows(); ++pixel) {
        PixelCrowd all{};
        for (const std::vector<PixelCrowd>& part : parts) {
          if (!part.empty()) all = {all.count + part[pixel].count, max(all.sample, part[pixel].sample)};
        }
        const double cells = 1.0 * min(band.side, band.width - pixel % band.columns() * band.side) *
                             min(band.side, band.height - pixel / band.columns() * band.side) * band.depth;
        density.agents.push_back(static_cast<float>(static_cast<double>(all.count) / cells));
        density.samples.push_back(static_cast<float>(sampled.value_of(static_cast<uint32>(all.sample))));
      }
    };
    submit_on(state, state->plan(), false, bin).get();
  }
  return density;
}

}  // namespace stigmo::detail
