// What this process may use of its machine, with the limits of a container or a batch job counted in.
#pragma once

#include <stigmo/kernels/portable.hpp>
#include <string>

namespace stigmo::detail {

int32 host_cores();
std::string host_processor_name();
uint64 host_memory_bytes();
/// What could be had now without swapping.
uint64 host_available_bytes();

}  // namespace stigmo::detail
