// Goes through the hits of a scan one by one. This is the loop in which a rule that sees agents spends its
// time.
#pragma once

#include <stigmo/kernels/detail/neighbors/hit_queue.hpp>

namespace stigmo::detail {

template <class Area>
class Hits {
 public:
  Hits(const Scan<Area>& scan, SpareQueues& spare) : scan_{scan}, spare_{spare}, queue_{spare.lend()} {
#if STIGMO_ON_GPU
    if (queue_) {
      scan_ahead();
      load_next();
      take_next();
      shorten();
      return;
    }
#endif
    batch_ = scan_.next_with_hits();
    enter_lowest_hit();
  }
  Hits(const Hits&) = delete;
  ~Hits() { spare_.take_back(queue_); }

  bool is_done() const { return queue_ ? hits_left_ == 0 : batch_.hits == 0; }
  uint32 entry() const { return entry_; }
  /// The way to the hit from the center of an area that is centered on the observer.
  Vector<float> offset() const { return offset_; }
  const Scan<Area>& scan() const { return scan_; }

  void advance() {
#if STIGMO_ON_GPU
    if (queue_) {
      take_next();
      // All that is rare shares one branch, which costs a GPU four instructions.
      if (--hits_left_ > rare_from_) [[likely]]
        return;
      shorten();
      if (hits_left_ == scan_at_) scan_ahead();
      return;
    }
#endif
    batch_.hits &= batch_.hits - 1;
    // Without the hint, a CPU's compiler gives the scan the registers that the rule's loop needs.
    if (is_done()) [[unlikely]]
      batch_ = scan_.next_with_hits();
    enter_lowest_hit();
  }

 private:
  void enter(uint32 entry, Vector<float> position) {
    entry_ = entry;
    offset_ = scan_.axes().way(scan_.area().center, position);
  }

  void shorten() {
    if (scan_.crosses_edge()) offset_ = scan_.axes().shorter(offset_);
  }

  void enter_lowest_hit() {
    if (is_done()) return;
    const uint32 entry = batch_.first + lowest_bit(batch_.hits);
    enter(entry, scan_.position_of(entry));
    shorten();
  }

#if STIGMO_ON_GPU
  /// A hit's position is loaded while the rule works on the hit before it.
  void load_next() {
    next_entry_ = queued_.take(*queue_);
    next_position_ = scan_.position_of(next_entry_);
  }

  void take_next() {
    enter(next_entry_, next_position_);
    load_next();
  }

  /// A full queue has at least a hit for each batch. Every lane with a full one comes back before it has
  /// taken that many, so they come together.
  void scan_ahead() {
    constexpr int32 hits_between_scans = BatchQueue::capacity - QueuedHits::spare_hits - 1;
    hits_left_ += queued_.fill(*queue_, scan_);
    scan_at_ = queued_.is_full() ? hits_left_ - hits_between_scans : -1;
    rare_from_ = Area::is_centered_on_observer && scan_.crosses_edge() ? 0x7FFFFFFF : scan_at_;
    asm("" : "+r"(rare_from_));  // keeps the two tests in one comparison
  }

  QueuedHits queued_;
  uint32 next_entry_ = 0;
  Vector<float> next_position_{};
  int32 scan_at_ = 0;  ///< this and the next are values of `hits_left_`
  int32 rare_from_ = 0;
#endif

  Scan<Area> scan_;
  SpareQueues& spare_;
  BatchQueue* queue_;
  int32 hits_left_ = 0;  ///< with a queue: those that have been found, from the current one on
  Batch batch_{};        ///< without one: the current batch, with the hits that are left
  uint32 entry_ = 0;
  Vector<float> offset_{};
};

}  // namespace stigmo::detail
