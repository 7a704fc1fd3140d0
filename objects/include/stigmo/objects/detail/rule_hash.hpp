#pragma once

#include <stigmo/objects/rule.hpp>

namespace stigmo::detail {

/// Of the rule's header and the user's own that it includes, or 0 for a rule that is compiled in.
uint64 source_hash(const Rule& rule);

}  // namespace stigmo::detail
