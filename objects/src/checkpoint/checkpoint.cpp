#include <fmt/core.h>

#include <stigmo/objects/detail/checkpoint_file.hpp>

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

}  // namespace detail

void save_checkpoint(const World& world, const std::filesystem::path& file, const CheckpointNotes& notes) {
  const WorldSnapshot snapshot = world.snapshot().get();
  detail::CheckpointWriter writer{file, detail::header_of(snapshot, world.width(), world.height(), notes)};
  for (std::size_t index = 0; index < snapshot.fields.size(); ++index)
    writer.write_rows(index, 0, snapshot.fields[index].values.cells);
  for (std::size_t index = 0; index < snapshot.populations.size(); ++index)
    writer.write_agents(index, 0, snapshot.populations[index].agents);
  writer.finish();
}

void load_checkpoint(const World& world, const std::filesystem::path& file) {
  const detail::CheckpointReader reader{file};
  const detail::CheckpointHeader& header = reader.header();
  const auto misfit = [&](const std::string& cause) {
    return InputError{fmt::format("the checkpoint {} does not fit this world: {}", file.string(), cause)};
  };
  if (header.width != world.width() || header.height != world.height()) {
    throw misfit(fmt::format("it has {} × {} cells, not {} × {}", header.width, header.height, world.width(),
                             world.height()));
  }
  WorldSnapshot snapshot{header.steps, header.stopped};
  for (const std::string& name : header.fields)
    snapshot.fields.push_back({name, reader.read_rows(snapshot.fields.size(), 0, header.height)});
  for (const detail::CheckpointHeader::Population& saved : header.populations) {
    snapshot.populations.push_back({saved.name,
                                    reader.read_agents(snapshot.populations.size(), 0, saved.count),
                                    saved.next_id, saved.counters});
  }
  try {
    world.restore(std::move(snapshot)).get();
  } catch (const InputError& error) {
    throw misfit(error.what());
  }
}

CheckpointInfo inspect_checkpoint(const std::filesystem::path& file) {
  const detail::CheckpointReader reader{file};
  return {reader.header().steps, reader.header().notes};
}

}  // namespace stigmo
