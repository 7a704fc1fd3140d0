#include "sweep/resume.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/writers.hpp>

#include "sweep/design.hpp"
#include "sweep/journal.hpp"
#include "sweep/saved_table.hpp"

namespace stigmo::detail {
namespace {

void for_each_piece(const DiskFile& file, const std::function<void(std::span<const std::byte>)>& use) {
  constexpr int64 piece_bytes = 1 << 16;
  for (int64 first = 0, size = file.size(); first < size; first += piece_bytes) {
    const std::string bytes = file.read(first, std::min(piece_bytes, size - first));
    use(std::as_bytes(std::span{bytes}));
  }
}

/// The file's length without trailing zero bytes, which a power cut or UTF-16 may leave.
int64 length_before_zeros(const DiskFile& file) {
  for (int64 end = file.size(), first = 0; end > 0; end = first) {
    first = std::max<int64>(0, end - 4096);
    const std::size_t last = file.read(first, end - first).find_last_not_of('\0');
    if (last != std::string::npos) return first + static_cast<int64>(last) + 1;
  }
  return 0;
}

uint64 checksum_of_row(const std::vector<std::string>& cells) {
  uint64 sum = 0;
  for (const std::string& cell : cells) sum = checksum(cell, sum);
  return sum;
}

/// Tells whether a table's sums were rounded. A spreadsheet keeps 15 digits at most, and most sums need more,
/// unless they have few significant bits, as 60 and 4.5 do.
class RoundingEvidence {
 public:
  void add(const SweepCell& sum) {
    const double* const value = std::get_if<double>(&sum);
    if (value == nullptr) return;
    if (as_number(fmt::format("{:.14e}", *value)) != sum) {
      has_long_sum_ = true;
    } else if (unused_bits(*value) < 8 && suspects_.size() < enough_suspects) {
      suspects_.insert(*value);
    }
  }

  bool hints_at_rounding() const { return !has_long_sum_ && !suspects_.empty(); }

  /// Whether the table shows rounding, and this sum has enough significant bits to have been affected. About
  /// one sum in ten looks rounded by chance, so a table that shows no other change needs several such sums.
  bool casts_doubt_on(const SweepCell& sum, bool was_saved_again) const {
    const double* const value = std::get_if<double>(&sum);
    return !has_long_sum_ && suspects_.size() >= (was_saved_again ? 1 : enough_suspects) &&
           value != nullptr && unused_bits(*value) < 29;
  }

 private:
  static constexpr std::size_t enough_suspects = 6;

  static int unused_bits(double value) { return std::countr_zero(std::bit_cast<uint64>(value)); }

  bool has_long_sum_ = false;
  std::set<double> suspects_;
};

/// Reads runs.csv and the journal, and writes their replacements.
class RowRecovery {
 public:
  RowRecovery(const Sweep& sweep, SweepFiles& files)
      : sweep_{sweep},
        design_{design_of(sweep)},
        files_{files},
        table_{canonical(files.table->path())},
        journal_{files.journal->path()} {
    const std::string header = header_line(sweep);
    const DiskFile& table = *files.table;
    const int64 length = length_before_zeros(table);
    was_saved_again_ = !header.starts_with(table.read(0, std::min(length, std::ssize(header))));
    if (!was_saved_again_ && length < table.size()) table.resize(length);
    ends_in_line_end_ = length > 0 && table.read(length - 1, 1).find_first_of("\r\n") == 0;
    write_to_table(header);
    journal_.write(journal_first_line);
  }

  KeptRows recover() {
    survey_table();
    read_journal(*files_.journal, files_.journal_key, [&](std::string_view line) {
      std::size_t run = 0;
      std::from_chars(line.data(), line.data() + line.size(), run);
      if (run >= is_in_table_.size() || !is_in_table_[run] || kept_.by_run[run]) return;
      // A run that failed here may since have succeeded elsewhere, as on a machine with more memory.
      if (!is_failed_row(line) || !is_ok_in_table_[run]) keep(run, line);
    });
    if (kept_.result.rows < table_rows_) keep_intact_rows_of_table();
    report();
    files_.journal = journal_.commit();
    RunningChecksum found;
    for_each_piece(*files_.table, [&](std::span<const std::byte> piece) { found.add(piece); });
    if (found.value() != table_sum_.value()) files_.table = table_.commit();
    return std::move(kept_);
  }

 private:
  SavedTable open_table() const { return {sweep_, files_.table->path(), ends_in_line_end_}; }
  bool is_sum(std::size_t column) const {
    const std::string& name = design_.columns[column];
    return name.starts_with("fields.") && name.ends_with(".sum");
  }

  void survey_table() {
    SavedTable table = open_table();
    for (SavedTable::Row row; table.next(row); ++table_rows_) {
      if (row.run >= std::ssize(is_in_table_)) {
        is_in_table_.resize(row.run + 1);
        is_ok_in_table_.resize(row.run + 1);
      }
      if (is_in_table_[row.run]) table.refuse(fmt::format("repeats run {}", row.run));
      is_in_table_[row.run] = true;
      is_ok_in_table_[row.run] = row.cells[design_.status_column()] == "ok";
      if (row.is_ended) {
        difference_ += checksum_of_row(row.cells);
      } else {
        unended_run_ = row.run;
      }
      for (std::size_t column = design_.status_column(); column < row.cells.size(); ++column) {
        if (is_sum(column)) rounding_.add(table.number(row.cells[column]));
      }
    }
    other_text_ = table.other_text();
    kept_.by_run.resize(is_in_table_.size());
  }

  void keep_intact_rows_of_table() {
    SavedTable table = open_table();
    for (SavedTable::Row row; table.next(row);) {
      if (kept_.by_run.at(row.run)) continue;
      if (const auto cells = intact_cells(table, row)) {
        keep(row.run, csv_line(*cells));
        ++unchecked_rows_;
      } else if (row.is_ended) {
        difference_ -= checksum_of_row(row.cells);
        ++dropped_rows_;
      }
    }
  }

  /// Returns nothing if the row shows that it was altered or cut short.
  std::optional<std::vector<SweepCell>> intact_cells(const SavedTable& table,
                                                     const SavedTable::Row& row) const {
    const std::size_t status = design_.status_column();
    const auto is_empty = [](const std::string& cell) { return cell.empty() || cell == "NA"; };
    const std::string& error = row.cells.back();
    if (row.cells[status] == "failed" && !is_empty(error) && row.is_ended)
      return sweep_.cells({row.run, error});

    // The run's number gives the seed and the varied values. If the seed has lost digits, results may have
    // too.
    std::vector<SweepCell> cells = sweep_.cells({row.run});
    const std::string& digest = row.cells[status + 2];
    if (row.cells[status] != "ok" || !is_empty(error) || table.number(row.cells[1]) != cells[1] ||
        digest.size() != 16 || digest.find_first_not_of("0123456789abcdef") != digest.npos)
      return {};
    // A spreadsheet reads a digest of decimal digits as a number, and puts a zero in place of the 16th.
    if (was_saved_again_ && digest.ends_with('0') && digest.find_first_not_of("0123456789") == digest.npos)
      return {};
    for (std::size_t column = status + 1; column + 1 < cells.size(); ++column) {
      cells[column] = column == status + 2 ? digest : table.number(row.cells[column]);
      const bool may_be_empty = design_.statistics_differ && column > status + 2 && column + 2 < cells.size();
      if (cells[column] == SweepCell{} && !(may_be_empty && is_empty(row.cells[column]))) return {};
      if (is_sum(column) && rounding_.casts_doubt_on(cells[column], was_saved_again_)) return {};
    }
    return cells;
  }

  void keep(std::size_t run, std::string_view line) {
    kept_.by_run[run] = true;
    count_row(line, kept_.result);
    write_to_table(line);
    journal_.write(journal_lines(line, files_.journal_key));
    line.remove_suffix(1);
    if (const auto cells = split_csv(line, ',', design_.columns.size()); cells && run != unended_run_)
      difference_ -= checksum_of_row(*cells);
  }

  void write_to_table(std::string_view lines) {
    table_.write(lines);
    table_sum_.add(std::as_bytes(std::span{lines}));
  }

  void report() const {
    const std::string name = files_.table->path();
    const std::string copy = dropped_rows_ > 0 || !other_text_.empty() ? copy_table() : "";
    if (dropped_rows_ > 0) {
      log(LogLevel::warning,
          fmt::format("{} rows of {} were altered, as by a spreadsheet, and are run again; the "
                      "file as it was is kept as {}",
                      dropped_rows_, name, copy));
    }
    if (!other_text_.empty()) {
      log(LogLevel::warning,
          fmt::format("{} is written anew without the text that was added to it, such as {}; the "
                      "file as it was is kept as {}",
                      name, other_text_, copy));
    }
    if (unchecked_rows_ > 0 && (was_saved_again_ || rounding_.hints_at_rounding())) {
      log(LogLevel::warning,
          fmt::format("{} seems to have been saved by another program, and {} of its rows are not in the "
                      "journal, so a changed digit in those may go unnoticed",
                      name, unchecked_rows_));
    } else if (difference_ != 0) {
      log(LogLevel::warning,
          fmt::format(
              "cells of {} were changed, as by a spreadsheet; they are restored to what the runs gave",
              name));
    }
  }

  std::string copy_table() const {
    const std::filesystem::path& table = files_.table->path();
    std::filesystem::path name;
    for (int number = 1; name.empty() || exists(name); ++number)
      name = table.parent_path() / fmt::format("runs.altered.{}.csv", number);
    OutputFile copy{name};
    for_each_piece(*files_.table, [&](std::span<const std::byte> piece) { copy.write(piece); });
    copy.commit();
    return name;
  }

  const Sweep& sweep_;
  const SweepDesign& design_;
  SweepFiles& files_;
  OutputFile table_;
  OutputFile journal_;
  RunningChecksum table_sum_;
  KeptRows kept_;

  bool was_saved_again_ = false;  ///< the file does not start with the very bytes that a sweep writes
  bool ends_in_line_end_ = false;
  std::vector<bool> is_in_table_;  ///< by run
  std::vector<bool> is_ok_in_table_;
  std::optional<std::size_t> unended_run_;
  std::string other_text_;
  RoundingEvidence rounding_;
  int64 table_rows_ = 0;
  int64 unchecked_rows_ = 0;
  int64 dropped_rows_ = 0;
  /// The checksums of the rows as they were read, less those of the rows as they are kept.
  uint64 difference_ = 0;
};

}  // namespace

KeptRows resume_rows(const Sweep& sweep, SweepFiles& files) {
  const int64 size = files.table->size();
  try {
    return RowRecovery{sweep, files}.recover();
  } catch (const Error&) {
    if (files.table->size() < size) files.table->resize(size);  // puts back the zeros that ended the file
    throw;
  }
}

}  // namespace stigmo::detail
