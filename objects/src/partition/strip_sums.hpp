#pragma once

#include <stigmo/objects/detail/topics.hpp>

namespace stigmo::detail {

/// An all-reduce that sums a struct of integers over all strips, on their devices. Only tasks may call
/// this class, and every strip makes the same calls.
class StripSums {
 public:
  template <class T>
  struct Sums {
    T* all;
    const T* earlier;  ///< the sum over the strips before this one
  };

  /// Allocates buffers for structs of up to `bytes`, unless they are that large already.
  void arrange(Device& device, Executor& executor, const EngineRank& engine_rank, int64 bytes);

  /// Sums each 64-bit word of `share`, but takes the largest of those beyond `summed_bytes`. The results are
  /// valid until the next call.
  template <class T>
  Sums<T> of(Device& device, const T* share, int64 summed_bytes = sizeof(T)) {
    static_assert(sizeof(T) % sizeof(uint64) == 0);
    add(device, share, sizeof(T), summed_bytes);
    return {sums_.as<T>(), reinterpret_cast<const T*>(sums_.as<std::byte>() + share_bytes_)};
  }

 private:
  void add(Device& device, const void* share, int64 bytes, int64 summed_bytes);

  EngineRank engine_rank_;
  int64 share_bytes_ = 0;
  Exchange shares_{sums_topic};
  Allocation sums_;
};

}  // namespace stigmo::detail
