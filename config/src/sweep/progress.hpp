// A sweep's progress and output files, which one process manages.
#pragma once

#include <chrono>
#include <stigmo/config/sweep.hpp>
#include <stigmo/objects/detail/disk_file.hpp>

namespace stigmo::detail {

/// A file that grows by whole lines, and that is locked while it is open.
class GrowingFile {
 public:
  explicit GrowingFile(std::unique_ptr<DiskFile> file) : file_{std::move(file)}, bytes_{file_->size()} {}

  /// If this throws, the file still ends in a whole line.
  void append(std::string_view lines);
  void flush();

 private:
  std::unique_ptr<DiskFile> file_;
  int64 bytes_;
  int64 flushed_bytes_ = 0;
};

/// Dispatches each run that has no row yet, and writes runs.csv if there is an `out`. One thread may call
/// `take` while another calls the other member functions.
class SweepProgress {
 public:
  /// Throws InputError, as run_sweep does.
  SweepProgress(Sweep sweep, const SweepOptions& options);

  std::optional<int64> take();
  /// Appends any number of whole lines, and flushes the file to the disk about once a second. If this throws,
  /// the file still ends in a whole line.
  void record(std::string_view lines);
  /// Returns when every row is on the disk.
  void flush();
  const SweepResult& result() const { return result_; }

 private:
  void open(const SweepOptions& options);

  Sweep sweep_;
  std::optional<GrowingFile> table_;
  std::optional<GrowingFile> journal_;
  uint64 journal_key_ = 0;
  std::chrono::steady_clock::time_point flushed_at_ = std::chrono::steady_clock::now();
  SweepResult result_;
  std::vector<bool> had_row_;  ///< by run: whether it had a row when the sweep was resumed
  int64 next_run_ = 0;
};

}  // namespace stigmo::detail
