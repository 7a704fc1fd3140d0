#include "field/partition.hpp"

#include <stigmo/engine/detail/log.hpp>

namespace stigmo::detail {

Partition::Partition(Registry& registry, const FieldShape& shape, bool split, const Placement& wanted)
    : engine_ranks(1), placement{wanted} {
  if (split && wanted) throw InputError{"a split object lies on every engine, so it cannot have a placement"};
  if (!split || (registry.engine_count() == 1 && registry.rank_count() == 1)) return;
  if (shape.neighbors == 0) {
    if (registry.rank() == 0)
      log(LogLevel::warning, "a graph has no rows to split into strips, so it stays whole on one engine");
    return;
  }
  refuse_on_executor_thread("splitting an object");
  std::vector<Executor*> engines(registry.engine_count());
  for (std::size_t index = 0; index < engines.size(); ++index)
    engines[index] = &executor_of(registry.engine(index));
  engine_ranks = EngineRank::make_communicator(engines, network_of(registry));
  placement = Placement::on(registry.engine(0));
}

}  // namespace stigmo::detail
