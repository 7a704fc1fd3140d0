// What makes two models the same one, as text that checkpoints and sweeps store.
#pragma once

#include <stigmo/config/detail/model_description.hpp>

namespace stigmo::detail {

/// A line "KEY = VALUE" for all that decides the state after a given step, with defaults filled in and a hash
/// for each map, shape and rule header. So it leaves out `steps`, `room` and [output], and does not depend on
/// how the file is written or where it lies. Stored listings are compared with this one: a new key may have a
/// line only where it departs from its default.
std::string identity_of(const ModelDescription& model);

/// For two such listings: "KEY is A there and B here", or nothing if they agree.
std::string first_difference(std::string_view there, std::string_view here);

/// Throws InputError on all ranks unless each has the listing of rank 0, and a model with the same `steps`,
/// `room` and [output] too. A stale copy of a file on one machine would give wrong results, or a hang.
void check_same_on_all_ranks(Network& network, std::string listing, const ModelDescription& model);

}  // namespace stigmo::detail
