#include "field/partition.hpp"

#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/directory.hpp>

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
  std::vector<Executor*> executors;
  for (std::size_t index = 0; index < registry.engine_count(); ++index) {
    Engine& engine = registry.engine(index);
    if (directory_of(registry).is_retired(engine)) continue;
    engines.push_back(&engine);
    executors.push_back(&executor_of(engine));
  }
  placement = Placement::on(*engines[0]);
  if (engines.size() == 1 && registry.rank_count() == 1) {
    engines.clear();
  } else {
    engine_ranks = EngineRank::make_communicator(executors, network_of(registry));
  }
}

}  // namespace stigmo::detail
