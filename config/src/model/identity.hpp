// What makes two models the same one, as text that checkpoints and sweeps store.
#pragma once

#include <stigmo/config/detail/model_description.hpp>

namespace stigmo::detail {

/// A listing with a line "KEY = VALUE" for everything that decides the state after a given step, with
/// defaults filled in and a hash for each map, shape and rule header. It leaves out `steps`, `room` and
/// [output], and does not depend on the file's formatting or location. Listings that earlier releases stored
/// are compared with it, so a new key may have a line only where it differs from its default.
std::string identity_of(const ModelDescription& model);
std::string identity_of(const RecordDescription& record);

/// Compares two listings, but for events after `last_step`. Returns "KEY is A there and B here", or an empty
/// string if they agree.
std::string first_difference(std::string_view there, std::string_view here, int64 last_step = INT64_MAX);

/// Throws InputError on all ranks unless each has the listing of rank 0, and a model with the same `steps`,
/// `room` and [output] too. A stale copy of a file on one machine would give wrong results, or a hang.
void check_same_on_all_ranks(Network& network, std::string listing, const ModelDescription& model);

}  // namespace stigmo::detail
