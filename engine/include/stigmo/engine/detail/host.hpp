// What this process may use of its machine, with the limits of a container or a batch job counted in.
#pragma once

#include <stigmo/kernels/portable.hpp>
#include <string>
#include <system_error>
#include <vector>

namespace stigmo::detail {

int32 host_cores();
/// The cores that the process could use if it were not bound to some of them, as MPI launchers often do.
int32 host_cores_if_unbound();
std::string host_processor_name();
uint64 host_memory_bytes();
/// The bytes that could be allocated now without swapping.
uint64 host_available_bytes();

/// For a message: the limit that leaves this process the least memory, which may be the machine's own size.
std::string describe_host_memory();
/// For a message: what `ulimit -v` allows. Empty if it sets no limit.
std::string describe_address_limit();
/// The message for a std::bad_alloc.
std::string out_of_host_memory();

/// Throws Error, naming the limit that has kept a thread from starting.
[[noreturn]] void throw_thread_error(const std::system_error& error);

/// Calls `start`, which starts a thread, and returns its result. A failure gets a message that names its
/// cause.
template <class Start>
auto start_thread(const Start& start) try {
  return start();
} catch (const std::system_error& error) {
  throw_thread_error(error);
}

/// Throws OutOfMemory, naming `what`, if `bytes` exceed the host's memory. The kernel would grant the
/// allocation, and kill the process once it is used.
void require_host_memory(double bytes, const std::string& what);

/// Asks Linux for huge pages behind a large range of memory that is about to be written whole.
void prepare_pages(void* data, uint64 bytes);

/// A vector for results that an engine hands to the host. With ordinary pages, a large vector's page faults
/// would take far longer than the copy into it.
template <class T>
std::vector<T> result_vector(int64 count) {
  std::vector<T> values;
  values.reserve(count);
  prepare_pages(values.data(), count * sizeof(T));
  values.resize(count);
  return values;
}

}  // namespace stigmo::detail
