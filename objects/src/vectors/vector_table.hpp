#pragma once

#include <mutex>
#include <stigmo/engine/detail/arguments.hpp>

namespace stigmo::detail {

/// A list of pointers to vectors, kept on their engine. Safe from any thread.
class VectorTable {
 public:
  /// The vectors that had been added at some moment.
  struct Snapshot {
    Allocation pointers;
    int64 count;
  };

  VectorTable(Executor& executor, int64 length);

  Executor& executor() const { return *executor_; }
  int64 length() const { return length_; }
  int64 size();

  /// `vectors` must hold a whole number of vectors. Returns the index of the first.
  int64 add(const BoundView& vectors);
  void clear();

  /// Brings the engine's list up to date, and adds a read of the vectors to `plan`.
  Snapshot snapshot(TaskPlan& plan);

 private:
  /// One resource stands for all the vectors, since listing each vector in every task would take longer than
  /// the task itself.
  struct Contents : Resource {
    using Resource::Resource;

    std::vector<std::shared_ptr<Storage>> owners;
    std::vector<const float*> unsent;
    Allocation pointers;
    int64 capacity = 0;
    int64 sent = 0;

    int64 size() const { return sent + std::ssize(unsent); }
  };

  std::shared_ptr<Contents> empty_contents() const;
  void send_new_pointers();

  std::shared_ptr<Executor> executor_;
  int64 length_;
  std::mutex mutex_;
  std::shared_ptr<Contents> contents_;
};

}  // namespace stigmo::detail
