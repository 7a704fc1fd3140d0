#pragma once

#include <stigmo/config/detail/model_description.hpp>

#include "thread_pool.hpp"

namespace stigmo::detail {

class RecordStore;

struct RecordPlace {
  std::filesystem::path folder;
  std::string model{};  ///< its identity
  /// With this, a record in the folder is cut before that step and continued. Otherwise it is replaced.
  std::optional<int64> resumed_step{};
};

/// How many steps after `step` the record next takes anything.
int64 steps_to_next_record(const RecordDescription& description, int64 step);

/// Copies what a record needs out of a world, and leaves the sorting, compressing and writing to other
/// threads. It waits for them only when they fall behind, so its memory is bounded. All ranks make the same
/// calls.
class RecordWriter {
 public:
  /// Throws InputError, as RecordStore does.
  RecordWriter(World world, const RecordDescription& description, const RecordPlace& place);
  ~RecordWriter();

  /// Takes what is due at the world's present step. Throws if the writing of an earlier step has failed.
  void add(int64 step);
  /// Returns when all that has been added is on the disk.
  void commit();

 private:
  void post(int64 bytes, std::function<void()> job);
  void add_field(std::size_t index);
  void add_agents(std::size_t index, int64 step);

  World world_;
  RecordDescription description_;
  int64 last_step_ = -1;
  int64 step_bytes_ = 0;
  bool is_between_steps_ = true;
  std::unique_ptr<RecordStore> store_;
  ThreadPool appender_;
};

}  // namespace stigmo::detail
