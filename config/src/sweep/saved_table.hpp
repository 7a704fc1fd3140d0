#pragma once

#include <stigmo/config/sweep.hpp>
#include <stigmo/objects/detail/named_table.hpp>

namespace stigmo::detail {

/// The header of a sweep's runs.csv, with its newline.
std::string header_line(const Sweep& sweep);

/// Reads runs.csv as a sweep, an editor or a spreadsheet may have left it: in any encoding, with any line
/// ends, separator and quoting, with blank rows, with rows and columns in any order, or cut short by a kill.
/// It holds two lines at a time. Throws Error for a line that is no row of the sweep.
class SavedTable {
 public:
  struct Row {
    int64 run = 0;
    std::vector<std::string> cells;  ///< in the order of the sweep's columns
    bool is_ended = true;            ///< false for a last line without a newline, which may be cut short
  };

  SavedTable(const Sweep& sweep, const std::filesystem::path& file, bool ends_in_line_end);

  bool next(Row& row);
  /// The first text so far that is in no column or row of the sweep, such as a title or a note; or nothing.
  const std::string& other_text() const { return other_text_; }
  /// A cell's finite number, with a decimal point or, where commas do not separate cells, a decimal comma.
  SweepCell number(std::string cell) const;
  /// Throws an Error that names the line of the last row read.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  bool next_line();
  bool is_unended() const { return !has_ahead_ && !ends_in_line_end_; }
  void read_header();
  void note_other_text(const std::string& text);
  void place_columns(const std::vector<std::string>& names);
  bool is_seed_of(int64 run, std::string cell) const;

  const Sweep& sweep_;
  bool ends_in_line_end_;
  InputFile file_;
  LineReader reader_;
  Line line_;
  Line ahead_;
  bool has_ahead_;
  char separator_ = ',';
  std::string other_text_;
  /// By position in the file. Empty for a column that is not the sweep's.
  std::vector<std::optional<std::size_t>> columns_;
};

}  // namespace stigmo::detail
