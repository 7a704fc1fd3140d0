#pragma once

#include <atomic>
#include <memory>
#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

/// How long a step of an object has taken lately. The strips of a split object may lose each other's
/// additions, which does no harm.
class StepTime {
 public:
  /// 0 until a step has been measured.
  double seconds() const { return mean_.load(std::memory_order_relaxed); }
  void add(double seconds, int64 steps) {
    const double earlier_steps = steps_.load(std::memory_order_relaxed) / 2;
    const double all_steps = earlier_steps + static_cast<double>(steps);
    mean_.store((this->seconds() * earlier_steps + seconds) / all_steps, std::memory_order_relaxed);
    steps_.store(all_steps, std::memory_order_relaxed);
  }

 private:
  std::atomic<double> mean_{0};
  std::atomic<double> steps_{0};  ///< the weight of the mean, which halves with each addition
};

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

  static constexpr int32 max_priority = 4;  ///< and the lowest is its negative

  std::atomic<int32> priority{0};
  std::atomic<bool> is_dropped{false};  ///< the object's last handle is gone
  std::atomic<uint64> bytes{0};
  // The object's tasks that a full queue has let through, and the memory that they hold.
  std::atomic<uint64> excess_tasks{0};
  std::atomic<uint64> excess_bytes{0};

  // The watcher thread writes these for each task, so they have a cache line of their own.
  alignas(64) std::atomic<double> busy_seconds{0};
  std::atomic<int64> work{0};  ///< finished steps, plus finished tasks that are not runs
  StepTime step_time;
};

}  // namespace stigmo::detail
