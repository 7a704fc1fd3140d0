#pragma once

#include "dispatch/dispatcher.hpp"

namespace stigmo::detail {

/// The executor thread's inbox and main loop, on a Boost.Asio io_context. It takes tasks and disposals, which
/// are deferred frees and destructors. `post` and `wake` are safe from any thread.
class Queue {
 public:
  Queue();
  ~Queue();

  /// Takes the task, unless closed.
  bool post(std::unique_ptr<Task>& task);
  /// Takes the disposal, unless `serve_disposals` has returned.
  bool post(Disposal& disposal);
  /// Has the dispatcher look for work again.
  void wake();
  /// Refuses tasks from now on.
  void close();

  bool is_closed() const;
  bool has_disposals() const;
  bool refuses_disposals() const;

  /// Runs tasks and disposals until the queue is closed and has no tasks left.
  void serve(Issuer& issuer);
  /// For a task or a disposal that will never return to `serve`: drops all other tasks without running them.
  void drop_tasks();
  /// Runs disposals until there are none, and refuses them from then on.
  void serve_disposals();

 private:
  struct Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace stigmo::detail
