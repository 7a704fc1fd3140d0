#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "executor/prefetch.hpp"

namespace stigmo::detail {

/// An allocator for objects that one thread makes and another destroys, a million times a second. With malloc
/// the two threads would contend for a lock on every object. Here each thread caches a bundle of free
/// objects, and locks a shared depot once for each bundle.
template <class T>
class Recycler {
 public:
  using value_type = T;

  Recycler() = default;
  template <class Other>
  Recycler(const Recycler<Other>& /*other*/) {}
  bool operator==(const Recycler&) const = default;

  /// For one object at a time.
  T* allocate(std::size_t /*one*/) {
    Bundle& own = own_bundle();
    if (own.count == 0 && !has_thread_ended) swap_with_depot(own);
    // Another thread has freed the next object, which is therefore in another cache.
    if (own.count > 1) prefetch_bytes<true>(own.objects[own.count - 2], sizeof(T));
    return own.count == 0 ? std::allocator<T>{}.allocate(1) : own.objects[--own.count];
  }

  void deallocate(T* object, std::size_t /*one*/) {
    Bundle& own = own_bundle();
    if (own.count == bundle_size) swap_with_depot(own);
    if (own.count == bundle_size || has_thread_ended) return std::allocator<T>{}.deallocate(object, 1);
    own.objects[own.count++] = object;
  }

 private:
  static constexpr int bundle_size = 64;
  static constexpr std::size_t max_bundles = 128;

  struct Bundle {
    T* objects[bundle_size];
    int count;
  };

  /// A thread's last objects may be destroyed after its thread-locals, so the bundle itself has no
  /// destructor.
  static Bundle& own_bundle() {
    thread_local Bundle bundle{};
    const auto release = [](void* /*null*/) {
      has_thread_ended = true;
      while (bundle.count > 0) std::allocator<T>{}.deallocate(bundle.objects[--bundle.count], 1);
    };
    thread_local const std::shared_ptr<void> at_end{nullptr, release};
    return bundle;
  }

  /// Trades an empty bundle for a full one, or the other way round, if the depot can. It never waits.
  static void swap_with_depot(Bundle& own) {
    static std::mutex mutex;
    static auto& depot = *new std::vector<Bundle>;
    const std::unique_lock lock{mutex, std::try_to_lock};
    if (!lock) return;
    if (own.count == 0 && !depot.empty()) {
      own = depot.back();
      depot.pop_back();
    } else if (own.count != 0 && depot.size() < max_bundles) {
      depot.push_back(own);
      own.count = 0;
    }
  }

  static inline thread_local bool has_thread_ended = false;
};

}  // namespace stigmo::detail
