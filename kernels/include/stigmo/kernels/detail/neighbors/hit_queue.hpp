// The hits that a GPU's thread has scanned ahead.
//
// The lanes of a warp use up their batches at different times. If each scanned only when it had run out, the
// others would wait for one of them at nearly every hit. So all lanes scan ahead together, usually to the
// end, and keep their batches in local memory.
#pragma once

#include <stigmo/kernels/detail/neighbors/scan.hpp>

namespace stigmo::detail {

/// A batch with its bits reversed, since a GPU finds the highest bit in one instruction and the lowest in
/// two.
struct alignas(8) QueuedBatch {
  uint32 last;  ///< an entry
  uint32 hits;  ///< bit k: the entry `last` − k lies in the area
};

/// It is an object of its own, since an indexed array takes whatever it is part of out of a GPU's registers.
struct BatchQueue {
  static constexpr int32 capacity = 31;
  QueuedBatch batches[capacity + 1];
};

/// The queues that a thread lends to a search, and to a search within its loop. Deeper ones do without.
struct SpareQueues {
  BatchQueue* first;
  BatchQueue* second;

  BatchQueue* lend() {
    BatchQueue* const lent = STIGMO_ON_GPU ? first : nullptr;
    if (lent) *this = {second, nullptr};
    return lent;
  }
  void take_back(BatchQueue* lent) {
    if (lent) *this = {lent, first};
  }
};

#if STIGMO_ON_GPU
/// Fills a queue, and takes its hits out in order.
class QueuedHits {
 public:
  /// So many hits may be taken after the last one of the scan. They are the first entries of the list.
  static constexpr int32 spare_hits = 2;

  /// Keeps the hits that have not been taken, and returns the number of new ones. A queue that is not empty
  /// must have been full.
  template <class Area>
  int32 fill(BatchQueue& queue, Scan<Area>& scan) {
    int32 size = 0;
    if (is_full_) {
      queue.batches[current_] = batch_;
      STIGMO_ROLLED
      for (; current_ + size < BatchQueue::capacity; ++size)
        queue.batches[size] = queue.batches[current_ + size];
    }
    int32 found = 0;
    STIGMO_ROLLED
    while (size < BatchQueue::capacity && scan.has_more()) {
      const Batch batch = scan.test_batch();
      queue.batches[size] = {batch.first + 31, __brev(batch.hits)};
      size += batch.hits != 0;
      found += static_cast<int32>(count_bits(batch.hits));
    }
    queue.batches[size] = {spare_hits, (2 << spare_hits) - 1};
    is_full_ = size == BatchQueue::capacity;
    current_ = 0;
    batch_ = queue.batches[0];
    return found;
  }

  /// If it is not, the scan has ended.
  bool is_full() const { return is_full_; }

  /// The entry of the next hit.
  uint32 take(const BatchQueue& queue) {
    uint32 bit;
    asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(batch_.hits));
    asm("szext.clamp.u32 %0, %0, %1;" : "+r"(batch_.hits) : "r"(bit));  // keeps the lower bits
    const uint32 entry = batch_.last - bit;
    if (batch_.hits == 0) batch_ = queue.batches[++current_];
    return entry;
  }

 private:
  QueuedBatch batch_{};  ///< the current one, with the hits that are left
  int32 current_ = 0;
  bool is_full_ = false;
};
#endif

}  // namespace stigmo::detail
