#include <stigmo/engine/detail/staging.hpp>
#include <stigmo/objects/detail/picture.hpp>
#include <stigmo/objects/detail/readout.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "agents/choosing.hpp"
#include "field/arguments.hpp"
#include "field/topology.hpp"
#include "step/world_state.hpp"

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
  return submit_on(state, state->plan(), false, choose);
}

/// The rows of pixels that have cells of a strip.
Rows pixel_rows_of(const PixelGrid& grid, const Domain& domain) {
  const Layers layers = domain.shape.layers;
  if (layers.is_volume()) {
    const bool is_seen =
        overlap(domain.own_rows(), {grid.z * layers.height, grid.depth * layers.height}).count > 0;
    return {0, is_seen ? grid.rows() : 0};
  }
  const Rows cells = overlap(domain.own_rows(), {grid.y, grid.height});
  if (cells.count == 0) return {};
  const int32 first = (cells.first - grid.y) / grid.side;
  return {first, (cells.end() - 1 - grid.y) / grid.side + 1 - first};
}

/// Each strip's rows of pixels. They wait in pinned memory, so that an engine spends little time on a
/// picture.
template <class Pixel>
class PixelParts {
 public:
  PixelParts(const World& world, const PixelGrid& grid) : network_{network_of(world)}, grid_{grid} {}

  /// Inside a strip's task.
  void add(Device& device, const WorldState& strip, int32 strip_index, Rows rows, const Pixel* on_device) {
    const int64 count = int64{grid_.columns()} * rows.count;
    auto memory =
        std::make_shared<Staging>(strip.executor(), count * sizeof(Pixel), "a picture of " + strip.name());
    device.read(reinterpret_cast<Pixel*>(memory->data), on_device, count);
    const std::lock_guard lock{mutex_};
    own_[strip_index] = {rows, std::move(memory)};
  }

  /// On rank 0, calls `take(y, pixels)` for each row, with the parts of all strips merged in their order.
  template <class Merge, class Take>
  void for_each_row(const Merge& merge, const Take& take) const {
    std::vector<std::unique_lock<std::mutex>> holds;
    std::vector<std::pair<Rows, std::string_view>> parts;
    for (const auto& [strip, part] : own_) {
      holds.push_back(part.second->hold());
      parts.emplace_back(part.first, std::string_view{reinterpret_cast<const char*>(part.second->data),
                                                      bytes_of(part.first)});
    }
    const std::vector<Bytes> received = exchange(parts);
    if (!is_first_rank(network_)) return;
    for (std::string_view rest : received) {
      while (!rest.empty()) {
        const auto rows = value_from_bytes<Rows>(rest);
        parts.emplace_back(rows, rest.substr(sizeof rows, bytes_of(rows)));
        rest.remove_prefix(sizeof rows + bytes_of(rows));
      }
    }
    std::vector<Pixel> row(grid_.columns());
    for (int32 y = 0; y < grid_.rows(); ++y) {
      std::ranges::fill(row, Pixel{});
      for (const auto& [rows, bytes] : parts) {
        if (y < rows.first || y >= rows.end()) continue;
        const std::string_view part = bytes.substr(bytes_of({0, y - rows.first}));
        for (std::size_t x = 0; x < row.size(); ++x)
          merge(row[x], value_from_bytes<Pixel>({&part[x * sizeof(Pixel)], sizeof(Pixel)}));
      }
      take(y, row);
    }
  }

 private:
  std::size_t bytes_of(Rows rows) const { return sizeof(Pixel) * grid_.columns() * rows.count; }

  /// Rank 0 gets a message from each other rank, which waits to be asked for it.
  std::vector<Bytes> exchange(const std::vector<std::pair<Rows, std::string_view>>& parts) const {
    std::vector<Bytes> received;
    if (!network_) return received;
    if (is_first_rank(network_)) {
      for (int32 rank = 1; rank < network_->in_job().ranks; ++rank) network_->send(rank, job_channel, {});
      for (int32 rank = 1; rank < network_->in_job().ranks; ++rank)
        received.push_back(receive(*network_, rank, job_channel));
    } else {
      Bytes message = receive(*network_, 0, job_channel);
      for (const auto& [rows, bytes] : parts) (message += value_to_bytes(rows)) += bytes;
      network_->send(0, job_channel, std::move(message));
    }
    finish_sending(*network_);
    return received;
  }

  Network* network_;
  PixelGrid grid_;
  std::mutex mutex_;
  std::map<int32, std::pair<Rows, std::shared_ptr<Staging>>> own_;
};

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
  const int32 first_row = state->rows_here().first;
  const auto read = [=](Device& device, const WorldState& /*strip*/, const WorldPlan& plan) {
    const Field& source = *plan.fields[index].field;
    const Rectangle own = source.own_part(whole_area(source.shape()));
    if (own.height > 0) source.read_into(device, own, &cells[(own.y - first_row) * own.width]);
  };
  submit_on(state, state->plan(), false, read).get();
}

Readout<std::vector<float>> reduce_field(const World& world, const std::string& field,
                                         const PixelGrid& grid) {
  const auto state = state_of(world);
  const std::size_t index = field.empty() ? 0 : state->field_index(field);
  const auto parts = std::make_shared<PixelParts<PixelSum>>(world, grid);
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
    parts->add(device, strip, domain.strip, rows, sums.as<PixelSum>());
  };
  return [parts, grid, done = submit_on(state, state->plan(), false, reduce)] {
    done.get();
    std::vector<float> pixels;
    parts->for_each_row([&](PixelSum& sum, const PixelSum& part) { grid.merge(sum, part); },
                        [&](int32 /*y*/, const std::vector<PixelSum>& row) {
                          pixels.reserve(row.size() * grid.rows());
                          for (const PixelSum& sum : row) pixels.push_back(value_of_pixel(sum, grid));
                        });
    return pixels;
  };
}

Readout<Density> bin_agents(const World& world, const std::string& population, const AgentChoice& choice,
                            const PixelGrid& grid, const std::string& sampled_member) {
  const auto state = state_of(world);
  const std::size_t index = state->plan()->population_index(population);
  const auto parts = std::make_shared<PixelParts<PixelCrowd>>(world, grid);
  const auto bin = [=](Device& device, const WorldState& strip, const WorldPlan& plan) {
    const Chooser chooser{device, strip.executor(), *plan.populations[index].agents,
                          choice.within(grid, plan.domain.shape.is_volume())};
    const MemberPlace sampled = chooser.place_of(sampled_member.empty() ? "x" : sampled_member);
    if (const Rows rows = pixel_rows_of(grid, plan.domain); rows.count > 0)
      parts->add(device, strip, plan.domain.strip, rows,
                 chooser.bin(grid, sampled).as<PixelCrowd>() + int64{rows.first} * grid.columns());
    return sampled;
  };
  return [parts, grid, has_samples = !sampled_member.empty(),
          done = submit_on(state, state->plan(), false, bin)] {
    const MemberPlace sampled = done.get();
    Density density;
    const auto take = [&](int32 y, const std::vector<PixelCrowd>& row) {
      density.agents.reserve(row.size() * grid.rows());
      const float column_cells =
          static_cast<float>(min(grid.side, grid.height - y * grid.side)) * static_cast<float>(grid.depth);
      for (int32 x = 0; const PixelCrowd& pixel : row) {
        const auto width = static_cast<float>(min(grid.side, grid.width - x++ * grid.side));
        density.agents.push_back(static_cast<float>(static_cast<int64>(pixel.count)) /
                                 (width * column_cells));
        if (has_samples)
          density.samples.push_back(static_cast<float>(sampled.value_of(static_cast<uint32>(pixel.sample))));
      }
    };
    parts->for_each_row(
        [](PixelCrowd& all, const PixelCrowd& part) {
          all = {all.count + part.count, max(all.sample, part.sample)};
        },
        take);
    return density;
  };
}

}  // namespace stigmo::detail
