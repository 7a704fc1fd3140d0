#pragma once

#include <stigmo/kernels/detail/rules/rule_code.hpp>
#include <stigmo/objects/rule.hpp>

namespace stigmo::detail {

/// The rule's code with images for a GPU of this compute capability, or without if that is 0. A rule from a
/// header is compiled for the GPU here, on first use. Throws InputError.
const RuleCode& code_for(const Rule& rule, int32 compute_capability, bool is_volume);

/// Whether that code's resident kernel may be launched for a run of so many steps. A rule from a header is
/// compiled for it here, once that pays.
bool has_resident_kernel(const Rule& rule, int32 compute_capability, int64 steps);

/// Announces a run on a CPU. A rule from a header is compiled for SIMD lanes here, once that pays.
void ask_for_lanes(const Rule& rule, bool has_walls, double agent_steps);

/// The code for SIMD lanes that the rule has by now.
LaneCode lane_code_for(const Rule& rule, bool has_walls);

/// The code of a rule from a header, compiled for a CPU with every check. Any other rule has only its usual
/// code. Throws InputError.
const RuleCode& checked_code_for(const Rule& rule);

/// The name of the class that the rule was translated from. Empty for a rule in C++.
std::string python_class_of(const Rule& rule);

}  // namespace stigmo::detail
