#pragma once

#include <stigmo/kernels/portable.hpp>
#include <string>
#include <vector>

namespace stigmo::detail {

/// Assigns GPUs to ranks. `seen` has, for each rank, the UUIDs of the GPUs that it sees, by ordinal. Each GPU
/// goes to one of the ranks that see it, and a rank that is left without a GPU shares one. Returns each
/// rank's ordinals.
std::vector<std::vector<int32>> share_gpus(const std::vector<std::vector<std::string>>& seen);

}  // namespace stigmo::detail
