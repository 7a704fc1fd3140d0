#pragma once

#include <stigmo/objects/rule.hpp>

namespace stigmo::detail {

/// The rule's code with images for a GPU of this compute capability, or without if that is 0. A rule from a
/// header is compiled for the GPU here, on first use. Throws InputError.
const RuleCode& code_for(const Rule& rule, int32 compute_capability);

/// The code of a rule from a header, compiled for a CPU with every check. Any other rule has only its usual
/// code. Throws InputError.
const RuleCode& checked_code_for(const Rule& rule);

/// The name of the class that the rule was translated from. Empty for a rule in C++.
std::string python_class_of(const Rule& rule);

}  // namespace stigmo::detail
