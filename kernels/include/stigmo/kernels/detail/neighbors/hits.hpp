// Goes through the hits of a scan one by one. This is the loop in which a rule that sees agents spends its
// time.
//
// The lanes of a warp use up their batches at different times. If each scanned only when it had run out, the
// others would wait for one of them at nearly every hit. So on a GPU all lanes scan ahead together, usually
// to the end, and keep their batches in local memory.
#pragma once

#include <stigmo/kernels/detail/neighbors/scan.hpp>

namespace stigmo::detail {

/// The batches that a thread has scanned ahead. It is an object of its own, since an indexed array takes
/// whatever it is part of out of a GPU's registers.
struct BatchQueue {
  static constexpr int32 capacity = 31;
  Batch batches[capacity + 1];  ///< an empty one follows the last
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

template <class Area>
class Hits {
 public:
  Hits(const Scan<Area>& scan, SpareQueues& spare) : scan_{scan}, spare_{spare}, queue_{spare.lend()} {
    if (queue_) {
      scan_ahead(0);
      batch_ = queue_->batches[0];
      rare_below_ = Area::is_centered_on_observer && scan_.crosses_edge() ? never : 0;
#if STIGMO_ON_GPU
      asm("" : "+r"(rare_below_));  // keeps the two tests in one comparison
#endif
    } else {
      batch_ = scan_.next();
    }
    if (is_done()) return;
    measure();
    if (scan_.crosses_edge()) offset_ = scan_.axes().shorter(offset_);
  }
  Hits(const Hits&) = delete;
  ~Hits() { spare_.take_back(queue_); }

  bool is_done() const { return batch_.hits == 0; }
  uint32 entry() const { return entry_; }
  /// The way to the hit from the center of an area that is centered on the observer.
  Vector<float> offset() const { return offset_; }
  const Scan<Area>& scan() const { return scan_; }

  void advance() {
    batch_.hits &= batch_.hits - 1;
    if (!queue_) {
      // Without the hint, a CPU's compiler gives the scan the registers that the rule's loop needs.
      if (is_done()) [[unlikely]]
        batch_ = scan_.next();
      if (is_done()) return;
      measure();
      if (scan_.crosses_edge()) offset_ = scan_.axes().shorter(offset_);
      return;
    }
    if (is_done()) batch_ = queue_->batches[++current_];
    measure();
    // All that is rare shares one branch, which costs a GPU four instructions.
    if (--hits_before_scan_ > rare_below_) [[likely]]
      return;
    if (scan_.crosses_edge()) offset_ = scan_.axes().shorter(offset_);
    if (hits_before_scan_ == 0) scan_ahead(BatchQueue::capacity - current_);
  }

 private:
  static constexpr int32 never = 0x7FFFFFFF;

  void measure() {
    entry_ = batch_.first + lowest_bit(batch_.hits);
    offset_ = scan_.way_to(entry_, scan_.area().center);
  }

  /// Keeps so many batches from the current one on, and fills the rest of the queue. A full queue has at
  /// least a hit for each batch. Every lane with a full one comes back just before that many, so they come
  /// together.
  void scan_ahead(int32 kept) {
    int32 size = 0;
    STIGMO_ROLLED
    for (; size < kept; ++size) queue_->batches[size] = queue_->batches[current_ + size];
    STIGMO_ROLLED
    for (; size < BatchQueue::capacity; ++size) {
      const Batch batch = scan_.next();
      if (batch.hits == 0) break;
      queue_->batches[size] = batch;
    }
    queue_->batches[size] = {1, 0};  // its lowest bit counts as −1, so that it is safe to measure
    current_ = 0;
    hits_before_scan_ = size == BatchQueue::capacity ? size - 1 : never;
  }

  Scan<Area> scan_;
  SpareQueues& spare_;
  BatchQueue* queue_;
  int32 current_ = 0;  ///< in the queue
  Batch batch_{};      ///< the current one, with the hits that are left
  uint32 entry_ = 0;
  Vector<float> offset_{};
  int32 hits_before_scan_ = never;
  int32 rare_below_ = 0;
};

}  // namespace stigmo::detail
