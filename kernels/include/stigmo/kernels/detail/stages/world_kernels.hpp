// These stand apart from their functions, which every rule includes and which cost nothing until called.
#pragma once

#include <stigmo/kernels/detail/stages/world_stages.hpp>

namespace stigmo::detail {

STIGMO_KERNEL(serve_takes);
STIGMO_KERNEL(add_deposits);
STIGMO_KERNEL(feed_source);
STIGMO_KERNEL(sum_counts);
STIGMO_KERNEL(admit_children);
STIGMO_KERNEL(count_children);
STIGMO_KERNEL(count_bins);
STIGMO_KERNEL(move_to_bins);
STIGMO_KERNEL(forget_vacancies);
STIGMO_KERNEL(test_stop);
STIGMO_KERNEL(end_round);
STIGMO_KERNEL(set_clock);
STIGMO_KERNEL(digest_agents);

}  // namespace stigmo::detail
