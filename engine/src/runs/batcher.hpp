#pragma once

#include <deque>
#include <map>

#include "dispatch/fair_queue.hpp"
#include "executor/issuer.hpp"
#include "runs/stepper.hpp"

namespace stigmo::detail {

/// Gives the runs that are ready their turns, on the executor thread. Small runs of one kind and priority
/// form a batch, whose first run stands for all in the FairQueue. A GPU steps a batch with shared launches,
/// and a CPU gives each of its runs a thread.
///
/// A batch that is still growing is held back for a moment. A wave is as many runs as fill the device. A full
/// wave need not wait, so runs start while others are being queued: one wave, then two, then four.
class Batcher {
 public:
  class Owner {
   public:
    /// Takes back a run that has more steps to take.
    virtual void make_ready(Task& task) = 0;
    virtual void finish(Task& task) = 0;
    virtual bool has_other_work() const = 0;

   protected:
    ~Owner() = default;
  };

  Batcher(Issuer& issuer, FairQueue& ready, Owner& owner) : issuer_{issuer}, ready_{ready}, owner_{owner} {}

  void add(Task& run);
  /// Gives the first run, or its batch, a turn and returns 0. If that batch may still grow, returns how long
  /// to wait for more runs. Returns nothing if there is no run, or the device is full. If tasks have
  /// just arrived, `next_number` is the number that the next task will get.
  std::optional<Clock::duration> take_turn(std::optional<uint64> next_number);

  // A chunk with a continuation is open until the host has read its outcome.

  void conclude_finished_chunks();
  /// Waits for the device. Returns false if no chunk is open.
  bool conclude_oldest_chunk();

 private:
  /// Equal for runs that can be stepped together.
  using Kind = std::tuple<std::uintptr_t, uint64, int32>;

  /// One chunk of the runs of a batch.
  struct Chunk {
    Kind kind;
    std::vector<Task*> runs;
    std::vector<RunChunk> parts{};
    Continuation continuation{};
    std::shared_ptr<Event> end{};

    /// While it is open: whether any of its runs has steps after it, or a task that waits for the run.
    bool is_followed() const;
  };

  /// None for a run that takes its turns alone.
  std::optional<Kind> kind_of(Task& run) const;
  bool is_growing(const std::vector<Task*>& batch, uint64 next_number) const;
  /// How many runs of a batch to issue now, which is 0 if it should wait for more.
  std::size_t runs_to_issue(const std::vector<Task*>& batch, bool may_grow) const;
  void end_turn(Task& run);
  void step_alone(Task& run);
  bool step_side_by_side(const std::vector<Task*>& runs);
  void step_together(Chunk chunk);
  void conclude(Chunk& chunk);

  Issuer& issuer_;
  FairQueue& ready_;
  Owner& owner_;
  std::map<Kind, std::vector<Task*>> batches_;
  std::map<const Task*, Kind> leaders_;  ///< the first run of each batch
  std::deque<Chunk> open_;
  const Resource* last_lone_object_ = nullptr;  ///< if the last batch had only one run
};

}  // namespace stigmo::detail
