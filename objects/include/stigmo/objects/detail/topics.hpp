#pragma once

#include <stigmo/engine/detail/exchange.hpp>

namespace stigmo::detail {

/// The topics of a strip's exchanges. Any of these may be sent while another is in transit.
enum Topic : int32 { sums_topic, halo_topic, migrants_topic, full_flags_topic };
static_assert(full_flags_topic < Exchange::topic_count);

}  // namespace stigmo::detail
