// The kernels of the stages. They are declared apart from their functions because every rule includes those
// functions, and would otherwise compile all these kernels too.
#pragma once

#include <stigmo/kernels/detail/fused/report.hpp>
#include <stigmo/kernels/detail/stages/birth_stages.hpp>
#include <stigmo/kernels/detail/stages/measure_stages.hpp>
#include <stigmo/kernels/detail/stages/sources.hpp>
#include <stigmo/kernels/detail/stages/take_stages.hpp>
#include <stigmo/kernels/detail/stages/world_stages.hpp>

namespace stigmo::detail {

STIGMO_KERNEL(mark_occupied);
STIGMO_KERNEL(serve_takes);
STIGMO_KERNEL(link_crowds);
STIGMO_KERNEL(serve_crowds);
STIGMO_KERNEL(add_deposits);
STIGMO_KERNEL(empty_field);
STIGMO_KERNEL(feed_sources);
STIGMO_KERNEL(sum_counts);
STIGMO_KERNEL(sum_birth_rows);
STIGMO_KERNEL(bucket_litters);
STIGMO_KERNEL(sum_birth_buckets);
STIGMO_KERNEL(admit_children);
STIGMO_KERNEL(count_children);
STIGMO_KERNEL(count_bins);
STIGMO_KERNEL(move_to_bins);
STIGMO_KERNEL(find_band_starts);
STIGMO_KERNEL(forget_vacancies);
STIGMO_KERNEL(total_members);
STIGMO_KERNEL(total_counts);
STIGMO_KERNEL(total_field_sum);
STIGMO_KERNEL(finish_measure);
STIGMO_KERNEL(test_stop);
STIGMO_KERNEL(check_pass);
STIGMO_KERNEL(end_round);
STIGMO_KERNEL(set_clock);
STIGMO_KERNEL(digest_agents);

}  // namespace stigmo::detail
