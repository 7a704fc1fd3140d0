
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/error.hpp>
#include <thread>
#include <vector>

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

/// This process's control group and those above it, any of which may set a limit.
std::vector<std::filesystem::path> control_groups() {
  std::vector<std::filesystem::path> groups{"/sys/fs/cgroup"};
  for (const auto& part : std::filesystem::path{proc_entry("/proc/self/cgroup", "0::")}.relative_path()) {
    groups.push_back(groups.back() / part);
  }
  return groups;
}

}  // namespace

int32 host_cores() {
  cpu_set_t allowed;
  int64 cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : std::thread::hardware_concurrency();
  for (const auto& group : control_groups()) {
    int64 quota = 0;
    int64 period = 0;
    if (std::ifstream{group / "cpu.max"} >> quota >> period) cores = min(cores, divide_up(quota, period));
  }
  return static_cast<int32>(max<int64>(cores, 1));
}

std::string host_processor_name() {
  static const auto* const name = new std::string{proc_entry("/proc/cpuinfo", "model name")};
  return name->empty() ? "CPU" : *name;
}

uint64 host_memory_bytes() {
  static const uint64 bytes = [] {
    auto least = static_cast<uint64>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    const auto lower_to = [&](const std::filesystem::path& file) {
      if (uint64 limit = 0; std::ifstream{file} >> limit) least = min(least, limit);
    };
    for (const auto& group : control_groups()) lower_to(group / "memory.max");
    lower_to("/sys/fs/cgroup/memory/memory.limit_in_bytes");
    return least;
  }();
  return bytes;
}

uint64 host_available_bytes() {
  const uint64 kibibytes = std::strtoul(proc_entry("/proc/meminfo", "MemAvailable").c_str(), nullptr, 10);
  return kibibytes == 0 ? host_memory_bytes() : min(kibibytes * 1024, host_memory_bytes());
}

void require_host_memory(double bytes, const std::string& what) {
  if (bytes <= static_cast<double>(host_memory_bytes())) return;
  throw OutOfMemory{"out of memory: " + what + " needs " + describe_bytes(static_cast<uint64>(bytes)) +
                    ", and this process may use " + describe_bytes(host_memory_bytes())};
}

void prepare_pages(void* data, uint64 bytes) {
  constexpr int64 huge_page = 2 << 20;
  if (bytes < 8 * huge_page) return;
  const int64 first = round_up(reinterpret_cast<int64>(data), huge_page);
  const int64 end = (reinterpret_cast<int64>(data) + static_cast<int64>(bytes)) / huge_page * huge_page;
  madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
}

}  // namespace stigmo::detail
