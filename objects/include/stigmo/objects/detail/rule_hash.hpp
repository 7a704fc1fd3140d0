#pragma once

#include <stigmo/objects/rule.hpp>

namespace stigmo::detail {

/// A hash of the rule's header and the user's headers that it includes, or of its code in Python.
/// It is 0 for a rule that is compiled in.
uint64 source_hash(const Rule& rule);

}  // namespace stigmo::detail
