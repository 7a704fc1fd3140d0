#pragma once

#include <stigmo/config/sweep.hpp>
#include <stigmo/objects/detail/disk_file.hpp>

namespace stigmo::detail {

/// The two files that hold a sweep's rows, open and locked.
struct SweepFiles {
  std::unique_ptr<DiskFile> table;
  std::unique_ptr<DiskFile> journal;
  uint64 journal_key = 0;
};

struct KeptRows {
  std::vector<bool> by_run;  ///< false for any run beyond its end
  SweepResult result;
};

/// Prepares both files for more rows. runs.csv says which runs are done, and the journal says what their rows
/// were, so runs.csv is rewritten if another program has changed it. A row that the journal lacks is checked
/// as far as possible, and dropped if it was altered. If this throws Error, every row is kept.
KeptRows resume_rows(const Sweep& sweep, SweepFiles& files);

}  // namespace stigmo::detail
