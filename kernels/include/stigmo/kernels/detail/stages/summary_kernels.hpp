// The totals of many small worlds in two launches. Row y of a launch takes field or population y of a list,
// with the threads that it would have in a launch of its own.
#pragma once

#include <stigmo/kernels/detail/field/totals_kernels.hpp>
#include <stigmo/kernels/detail/stages/world_stages.hpp>

namespace stigmo::detail {

struct ListedField {
  FieldView field;
  FieldTotals totals;
};

/// The launch's width and each field's count of threads are both whole warps, so no warp is partly active.
inline void total_listed_fields(Index2 at, ListedField* list) {
  const FieldView field = list[at.y].field;
  const Rows rows{0, field.lattice.height};
  if (at.x < totals_threads(int64{field.lattice.width} * rows.count))
    total_field(at.x, field, rows, &list[at.y].totals);
}
STIGMO_KERNEL(total_listed_fields);

struct ListedAgents {
  AgentColumns columns;
  const PopulationCounts* source;
  StateMasks masks;
  PopulationCounts counts;
  uint64 digest;
};

inline void total_listed_agents(Index2 at, int64 threads, ListedAgents* list) {
  ListedAgents& agents = list[at.y];
  digest_agents(at.x, threads, agents.columns, agents.source, agents.masks, &agents.digest);
  if (at.x == 0) agents.counts = *agents.source;
}
STIGMO_KERNEL(total_listed_agents);

}  // namespace stigmo::detail
