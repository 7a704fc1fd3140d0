#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stigmo/objects/detail/input_file.hpp>

namespace stigmo::detail {

/// The most columns that a spreadsheet has, all of which it may write as empty cells.
inline constexpr std::size_t max_spreadsheet_columns = 1 << 14;

/// Reads a table whose columns have names, as people save it: in any encoding, with any separator and
/// quoting, under a title, with blank rows and comments, and with the column of row numbers that pandas and R
/// add. Every failure is an InputError that names the file and the line.
class NamedTable {
 public:
  /// The header is the early line in which `is_known` holds for most cells.
  NamedTable(const std::filesystem::path& path, const std::function<bool(const std::string&)>& is_known);
  ~NamedTable();

  const Names& columns() const;
  /// Moves to the next row, and returns false if there is none.
  bool next();
  /// Empty where the row is short, or has a mark such as NA.
  const std::string& text(std::size_t column) const;
  /// Whether the cell is a number, true or false.
  bool is_number(std::size_t column) const;
  /// Refuses a cell that is not.
  double number(std::size_t column);

  /// Blames the present row, or before the first row the header.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The cells of a line of CSV, without their quotes and the spaces around them. Nothing if a quote stays
/// open, or if there are more than `max_cells`.
std::optional<std::vector<std::string>> split_csv(std::string_view line, char separator,
                                                  std::size_t max_cells);

}  // namespace stigmo::detail
