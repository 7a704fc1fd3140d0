#include <fmt/format.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <future>
#include <stigmo/engine/detail/control_groups.hpp>
#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/error.hpp>
#include <thread>

namespace stigmo::detail {
namespace {

/// What follows the first colon, on the first line of `path` that starts with `key`.
std::string proc_entry(const char* path, const std::string& key) {
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    const auto value = line.find_first_not_of(": \t", line.find(':'));
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return {};
}

/// The bytes of an entry that is given in kibibytes, or 0 if the entry is missing.
uint64 proc_bytes(const char* path, const std::string& key) {
  return std::strtoul(proc_entry(path, key).c_str(), nullptr, 10) * 1024;
}

uint64 machine_bytes() { return static_cast<uint64>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)); }

/// The machine's memory, or its control group's share of that.
uint64 physical_bytes() {
  static const uint64 bytes = min(machine_bytes(), ControlGroups{}.memory_bytes().value_or(UINT64_MAX));
  return bytes;
}

/// A limit of the shell's `ulimit` on the memory that a process maps, whether it uses that memory or not.
struct MappingLimit {
  int resource;
  const char* option;
  const char* subject;
  const char* status_key;

  uint64 bytes() const {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
  }
  uint64 taken_bytes() const { return proc_bytes("/proc/self/status", status_key); }
  uint64 free_bytes() const { return bytes() - min(bytes(), taken_bytes()); }
  std::string describe() const {
    return fmt::format("ulimit {} limits this process's {} to {}, of which {} are taken", option, subject,
                       describe_bytes(bytes()), describe_bytes(taken_bytes()));
  }
};

constexpr MappingLimit address_limit{RLIMIT_AS, "-v", "address space", "VmSize"};
constexpr MappingLimit data_limit{RLIMIT_DATA, "-d", "data", "VmData"};

const MappingLimit& tighter_mapping_limit() {
  return address_limit.free_bytes() <= data_limit.free_bytes() ? address_limit : data_limit;
}

std::string why_no_thread_starts() {
  std::size_t stack_bytes = 0;
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  // Other threads may have ended since the failure, and released their stacks and their 64 MiB malloc arenas.
  if (const MappingLimit& limit = tighter_mapping_limit(); limit.free_bytes() < stack_bytes + (256 << 20))
    return fmt::format("its stack needs {}, and {}", describe_bytes(stack_bytes), limit.describe());
  if (const auto max_threads = ControlGroups{}.exhausted_thread_limit())
    return fmt::format("the control group of this container or job allows {} processes and threads",
                       *max_threads);
  if (rlimit limit{}; getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    return fmt::format("ulimit -u allows this user {} processes and threads", limit.rlim_cur);
  return "the system allows no more threads";
}

}  // namespace

int32 host_cores() {
  cpu_set_t allowed;
  const uint64 cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : std::thread::hardware_concurrency();
  return static_cast<int32>(max<uint64>(min(cores, ControlGroups{}.cores().value_or(cores)), 1));
}

int32 host_cores_if_unbound() {
  // A thread that asks for every core gets those that its job may use.
  const auto count = [] {
    cpu_set_t all;
    std::memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    return host_cores();
  };
  return start_thread([&] { return std::async(std::launch::async, count); }).get();
}

std::string host_processor_name() {
  static const auto* const name = new std::string{proc_entry("/proc/cpuinfo", "model name")};
  return name->empty() ? "CPU" : *name;
}

uint64 host_memory_bytes() { return min(physical_bytes(), min(address_limit.bytes(), data_limit.bytes())); }

uint64 host_available_bytes() {
  const uint64 available = proc_bytes("/proc/meminfo", "MemAvailable");
  return available == 0 ? physical_bytes() : min(available, physical_bytes());
}

std::string describe_host_memory() {
  const uint64 available = host_available_bytes();
  if (const MappingLimit& limit = tighter_mapping_limit(); limit.free_bytes() < available)
    return limit.describe();
  if (available == physical_bytes() && available < machine_bytes()) {
    return fmt::format("the control group of this container or job limits its memory to {}",
                       describe_bytes(available));
  }
  return fmt::format("this machine has {}, of which {} are available", describe_bytes(machine_bytes()),
                     describe_bytes(available));
}

std::string describe_address_limit() {
  return address_limit.bytes() == RLIM_INFINITY ? "" : address_limit.describe();
}

std::string out_of_host_memory() { return "out of memory: " + describe_host_memory(); }

void throw_thread_error(const std::system_error& error) {
  const bool is_at_limit = error.code() == std::errc::resource_unavailable_try_again;
  throw Error{"cannot start a thread: " + (is_at_limit ? why_no_thread_starts() : error.what())};
}

void require_host_memory(double bytes, const std::string& what) {
  if (bytes <= static_cast<double>(host_memory_bytes())) return;
  throw OutOfMemory{"out of memory: " + what + " needs " + describe_bytes(static_cast<uint64>(bytes)) +
                    ", but " + describe_host_memory()};
}

void prepare_pages(void* data, uint64 bytes) {
  constexpr int64 huge_page = 2 << 20;
  if (bytes < 8 * huge_page) return;
  const int64 first = round_up(reinterpret_cast<int64>(data), huge_page);
  const int64 end = (reinterpret_cast<int64>(data) + static_cast<int64>(bytes)) / huge_page * huge_page;
  madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
}

}  // namespace stigmo::detail
