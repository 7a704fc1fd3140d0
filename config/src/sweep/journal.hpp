// A sweep's own copy of the rows of runs.csv, each after a checksum. People open runs.csv in spreadsheets,
// which round its numbers when they save it, and nothing in a rounded number shows that.
#pragma once

#include <functional>
#include <stigmo/config/sweep.hpp>
#include <stigmo/objects/detail/disk_file.hpp>

namespace stigmo::detail {

inline constexpr std::string_view journal_first_line = "stigmo sweep journal, version 1\n";

/// The journal's lines for whole lines of runs.csv. `key` stands for the sweep, so no other takes them for
/// its own.
std::string journal_lines(std::string_view lines, uint64 key);

/// Calls `use` with each line of runs.csv that the journal holds undamaged. Throws InputError if the journal
/// is of a newer version.
void read_journal(const DiskFile& journal, uint64 key, const std::function<void(std::string_view line)>& use);

/// Calls `use` with each line and its end. Returns the bytes of those, without a last line that has no end.
std::size_t for_each_whole_line(std::string_view text, const std::function<void(std::string_view)>& use);

// For a line of runs.csv.

bool is_failed_row(std::string_view line);
void count_row(std::string_view line, SweepResult& result);

}  // namespace stigmo::detail
