#pragma once

#include <optional>
#include <stigmo/config/detail/model_description.hpp>
#include <stigmo/config/model.hpp>

namespace stigmo::detail {

inline constexpr const char* record_name = "record.zarr";

/// Writes a run's statistics and its last state into a folder. Fields pass through the host a band of rows at
/// a time. In a job of several ranks, rank 0 writes, and the others only send it their shares.
class OutputFolder {
 public:
  /// Throws InputError unless `out` can take the output without replacing the model's inputs or a checkpoint.
  OutputFolder(const ModelDescription& model, World world, const RunOptions& options);

  /// Appends to stats.csv.
  void add_statistics(std::string_view text) {
    if (statistics_) statistics_->write(text);
  }
  /// Publishes stats.csv.
  void commit_statistics() {
    if (statistics_) statistics_->commit();
  }
  /// Writes the fields and agents as they stand.
  void write_state() const;

 private:
  void prepare_folder(const RunOptions& options) const;
  void write_field(const std::string& field) const;
  void write_agents(const Population& population) const;
  void write_nodes() const;

  const ModelDescription& model_;
  World world_;
  std::filesystem::path folder_;
  std::optional<OutputFile> statistics_;  ///< none on a rank that does not write
};

}  // namespace stigmo::detail
