#pragma once

#include <atomic>
#include <memory>
#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

/// One object's priority, and what it has used of its engine. All resources of the object share it.
/// Thread-safe.
struct Account {
  /// While this lives, the resources and allocations that the calling thread makes belong to `account`, which
  /// may be null and must outlive the scope.
  class Scope {
   public:
    explicit Scope(const std::shared_ptr<Account>& account);
    explicit Scope(std::shared_ptr<Account>&& account) = delete;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const std::shared_ptr<Account>* outer_;
  };

  static const std::shared_ptr<Account>& current();
  static const std::shared_ptr<Account>& none();

  std::atomic<int32> priority{0};
  std::atomic<bool> is_dropped{false};  ///< the object's last handle is gone
  std::atomic<uint64> bytes{0};
  // The object's tasks that a full queue has let through, and the memory that they hold.
  std::atomic<uint64> excess_tasks{0};
  std::atomic<uint64> excess_bytes{0};

  // The watcher thread writes these, so they start a cache line that the executor thread does not read.
  alignas(64) std::atomic<double> busy_seconds{0};
  std::atomic<int64> work{0};  ///< finished steps, plus finished tasks that are not runs
};

}  // namespace stigmo::detail
