// Records and figures of any world, with or without a model file. Settings are "KEY=VALUE", written as for
// Model::load. In a job of several ranks, all of them make these calls.
#pragma once

#include <stigmo/config/model.hpp>

namespace stigmo {
namespace detail {
class RecordWriter;
}

/// A Zarr store of a world's fields and agents over time, which docs/records.md describes. Use it from one
/// thread at a time.
///
///   stigmo::Record record{world, "record.zarr", {"fields=['trail']"}};
///   for (int round = 0; round < 100; ++round) {
///     world.run(10);
///     record.add();
///   }
///   record.commit();
class Record {
 public:
  /// Replaces any record in `folder`. The keys are those of [output.record]. Throws InputError.
  Record(const World& world, const std::filesystem::path& folder,
         const std::vector<std::string>& settings = {});
  Record(Record&&) noexcept;
  /// Commits, and logs any error instead of throwing it.
  ~Record();

  /// Waits for the world's queued work and copies its state, which other threads then write. Throws Error if
  /// they have failed to write an earlier step.
  void add();
  /// Returns when all that has been added is on the disk, or throws Error.
  void commit();

 private:
  World world_;
  std::unique_ptr<detail::RecordWriter> writer_;
  bool is_committed_ = true;
};

/// Draws the world's present state into a .png, .pdf or .svg file; see docs/figures.md. The keys are those of
/// a view, and by default all agents lie over the first field. Throws InputError for a wrong setting.
void write_figure(const World& world, const std::filesystem::path& file,
                  const std::vector<std::string>& settings = {});
/// As above, but the settings change the first view of the world's model.
void write_figure(const Model& model, const World& world, const std::filesystem::path& file,
                  const std::vector<std::string>& settings = {});

}  // namespace stigmo
