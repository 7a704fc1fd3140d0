// The kernels of cell lists and jumps. As in world_kernels.hpp, they are declared apart from their functions.
#pragma once

#include <stigmo/kernels/detail/neighbors/list_stages.hpp>
#include <stigmo/kernels/detail/stages/jump_stages.hpp>

namespace stigmo::detail {

STIGMO_KERNEL(count_into_bins);
STIGMO_KERNEL(sum_bin_chunks);
STIGMO_KERNEL(start_bins);
STIGMO_KERNEL(fill_bins);
STIGMO_KERNEL(rank_in_bins);
STIGMO_KERNEL(clear_jumps);
STIGMO_KERNEL(gather_jumpers);
STIGMO_KERNEL(find_free_cells);
STIGMO_KERNEL(place_jumpers);

}  // namespace stigmo::detail
