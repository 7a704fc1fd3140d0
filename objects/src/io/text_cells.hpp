// What the text formats share: lines with a look ahead, cells, and numbers as people write them.
#pragma once

#include <deque>
#include <optional>
#include <stigmo/objects/detail/input_file.hpp>
#include <vector>

namespace stigmo::detail {

/// The lines of a file that are not blank. The first few can be looked at before they are read.
class TextLines {
 public:
  explicit TextLines(InputFile& file);

  const std::deque<Line>& ahead() const { return ahead_; }
  bool next(Line& line);

  const InputFile& file() const { return file_; }
  [[noreturn]] void refuse(const Line& line, std::string_view cause) const;
  void warn(const Line& line, std::string_view message) const;

 private:
  bool read(Line& line);

  InputFile& file_;
  LineReader reader_;
  std::deque<Line> ahead_;
};

using Cells = std::vector<std::string_view>;

/// Splits a line into cells without their quotes and spaces, and drops empty ones from the end.
/// A `separator` of ' ' stands for any run of spaces and tabs.
Cells split_cells(std::string_view line, char separator);

/// The separator (semicolon, tab, comma or space) that makes the most of a line into numbers.
char find_separator(std::string_view line);

/// A number with a decimal point or comma; NaN and infinity too.
std::optional<double> parse_number(std::string_view cell);

/// The same, if it is whole and a double holds it exactly.
std::optional<std::int64_t> parse_whole_number(std::string_view cell);

/// How many cells hold a number or stand in for one, as "n/a" and "#DIV/0!" do.
std::size_t count_numbers(const Cells& cells);

/// Whether a line starts with #, other than as a spreadsheet's "#DIV/0!" does.
bool is_comment(std::string_view line);

/// Reads a file's numbers, and refuses it if its commas or points might group thousands.
class NumberReader {
 public:
  NumberReader(const TextLines& lines, char separator) : lines_{lines}, has_semicolons_{separator == ';'} {}

  /// `column` counts from 0.
  double read(const Line& line, std::size_t column, std::string_view cell);
  void finish() const;

 private:
  const TextLines& lines_;
  bool has_semicolons_;
  bool has_bare_integers_ = false;
  bool mark_is_decimal_ = false;  ///< some cell has the mark where no thousands separator could be
  Line first_marked_;             ///< the first cell with a comma or a point, and its line's number
  char mark_ = 0;
};

}  // namespace stigmo::detail
