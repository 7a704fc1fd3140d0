#pragma once

#include <filesystem>
#include <optional>
#include <stigmo/kernels/portable.hpp>
#include <vector>

namespace stigmo::detail {

/// The limits that a container or a batch system puts on this process through Linux's control groups, of
/// version 1 or 2. Each is the tightest among the process's own group and those above it.
class ControlGroups {
 public:
  /// `root` holds the folders proc and sys.
  explicit ControlGroups(std::filesystem::path root = "/") : root_{std::move(root)} {}

  std::optional<uint64> memory_bytes() const;
  /// The share of processor time, rounded up to whole cores.
  std::optional<uint64> cores() const;
  /// The limit on processes and threads, if one has been reached.
  std::optional<uint64> exhausted_thread_limit() const;

 private:
  std::vector<std::filesystem::path> folders(const std::string& controller) const;

  std::filesystem::path root_;
};

}  // namespace stigmo::detail
