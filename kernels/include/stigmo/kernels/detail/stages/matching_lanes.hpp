#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

/// The threads that reach this point together with the same key, so that the first can make one atomic for
/// all. They are some lanes of a warp, or on a CPU the caller alone. No result may depend on the grouping.
#if STIGMO_ON_GPU
class MatchingLanes {
 public:
  template <class Key>
  explicit MatchingLanes(Key key) : active_{__activemask()}, lanes_{__match_any_sync(active_, key)} {}

  uint32 count() const { return __popc(lanes_); }
  /// A word in which byte i counts the matching lanes that pass i. Every active lane must call it.
  uint32 count_in_bytes(uint32 byte) const {
    const uint32 odd = __ballot_sync(active_, (byte & 1) != 0);
    const uint32 upper = __ballot_sync(active_, (byte & 2) != 0);
    return __popc(lanes_ & ~upper & ~odd) + (__popc(lanes_ & ~upper & odd) << 8) +
           (__popc(lanes_ & upper & ~odd) << 16) + (static_cast<uint32>(__popc(lanes_ & upper & odd)) << 24);
  }
  uint32 earlier() const { return __popc(lanes_ & ((1U << threadIdx.x % 32) - 1)); }
  uint32 from_first(uint32 value) const { return __shfl_sync(lanes_, value, __ffs(lanes_) - 1); }

 private:
  uint32 active_;
  uint32 lanes_;
};
#else
struct MatchingLanes {
  explicit MatchingLanes(uint64 /*key*/) {}

  uint32 count() const { return 1; }
  uint32 count_in_bytes(uint32 byte) const { return 1U << 8 * byte; }
  uint32 earlier() const { return 0; }
  uint32 from_first(uint32 value) const { return value; }
};
#endif

}  // namespace stigmo::detail
