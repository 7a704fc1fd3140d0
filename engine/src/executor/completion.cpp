#include <stigmo/engine/detail/executor.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/detail/task_safe_mutex.hpp>

#include "executor/process.hpp"
#include "executor/spin.hpp"

namespace stigmo::detail {
namespace {

/// Throws Stigmo's error of the same kind as `error` with another message. Returns for a foreign error.
void rethrow_with_message(const std::exception_ptr& error, const std::string& message) {
  try {
    std::rethrow_exception(error);
  } catch (const InputError&) {
    throw InputError{message};
  } catch (const StateError&) {
    throw StateError{message};
  } catch (const OutOfMemory&) {
    throw OutOfMemory{message};
  } catch (const std::bad_alloc&) {
    throw OutOfMemory{message};
  } catch (const DeviceError&) {
    throw DeviceError{message};
  } catch (const RuleError&) {
    throw RuleError{message};
  } catch (const Error&) {
    throw Error{message};
  } catch (...) {
    return;
  }
}

}  // namespace

Failure::Failure(std::exception_ptr error, std::string context)
    : error_{std::move(error)}, context_{std::move(context)} {}

std::string Failure::message() const {
  const std::string prefix = context_.empty() ? "" : context_ + ": ";
  try {
    std::rethrow_exception(error_);
  } catch (const std::bad_alloc&) {
    return prefix + out_of_host_memory();
  } catch (const std::exception& error) {
    return prefix + error.what();
  } catch (...) {
    return prefix + "a task threw something that is not a std::exception";
  }
}

bool Failure::allows_reading() const try { std::rethrow_exception(error_); } catch (const RuleError&) {
  return raised_;
} catch (...) {
  return false;
}

void Failure::raise() {
  wait_if_task_is_exiting();
  raised_ = true;
  rethrow_with_message(error_, message());
  std::rethrow_exception(error_);
}

void Failure::raise_all(const std::vector<std::shared_ptr<Failure>>& failures) {
  if (failures.empty()) return;
  wait_if_task_is_exiting();
  std::string message;
  for (const auto& failure : failures) {
    failure->raised_ = true;
    message += (message.empty() ? "" : "\n") + failure->message();
  }
  rethrow_with_message(failures.front()->error_, message);
  throw Error{message};
}

Completion::Completion() : process_{process_generation()} {}

bool Completion::wait(std::optional<std::chrono::nanoseconds> limit) {
  if (is_done()) return true;
  refuse_in_forked_child(process_);
  if (limit && limit->count() <= 0) return false;
  refuse_on_executor_thread("waiting for a future");

  const auto is_finished = [this] { return is_done(); };
  if (spin_until(is_finished)) return true;
  const TaskSafeMutex::WaitForEngine waiting;
  std::unique_lock lock{mutex_};
  // A limit of centuries would overflow the clock.
  if (limit && *limit < std::chrono::years{100}) return finished_.wait_for(lock, *limit, is_finished);
  finished_.wait(lock, is_finished);
  return true;
}

void Completion::check() {
  wait();
  if (failure_) failure_->raise();
}

void Completion::finish(std::shared_ptr<Failure> failure) {
  failure_ = std::move(failure);
  std::unique_lock lock{mutex_};
  done_.store(true, std::memory_order_release);
  const auto observers = std::move(observers_);
  lock.unlock();
  finished_.notify_all();
  for (const auto& notify : observers) notify();
}

bool Completion::add_observer(std::function<void()> notify) {
  if (is_done()) return false;
  refuse_in_forked_child(process_);
  const std::lock_guard lock{mutex_};
  if (is_done()) return false;
  observers_.push_back(std::move(notify));
  return true;
}

}  // namespace stigmo::detail
