#pragma once

#include <stigmo/engine/detail/network.hpp>
#include <stigmo/objects/detail/readout.hpp>

namespace stigmo::detail {

/// Exchanges agents among all ranks, so that each has about as many, and lower IDs than the next rank has.
void partition_by_id(Network& network, ChosenAgents& agents);

}  // namespace stigmo::detail
