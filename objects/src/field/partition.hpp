#pragma once

#include <stigmo/objects/detail/field.hpp>

namespace stigmo::detail {

/// Where a new grid or world goes: on one engine, or split over all.
struct Partition {
  /// For a split object this is a collective call, which every rank must make.
  Partition(Registry& registry, const FieldShape& shape, bool split, const Placement& wanted);

  std::vector<EngineRank> engine_ranks;
  std::vector<Engine*> engines;  ///< of a split object's strips
  Placement placement;           ///< of the first strip
};

/// Makes a `T(executor, name, options, engine_rank)` for each strip in this process. Returns a handle to the
/// first strip. `arrival` gives the kind, and the bytes unless they are those of one field. The caller checks
/// the shape first, so that a wrong call takes no ID and changes no placement.
template <class T, void (*move)(const Handle<T>&, Engine&), class Options>
Handle<T> create_whole_or_split(Registry& registry, Arrival arrival, const Options& options,
                                const FieldShape& shape) {
  const Partition partition{registry, shape, options.split, options.placement};
  ObjectTraits& traits = arrival.traits;
  traits.name = options.name;
  if (traits.bytes == 0) traits.bytes = 2 * sizeof(float) * static_cast<uint64>(shape.cell_count());
  traits.is_split = !partition.engines.empty();
  if (!traits.is_split)
    traits.move = [](const std::shared_ptr<Slot>& slot, Engine& target) { move(Handle<T>{slot}, target); };
  arrival.placement = partition.placement;
  return create_in<T>(registry, std::move(arrival), [&](const Slot& slot) {
    auto leader =
        std::make_unique<T>(executor_of(slot.engine()), slot.name(), options, partition.engine_ranks[0]);
    for (std::size_t index = 1; index < partition.engine_ranks.size(); ++index) {
      leader->followers.push_back(std::make_shared<T>(executor_of(*partition.engines[index]), slot.name(),
                                                      options, partition.engine_ranks[index]));
    }
    return leader.release();
  });
}

}  // namespace stigmo::detail
