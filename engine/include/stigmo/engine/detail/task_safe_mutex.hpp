#pragma once

#include <condition_variable>
#include <mutex>

namespace stigmo::detail {

/// A mutex that tasks may lock although its holder may wait for an engine, as an allocation does when memory
/// is short. With a plain mutex the task and the holder would wait for each other. Here the task gets a
/// StateError. A thread unlocks these in the reverse order of locking them.
class TaskSafeMutex {
 public:
  void lock();
  void unlock();

  /// While this lives, a task that locks a mutex held by the calling thread throws instead of waiting.
  class WaitForEngine {
   public:
    WaitForEngine() { announce(true); }
    WaitForEngine(const WaitForEngine&) = delete;
    WaitForEngine& operator=(const WaitForEngine&) = delete;
    ~WaitForEngine() { announce(false); }

   private:
    static void announce(bool waits);
  };

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_locked_ = false;
  bool holder_waits_ = false;
  TaskSafeMutex* locked_before_ = nullptr;  ///< the mutex that the holder locked before this one
};

}  // namespace stigmo::detail
