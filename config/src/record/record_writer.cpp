#include "record/record_writer.hpp"

#include <fmt/format.h>

#include <stigmo/engine/detail/staging.hpp>

#include "record/store.hpp"

namespace stigmo::detail {

constexpr int64 spare_queue_bytes = 16 << 20;

int64 steps_to_next_record(const RecordDescription& description, int64 step) {
  int64 steps = description.every - step % description.every;
  for (const RecordedAgents& table : description.agents) steps = min(steps, table.every - step % table.every);
  return steps;
}

RecordWriter::RecordWriter(World world, const RecordDescription& description, const RecordPlace& place)
    : world_{std::move(world)},
      description_{description},
      store_{std::make_unique<RecordStore>(world_, description, place)},
      appender_{1, spare_queue_bytes} {}

RecordWriter::~RecordWriter() = default;

/// The queue takes a whole step without waiting, unless that step has several parts and is very large. A rank
/// posts a job only if all do, because the jobs exchange messages.
void RecordWriter::post(int64 bytes, std::function<void()> job) {
  step_bytes_ += bytes;
  appender_.raise_limit(spare_queue_bytes + max(bytes, min(step_bytes_, int64{1} << 30)));
  appender_.post(bytes, std::move(job));
}

void RecordWriter::add_field(std::size_t index) {
  const auto cells = static_cast<std::size_t>(int64{world_.width()} * rows_here(world_).count);
  // Pinned memory takes the field at the bus's speed, and comes from a cache.
  std::shared_ptr<Staging> staging;
  on_all_ranks(network_of(world_), [&] {
    staging = std::make_shared<Staging>(executor_of(world_.engine()), cells * sizeof(float),
                                        "a field for a record");
  });
  const std::span values{reinterpret_cast<float*>(staging->data), cells};
  on_all_ranks(network_of(world_), [&] { read_rows_here(world_, description_.fields[index], values); });
  post(static_cast<int64>(values.size_bytes()), [this, index, staging, values] {
    const auto held = staging->hold();
    store_->append_field(index, values);
  });
}

void RecordWriter::add_agents(std::size_t index, int64 step) {
  const RecordedAgents& table = description_.agents[index];
  ChosenAgents agents;
  on_all_ranks(network_of(world_), [&] {
    agents = choose_agents_here(world_, table.population, table.choice, names_of(table.members));
  });
  const int64 bytes = std::ssize(agents.words) * int64{sizeof(uint32)};
  post(bytes, [this, index, step, chosen = std::move(agents)]() mutable {
    store_->append_agents(index, step, std::move(chosen));
  });
}

void RecordWriter::add(int64 step) {
  if (step == last_step_) return;
  if (step < last_step_)
    throw InputError{fmt::format("the record has step {}, so step {} cannot follow", last_step_, step)};
  if (step > 0 && steps_to_next_record(description_, step - 1) != 1) return;
  if (!std::exchange(is_between_steps_, false))
    throw StateError{"the record has failed, and takes no more steps"};
  Network* const network = network_of(world_);
  on_all_ranks(network, [&] { appender_.throw_if_failed(); });
  step_bytes_ = 0;
  if (step % description_.every == 0) {
    for (std::size_t index = 0; index < description_.fields.size(); ++index) add_field(index);
    appender_.post(0, [this, step] { store_->append_step(step); });
  }
  for (std::size_t index = 0; index < description_.agents.size(); ++index) {
    if (step % description_.agents[index].every == 0) add_agents(index, step);
  }
  appender_.post(0, [this, step, network] {
    // After a failure, the arrays may lack a part of the step.
    on_all_ranks(network, [&] { appender_.throw_if_failed(); }, record_channel);
    store_->end_step(step);
  });
  last_step_ = step;
  is_between_steps_ = true;
}

void RecordWriter::commit() {
  appender_.wait();
  on_all_ranks(network_of(world_), [&] { appender_.throw_if_failed(); });
  on_all_ranks(network_of(world_), [&] { store_->commit(); });
}

}  // namespace stigmo::detail
