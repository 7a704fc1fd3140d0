// Copies between two engines.
#pragma once

#include <stigmo/engine/detail/raw_view.hpp>

namespace stigmo::detail {

/// One end of a copy, locked.
struct End {
  explicit End(const RawView& at) : raw{at}, storage{at.lock()} {}

  Executor& executor() const { return storage->executor(); }
  bool is_on_gpu() const {
    return storage->space == Space::device && executor().info().kind == EngineKind::cuda;
  }
  /// Call this inside a task of the storage's engine.
  Region region() const { return raw.region_in(*storage); }

  RawView raw;
  std::shared_ptr<Storage> storage;
};

/// Held while queueing tasks that wait for each other across engines. Every engine must queue such tasks in
/// the same order, or two engines could deadlock.
std::mutex& rendezvous_order();

/// One engine copies straight to or from the other's memory. Between two GPUs this needs working peer access.
Future<void> copy_directly(const End& from, const End& to);
/// From one GPU to another, through pinned host memory.
Future<void> copy_staged(const End& from, const End& to);

}  // namespace stigmo::detail
