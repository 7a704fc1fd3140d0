#include <fstream>
#include <stigmo/engine/detail/control_groups.hpp>

namespace stigmo::detail {
namespace {

/// Nothing if the file is missing, or says "max" or -1, which stand for no limit.
std::optional<uint64> number_in(const std::filesystem::path& file) {
  int64 number = 0;
  return std::ifstream{file} >> number && number >= 0 ? std::optional<uint64>{number} : std::nullopt;
}

void keep_least(std::optional<uint64>& least, std::optional<uint64> limit) {
  if (limit && (!least || *limit < *least)) least = limit;
}

}  // namespace

std::vector<std::filesystem::path> ControlGroups::folders(const std::string& controller) const {
  std::vector<std::filesystem::path> found;
  std::ifstream file{root_ / "proc/self/cgroup"};
  // A line is "number:controllers:path". Version 2 lists no controllers, and has one tree for all.
  for (std::string number, listed, path;
       std::getline(file, number, ':') && std::getline(file, listed, ':') && std::getline(file, path);) {
    if (!listed.empty() && (',' + listed + ',').find(',' + controller + ',') == std::string::npos) continue;
    found.push_back(root_ / "sys/fs/cgroup" / listed);
    for (const auto& part : std::filesystem::path{path}.relative_path()) found.push_back(found.back() / part);
  }
  return found;
}

std::optional<uint64> ControlGroups::memory_bytes() const {
  std::optional<uint64> least;
  for (const auto& folder : folders("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"})
      keep_least(least, number_in(folder / name));
  }
  return least;
}

std::optional<uint64> ControlGroups::cores() const {
  std::optional<uint64> least;
  for (const auto& folder : folders("cpu")) {
    int64 quota = 0;
    int64 period = 0;
    if (!(std::ifstream{folder / "cpu.max"} >> quota >> period)) {
      std::ifstream{folder / "cpu.cfs_quota_us"} >> quota;
      std::ifstream{folder / "cpu.cfs_period_us"} >> period;
    }
    if (quota > 0 && period > 0) keep_least(least, divide_up(quota, period));
  }
  return least;
}

std::optional<uint64> ControlGroups::exhausted_thread_limit() const {
  std::optional<uint64> least;
  for (const auto& folder : folders("pids")) {
    const std::optional<uint64> limit = number_in(folder / "pids.max");
    if (number_in(folder / "pids.current") >= limit) keep_least(least, limit);
  }
  return least;
}

}  // namespace stigmo::detail
