#pragma once

#include <chrono>
#include <deque>
#include <stigmo/config/detail/model_description.hpp>
#include <stigmo/objects/detail/writers.hpp>

#include "record/paraview.hpp"
#include "record/record_writer.hpp"

namespace stigmo::detail {

/// The files of a record, which docs/records.md describes. All ranks make the same calls, on one thread at a
/// time. A commit writes chunks first and .zmetadata last, so whenever the process ends, that file describes
/// whole steps that are on the disk.
class RecordStore {
 public:
  /// Throws InputError if the folder cannot take the record, or holds one that cannot be continued.
  RecordStore(const World& world, RecordDescription description, RecordPlace place);

  void append_field(std::size_t field, std::span<const float> rows_here);
  /// Follows the fields of a step.
  void append_step(int64 step);
  void append_agents(std::size_t table, int64 step, ChosenAgents agents);
  /// Says that all of a step has been appended, and commits unless the last commit is recent.
  void end_step(int64 step);
  /// Throws the first error that any rank has had in writing.
  void commit();

 private:
  /// The arrays of the fields, or of a table of agents.
  struct Group {
    std::string name;  ///< empty for the fields
    ZarrArray* steps;
    std::vector<NamedArray> arrays{};
    /// The steps since the last commit, each with the length that the arrays had before it.
    std::vector<std::pair<int64, int64>> new_steps{};
  };

  void add_groups();
  void claim_folder();
  /// Rank 0 calls these two. They return the length of each group.
  std::vector<int64> create();
  std::vector<int64> lengths_to_resume(const nlohmann::json& files);
  void reopen(const std::vector<int64>& lengths);
  nlohmann::json metadata() const;
  void write_metadata(const std::filesystem::path& folder);
  void write_for_paraview(const Group& group, int64 last_step) const;
  /// Waits for the chunks of all ranks, and throws on all of them if any has failed.
  void finish_chunks();

  RecordDescription description_;
  RecordPlace place_;
  std::filesystem::path paraview_folder_;
  WorldOptions world_;
  std::optional<OutputFile> lock_;  ///< is never committed
  std::deque<ZarrArray> arrays_;
  std::vector<Group> groups_;  ///< the fields, and then the tables
  nlohmann::json written_metadata_;
  int64 last_step_ = -1;
  std::chrono::steady_clock::time_point next_commit_{};
  StoreWriters writers_;
};

}  // namespace stigmo::detail
