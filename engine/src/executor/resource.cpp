#include <fmt/format.h>

#include "executor/executor_state.hpp"

namespace stigmo::detail {

Allocation::Allocation(Executor& executor, uint64 bytes, const std::string& purpose, Space space)
    : data_{bytes == 0 ? nullptr : executor.allocate(bytes, purpose, space)} {}

Resource::Resource(Executor& executor, std::string name)
    : executor_{executor.shared_from_this()},
      epoch_{executor.state_->allocations.epoch()},
      name_{std::move(name)} {}

bool Resource::is_freed() const { return epoch_ != executor_->state_->allocations.epoch(); }

std::shared_ptr<Failure> Resource::failure() const { return failed_ ? failure_ : nullptr; }

void Resource::check() const {
  if (is_freed()) throw freed_error(name_);
  if (failed_) failure_->raise();
}

bool Resource::check_readable() const {
  if (!is_freed() && failed_ && failure_->allows_reading()) return true;
  check();
  return false;
}

StateError freed_error(const std::string& name) {
  return StateError{fmt::format("{} has been freed by free_all or stop", name)};
}

}  // namespace stigmo::detail
