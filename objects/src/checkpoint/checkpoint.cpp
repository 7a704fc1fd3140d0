#include <fmt/core.h>

#include <numeric>
#include <stigmo/objects/detail/checkpoint_file.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "world/agent_tables.hpp"

namespace stigmo {
namespace detail {

CheckpointHeader header_of(const WorldSnapshot& snapshot, int32 width, int32 height, CheckpointNotes notes) {
  CheckpointHeader header{snapshot.steps, snapshot.stopped, width, height, {}, {}, std::move(notes)};
  for (const WorldSnapshot::Field& field : snapshot.fields) header.fields.push_back(field.name);
  for (const WorldSnapshot::Population& population : snapshot.populations) {
    header.populations.push_back(
        {population.name, std::ssize(population.agents), population.next_id, population.counters, {}});
    for (const AgentColumn& column : population.agents.state)
      header.populations.back().columns.push_back({column.name, column.type});
  }
  return header;
}

namespace {

/// Makes the header count the agents of all ranks. Returns, by population, how many the ranks before this
/// have.
std::vector<int64> count_agents_of_all_ranks(Network* network, CheckpointHeader& header) {
  std::vector<int64> before(header.populations.size());
  for (std::size_t index = 0; network != nullptr && index < before.size(); ++index) {
    const std::vector<int64> counts = all_gather_values(network, header.populations[index].count);
    before[index] = std::reduce(counts.begin(), counts.begin() + network->in_job().rank);
    header.populations[index].count = std::reduce(counts.begin(), counts.end());
  }
  return before;
}

/// Those that stand in `rows`. The first and last rows also stand for all beyond, so that every agent is
/// checked.
AgentTable read_agents_in(const CheckpointReader& reader, std::size_t population, Rows rows) {
  const CheckpointHeader& header = reader.header();
  const int64 count = header.populations[population].count;
  if (rows.count == header.height) return reader.read_agents(population, 0, count);
  const auto is_before = [&](float y, int32 row) {
    return row != 0 && (row == header.height || y < static_cast<float>(row));
  };
  constexpr int64 batch_size = 1 << 13;
  AgentTable own = reader.read_agents(population, 0, 0);
  for (int64 first = 0; first < count; first += batch_size) {
    const AgentTable batch = reader.read_agents(population, first, min(batch_size, count - first));
    append_agents(own, agents_where(batch, [&](std::size_t i) {
                    return !is_before(batch.y[i], rows.first) && is_before(batch.y[i], rows.end());
                  }));
  }
  return own;
}

WorldSnapshot read_share(const CheckpointReader& reader, Rows rows) {
  const CheckpointHeader& header = reader.header();
  WorldSnapshot snapshot{header.steps, header.stopped};
  for (const std::string& name : header.fields)
    snapshot.fields.push_back({name, reader.read_rows(snapshot.fields.size(), rows.first, rows.count)});
  for (const CheckpointHeader::Population& saved : header.populations) {
    snapshot.populations.push_back({saved.name, read_agents_in(reader, snapshot.populations.size(), rows),
                                    saved.next_id, saved.counters});
  }
  return snapshot;
}

}  // namespace
}  // namespace detail

// Rank 0 opens the file before the others and closes it after them. In between, each writes its own share.
void save_checkpoint(const World& world, const std::filesystem::path& file, const CheckpointNotes& notes) {
  using namespace detail;
  using Role = CheckpointWriter::Role;
  Network* const network = network_of(world);
  const Role role = is_first_rank(network) ? Role::owner : Role::guest;
  const WorldSnapshot snapshot = snapshot_here(world).get();
  CheckpointHeader header = header_of(snapshot, world.width(), world.height(), notes);
  const std::vector<int64> first_agents = count_agents_of_all_ranks(network, header);

  std::optional<CheckpointWriter> opened;
  on_all_ranks(network, [&] {
    if (role == Role::owner) opened.emplace(file, header, role);
  });
  on_all_ranks(network, [&] {
    CheckpointWriter& writer = opened ? *opened : opened.emplace(file, header, role);
    for (std::size_t index = 0; index < snapshot.fields.size(); ++index)
      writer.write_rows(index, rows_here(world).first, snapshot.fields[index].values.cells);
    for (std::size_t index = 0; index < snapshot.populations.size(); ++index)
      writer.write_agents(index, first_agents[index], snapshot.populations[index].agents);
    if (role == Role::guest) writer.finish();
  });
  on_all_ranks(network, [&] {
    if (opened && role == Role::owner) opened->finish();
  });
}

void load_checkpoint(const World& world, const std::filesystem::path& file) {
  const auto misfit = [&](const std::string& cause) {
    return InputError{fmt::format("the checkpoint {} does not fit this world: {}", file.string(), cause)};
  };
  WorldSnapshot snapshot;
  detail::on_all_ranks(detail::network_of(world), [&] {
    const detail::CheckpointReader reader{file};
    const detail::CheckpointHeader& header = reader.header();
    if (header.width != world.width() || header.height != world.height()) {
      throw misfit(fmt::format("it has {} × {} cells, not {} × {}", header.width, header.height,
                               world.width(), world.height()));
    }
    snapshot = detail::read_share(reader, detail::rows_here(world));
  });
  try {
    detail::restore_here(world, std::move(snapshot)).get();
  } catch (const InputError& error) {
    throw misfit(error.what());
  }
}

CheckpointInfo inspect_checkpoint(const std::filesystem::path& file) {
  const detail::CheckpointReader reader{file};
  return {reader.header().steps, reader.header().notes};
}

}  // namespace stigmo
