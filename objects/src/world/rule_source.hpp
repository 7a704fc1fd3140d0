#pragma once

#include <stigmo/objects/rule.hpp>

namespace stigmo::detail {

/// The rule's code with images for a GPU of this compute capability, which a rule from a header gets here on
/// first use. With 0 no GPU's are needed. Throws InputError.
const RuleCode& code_for(const Rule& rule, int32 compute_capability);

}  // namespace stigmo::detail
