// Finds races between the threads of one launch.
//
// Blocks run one after another, and a counter advances at each block and barrier. An access leaves a stamp
// of that time and its thread on each word, and the times of the latest barriers then tell whether anything
// orders it before a later access.
#pragma once

#include <array>
#include <cstdint>

#include "failure.hpp"
#include "history.hpp"
#include "ptx/module.hpp"

namespace simulated::ptx {

struct Touch {
  int thread;
  Access access;
  bool atomic;                       ///< volatile counts too: such accesses may race with each other
  const std::byte* fresh = nullptr;  ///< what a store is about to write
};

class ThreadRaces {
  enum Spread { one_thread, one_warp, whole_block };

  struct Stamp {
    std::uint64_t time : 47 = 0;
    std::uint64_t thread : 10 = 0;
    std::uint64_t spread : 2 = one_thread;  ///< how far the threads that it stands for lie from `thread`
    std::uint64_t bytes : 4 = 0;
    std::uint64_t atomic : 1 = 0;
  };

 public:
  /// What is known of four bytes. Time never restarts, so an old shadow serves as a blank one.
  struct Shadow {
    Stamp read, write;
  };

  void begin_launch() { horizon_ = ++now_; }
  void begin_block() { block_start_ = ++now_; }
  void pass_block_barrier() { block_barrier_ = ++now_; }
  void pass_warp_barrier(int warp) { warp_barriers_[warp] = ++now_; }
  /// Which accesses a fence publishes is not traced: it is taken to order all that came before it.
  void pass_fence() { horizon_ = ++now_; }

  /// `bytes` has a bit for each byte touched. A store that `changes` nothing may race with other stores.
  void check(Shadow& shadow, unsigned bytes, const Touch& touch, bool changes, bool is_shared) {
    const std::uint64_t horizon = is_shared ? std::max(horizon_, block_start_) : horizon_;
    const auto rivals = [&](Stamp old) { return old.time >= horizon && !ordered(old, touch.thread); };
    const auto refuse_if_racing = [&](Stamp old, const char* verb) {
      if (rivals(old) && (old.bytes & bytes) && !(old.atomic && touch.atomic))
        refuse(old, verb, touch, is_shared);
    };
    const bool reads = touch.access == Access::read;
    if (changes) refuse_if_racing(shadow.write, "wrote");
    if (!reads) refuse_if_racing(shadow.read, "read");

    Stamp& stamp = reads ? shadow.read : shadow.write;
    const auto thread = static_cast<std::uint64_t>(touch.thread);
    if (!rivals(stamp)) {
      stamp = {now_, thread, one_thread, bytes, touch.atomic};
    } else if (stamp.time >= block_start_ && stamp.bytes == bytes && stamp.atomic == touch.atomic) {
      const bool same_warp = stamp.spread != whole_block && stamp.thread / warp_size == thread / warp_size;
      stamp = {now_, stamp.thread, same_warp ? one_warp : whole_block, bytes, touch.atomic};
    }
  }

 private:
  bool ordered(Stamp old, int thread) const {
    if (old.time < block_start_) return false;
    if (old.time < block_barrier_) return true;
    if (old.spread == whole_block || old.thread / warp_size != thread / warp_size) return false;
    return old.time < warp_barriers_[thread / warp_size] ||
           (old.spread == one_thread && old.thread == thread);
  }

  [[noreturn, gnu::noinline]] void refuse(Stamp old, const char* verb, const Touch& touch,
                                          bool is_shared) const {
    violate(CUDA_ERROR_LAUNCH_FAILED,
            "race in {} memory: thread {} {} what thread {}{} {}, with no barrier between",
            is_shared ? "shared" : "global", touch.thread, touch.access == Access::read ? "reads" : "writes",
            static_cast<int>(old.thread),
            old.time < block_start_ ? " of another block"
            : old.spread            ? " and others"
                                    : "",
            verb);
  }

  std::uint64_t now_ = 0, horizon_ = 0, block_start_ = 0, block_barrier_ = 0;
  std::array<std::uint64_t, 32> warp_barriers_{};
};

}  // namespace simulated::ptx
