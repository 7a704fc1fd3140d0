#pragma once

#include <stigmo/engine/detail/executor.hpp>

namespace stigmo::detail {

/// Uninitialized pinned memory from the engine's cache, which kernels read and write in place. As with an
/// Allocation, use it only in tasks whose plan lists a Resource that was made before it.
class Staging final : public Storage {
 public:
  /// Throws OutOfMemory, which names `purpose`.
  Staging(Executor& executor, uint64 bytes, std::string purpose);

  /// Keeps `free_all` and `stop` from freeing the memory while the host uses it outside a task. Throws
  /// StateError if they have freed it already.
  [[nodiscard]] std::unique_lock<std::mutex> hold() const;

  /// Holds the memory, and calls `write(first, end)` for ranges that cover [0, count). A large count is
  /// shared among a few threads, which the engine starts on first use and keeps until `free_all` or `stop`.
  void fill(int64 count, const std::function<void(int64, int64)>& write) const;

 private:
  struct Guard;

  std::shared_ptr<Guard> guard_;
  std::shared_ptr<void> owner_;
};

}  // namespace stigmo::detail
