#include <fmt/format.h>

#include <bit>
#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/detail/staging.hpp>

#include "cpu/worker_pool.hpp"

namespace stigmo::detail {
namespace {

/// Pinning new memory takes far longer than any call that uses it. With few sizes, a population that grows or
/// shrinks keeps finding its memory in the cache.
uint64 staging_size(uint64 bytes) {
  return bytes > 64 << 20 ? bytes : std::bit_ceil(max<uint64>(bytes, 256));
}

/// More threads than this add no memory bandwidth, and take longer to wake.
constexpr int32 max_staging_threads = 8;
constexpr int64 items_in_range = 16 << 10;
/// Fewer items are done before a sleeping thread has woken.
constexpr int64 min_shared_items = 4 * items_in_range;

struct StagingThreads final : Resource {
  explicit StagingThreads(Executor& executor) : Resource{executor, "staging threads"} {
    try {
      pool.emplace(min(host_cores(), max_staging_threads));
    } catch (const Error&) {
      pool.emplace(1);  // the system allows no more threads
    }
  }

  std::optional<WorkerPool> pool;
  std::mutex in_use;
  std::shared_ptr<void> table_entry;
};

std::shared_ptr<StagingThreads> staging_threads_of(Executor& executor) {
  return std::static_pointer_cast<StagingThreads>(executor.shared("staging threads", [&] {
    auto threads = std::make_shared<StagingThreads>(executor);
    // The engine's allocation table owns the threads, through this closure.
    executor.with_device([&](Device& /*device*/) {
      threads->table_entry = executor.adopt(nullptr, 0, [threads](Device& /*owner*/) {});
    });
    return threads;
  }));
}

}  // namespace

struct Staging::Guard {
  std::mutex mutex;
  bool is_freed = false;
};

Staging::Staging(Executor& executor, uint64 bytes, std::string purpose)
    : Storage{executor, std::move(purpose)}, guard_{std::make_shared<Guard>()} {
  executor.check();
  const uint64 size = staging_size(bytes);
  executor.with_device([&](Device& device) {
    void* pinned = nullptr;
    try {
      pinned = device.allocate(size, Space::host);
    } catch (...) {
      Failure{std::current_exception(), executor.info().label}.raise();
    }
    if (!pinned) return;
    owner_ = executor.adopt(pinned, 0, [pinned, size, guard = guard_](Device& owner) {
      const std::lock_guard lock{guard->mutex};
      guard->is_freed = true;
      owner.free(pinned, size, Space::host);
    });
  });
  if (!owner_) {
    throw OutOfMemory{fmt::format("out of memory: {} needs {} of pinned host memory, but {}", name(),
                                  describe_bytes(size), describe_host_memory())};
  }
  space = Space::host;
  data = static_cast<std::byte*>(owner_.get());
}

std::unique_lock<std::mutex> Staging::hold() const {
  std::unique_lock lock{guard_->mutex};
  if (guard_->is_freed) throw freed_error("the memory for " + name());
  return lock;
}

void Staging::fill(int64 count, const std::function<void(int64, int64)>& write) const {
  // Finding the threads may wait for the engine, so it comes before the hold, for which the engine may wait.
  const auto threads = count < min_shared_items ? nullptr : staging_threads_of(executor());
  const auto held = hold();
  const auto turn =
      threads ? std::unique_lock{threads->in_use, std::try_to_lock} : std::unique_lock<std::mutex>{};
  if (!turn) return write(0, count);
  threads->pool->for_each(divide_up(count, items_in_range), [&](int64 range) {
    write(range * items_in_range, min(count, (range + 1) * items_in_range));
  });
}

}  // namespace stigmo::detail
