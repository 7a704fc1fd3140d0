// The journal is a sweep's own copy of the rows of runs.csv, each with a checksum. People open runs.csv in
// spreadsheets, which round its numbers when they save it, and a rounded number alone cannot be detected.
#pragma once

#include <functional>
#include <stigmo/config/sweep.hpp>
#include <stigmo/objects/detail/disk_file.hpp>

namespace stigmo::detail {

inline constexpr std::string_view journal_first_line = "stigmo sweep journal, version 1\n";

/// The journal's lines for whole lines of runs.csv. `key` identifies the sweep, so that no other sweep
/// accepts them.
std::string journal_lines(std::string_view lines, uint64 key);

/// Calls `use` with each line of runs.csv that the journal holds undamaged. Throws InputError if the journal
/// is of a newer version.
void read_journal(const DiskFile& journal, uint64 key, const std::function<void(std::string_view line)>& use);

/// Calls `use` with each complete line, including its newline. Returns the total bytes of those lines.
std::size_t for_each_whole_line(std::string_view text, const std::function<void(std::string_view)>& use);

// Both functions take a line of runs.csv.

bool is_failed_row(std::string_view line);
void count_row(std::string_view line, SweepResult& result);

}  // namespace stigmo::detail
