// The scratch arrays through which agents see, capture and send to each other, jump, and are measured.
#pragma once

#include <stigmo/kernels/detail/neighbors/list_stages.hpp>
#include <stigmo/kernels/detail/stages/jump_stages.hpp>

#include "plan/plan.hpp"

namespace stigmo::detail {

namespace arrays {

// By population.
extern const ArrayKind cell_list;
extern const ArrayKind bin_counts;
extern const ArrayKind capture_bids;
extern const ArrayKind inboxes;
extern const ArrayKind lookouts;

extern const ArrayKind jumpers;
extern const ArrayKind free_cells;
/// A MeasureState. Its owner is an index in the plan's measures, or beyond those in its stops.
extern const ArrayKind measure;

}  // namespace arrays

// Only tasks may call these. They leave the Tick to the caller.

Listing listing_of(const WorldPlan& plan, std::size_t population);
Jumps jumps_of(const WorldPlan& plan);
/// A population's part of `arrays::jumpers`. Null if its rule does not jump.
Jumper* jumpers_of(const WorldPlan& plan, std::size_t population);

}  // namespace stigmo::detail
