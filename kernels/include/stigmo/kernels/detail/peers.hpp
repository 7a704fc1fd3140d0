#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

/// The threads that come here together with the same key, so that the first can make one atomic for them all:
/// some lanes of a warp, or on a CPU the caller alone. No result may depend on who is among them.
#if STIGMO_ON_GPU
class Peers {
 public:
  template <class Key>
  explicit Peers(Key key) : lanes_{__match_any_sync(__activemask(), key)} {}

  uint32 count() const { return __popc(lanes_); }
  uint32 earlier() const { return __popc(lanes_ & ((1U << threadIdx.x % 32) - 1)); }
  uint32 from_first(uint32 value) const { return __shfl_sync(lanes_, value, __ffs(lanes_) - 1); }

 private:
  uint32 lanes_;
};
#else
struct Peers {
  explicit Peers(uint64 /*key*/) {}

  uint32 count() const { return 1; }
  uint32 earlier() const { return 0; }
  uint32 from_first(uint32 value) const { return value; }
};
#endif

}  // namespace stigmo::detail
