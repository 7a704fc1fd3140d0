#pragma once

#include <stigmo/engine/detail/task.hpp>
#include <utility>

namespace stigmo::detail {

/// Owns an engine's unfinished tasks, and links each to the earlier ones that it must wait for. Barriers
/// never enter it. Only the executor thread uses it.
class TaskGraph {
 public:
  TaskGraph() = default;
  TaskGraph(const TaskGraph&) = delete;
  TaskGraph& operator=(const TaskGraph&) = delete;
  ~TaskGraph();

  bool is_empty() const { return oldest_ == nullptr; }
  Task* oldest() const { return oldest_; }
  Task* newest() const { return newest_; }
  /// The number that the next task gets.
  uint64 next_number() const { return next_number_; }

  /// The task is ready if its `predecessors` are 0 afterwards.
  Task& add(std::unique_ptr<Task> added);

  /// Takes out a task that has no predecessors, and calls `on_ready` for each task that then has none.
  template <class OnReady>
  std::unique_ptr<Task> remove(Task& task, const OnReady& on_ready) {
    unlink(task);
    for_each_successor(task, [&](Task& successor) {
      if (--successor.predecessors == 0) on_ready(successor);
    });
    return std::unique_ptr<Task>{&task};
  }

  template <class Visit>
  static void for_each_successor(const Task& task, const Visit& visit) {
    if (task.first_successor) visit(*task.first_successor);
    for (Task* successor : task.other_successors) visit(*successor);
  }

 private:
  static void order_by_use(Task& task, Use& use);
  void order_with_readers_of_any_buffer(Task& task);
  void unlink(Task& task);

  Task* oldest_ = nullptr;
  Task* newest_ = nullptr;
  Task* last_collective_ = nullptr;
  Task* last_reader_of_any_buffer_ = nullptr;
  uint64 next_number_ = 0;
};

}  // namespace stigmo::detail
