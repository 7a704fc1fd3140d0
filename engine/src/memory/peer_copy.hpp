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
  /// Inside a task of its engine.
  Region region() const { return raw.region_in(*storage); }

  RawView raw;
  std::shared_ptr<Storage> storage;
};

/// Held while tasks that meet are queued. Every engine must see meetings in one order, or two of them could
/// wait for each other.
std::mutex& meeting_order();

/// One engine's copy of the other's memory. Between two GPUs it needs peer access that works.
Future<void> copy_directly(const End& from, const End& to);
/// From one GPU to another, through pinned host memory.
Future<void> copy_staged(const End& from, const End& to);

}  // namespace stigmo::detail
