#pragma once

#include <stigmo/engine/detail/exchange.hpp>

namespace stigmo::detail {

/// Adds up a small struct of integers over all strips, on their devices. For tasks, of every strip alike.
class StripSums {
 public:
  template <class T>
  struct Sums {
    T* all;
    const T* earlier;  ///< of the strips before this one
  };

  /// Does nothing the second time.
  void arrange(Device& device, Executor& executor, const EngineRank& engine_rank);

  /// Word by word. The results last until the next call.
  template <class T>
  Sums<T> of(Device& device, const T* share) {
    static_assert(sizeof(T) % sizeof(uint64) == 0 && sizeof(T) <= share_bytes);
    add(device, share, sizeof(T));
    return {sums_.as<T>(), reinterpret_cast<const T*>(sums_.as<std::byte>() + share_bytes)};
  }

 private:
  static constexpr int64 share_bytes = 256;

  void add(Device& device, const void* share, int64 bytes);

  EngineRank engine_rank_;
  Exchange shares_;
  Allocation sums_;
};

}  // namespace stigmo::detail
