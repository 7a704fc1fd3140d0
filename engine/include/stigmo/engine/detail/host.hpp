// What this process may use of its machine, with the limits of a container or a batch job counted in.
#pragma once

#include <stigmo/kernels/portable.hpp>
#include <string>
#include <vector>

namespace stigmo::detail {

int32 host_cores();
std::string host_processor_name();
uint64 host_memory_bytes();
/// What could be had now without swapping.
uint64 host_available_bytes();

/// Throws OutOfMemory, naming `what`, if `bytes` exceed the host's memory. The kernel would grant the
/// allocation, and kill the process once it is used.
void require_host_memory(double bytes, const std::string& what);

/// Has the kernel map memory that is about to be written whole.
void prepare_pages(void* data, uint64 bytes);

/// Room for results that an engine hands to the host. The faults of a large vector's new pages, taken one by
/// one, would last far longer than the copy into it.
template <class T>
std::vector<T> result_vector(int64 count) {
  std::vector<T> values;
  values.reserve(count);
  prepare_pages(values.data(), count * sizeof(T));
  values.resize(count);
  return values;
}

}  // namespace stigmo::detail
