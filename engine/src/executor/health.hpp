#pragma once

#include <algorithm>
#include <stigmo/engine/detail/completion.hpp>
#include <utility>

namespace stigmo::detail {

/// An engine's errors: those not yet thrown to any caller, and the fault that ended its device. Thread-safe.
class Health {
 public:
  void report(const std::shared_ptr<Failure>& failure) {
    const std::lock_guard lock{mutex_};
    std::erase_if(unread_, [&](const auto& known) { return known->was_raised() || known == failure; });
    if (unread_.size() < max_unread) unread_.push_back(failure);
  }

  /// The first fault is the one that counts.
  void report_fault(const std::shared_ptr<Failure>& failure) {
    const std::lock_guard lock{mutex_};
    if (has_fault_) return;
    fault_ = failure;
    has_fault_ = true;
  }

  std::shared_ptr<Failure> fault() const { return has_fault_ ? fault_ : nullptr; }

  std::vector<std::shared_ptr<Failure>> take_unread() {
    const std::lock_guard lock{mutex_};
    std::erase_if(unread_, [&](const auto& known) { return known->was_raised() || known == fault_; });
    return std::exchange(unread_, {});
  }

 private:
  static constexpr std::size_t max_unread = 16;  // bounds the memory of a loop that keeps failing

  std::mutex mutex_;
  std::vector<std::shared_ptr<Failure>> unread_;
  std::shared_ptr<Failure> fault_;
  std::atomic<bool> has_fault_{false};
};

}  // namespace stigmo::detail
