#pragma once

#include <stigmo/engine/view.hpp>

namespace stigmo::detail {

/// A view among a launch's arguments, checked and locked.
struct BoundView {
  /// Throws unless the view is alive and on `executor`'s device. Adds it to `uses`.
  BoundView(const Window& bound, const Executor& executor, bool is_written, std::vector<Use>& uses)
      : window{bound}, storage{bound.lock_on(executor)} {
    uses.push_back({storage, is_written});
  }

  /// Inside the task.
  void* data() const { return storage->data + window.offset; }

  Window window;
  std::shared_ptr<Storage> storage;
};

}  // namespace stigmo::detail
