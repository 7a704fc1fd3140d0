// Tables of numbers as text. The work is to tell titles and labels from cells, without ever dropping a row
// of cells that merely has a fault in it.
#include <fmt/core.h>

#include <algorithm>

#include "files/map_formats.hpp"

namespace stigmo::detail {
namespace {

/// A spreadsheet's "#DIV/0!" in the first column starts a row of cells, not a comment.
bool is_table_comment(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('#')) return false;
  return count_numbers({line.substr(0, line.find_first_of(",; \t"))}) == 0;
}

/// Whether the cells are 0, 1, 2, ... or, from `first` = 1, R's and spreadsheets' 1, 2, 3, ...
bool counts_from(std::int64_t first, std::span<const std::string_view> cells) {
  return std::all_of(cells.begin(), cells.end(),
                     [&](std::string_view cell) { return cell == std::to_string(first++); });
}

bool counts_up(std::span<const std::string_view> cells) {
  return !cells.empty() && (counts_from(0, cells) || counts_from(1, cells));
}

/// Finds what surrounds a table's cells, from its first lines.
class TableLayout {
 public:
  TableLayout(const TextLines& lines, MapSize expected) : lines_{lines}, expected_{expected} {
    find_separator_and_width();
    for (const Line& line : lines.ahead()) {
      if (is_table_comment(line.text)) continue;
      Cells cells = split_cells(line.text, separator);
      if (cells.empty()) continue;
      if (rows_.empty() && is_heading(cells)) {
        header_ = std::move(cells);
      } else {
        rows_.push_back({&line, std::move(cells)});
      }
    }
    if (rows_.empty()) lines.file().refuse("holds no row of numbers");
    if (header_.size() != columns_ && (has_numbered_corner() || has_numbered_header())) {
      header_ = std::move(rows_.front().cells);
      rows_.erase(rows_.begin());
    }
    first_line = rows_.front().line->number;
    label_columns = has_row_labels();
  }

  char separator = ' ';
  std::int64_t first_line = 0;
  std::size_t label_columns = 0;

 private:
  struct Row {
    const Line* line;
    Cells cells;
  };

  /// Takes both from the early line with the most numbers, since a title can hold some too.
  void find_separator_and_width() {
    std::size_t most_numbers = 0;
    for (int seen = 0; const Line& line : lines_.ahead()) {
      if (is_table_comment(line.text)) continue;
      const char found = find_separator(line.text);
      const Cells cells = split_cells(line.text, found);
      const std::size_t numbers = count_numbers(cells);
      if (numbers == 0 || numbers < most_numbers) continue;
      most_numbers = numbers;
      separator = found;
      columns_ = cells.size();
      if (2 * numbers > cells.size() && ++seen == 2) break;
    }
    if (columns_ == 0) {
      lines_.file().refuse(lines_.ahead().empty() ? "is empty"
                                                  : "holds no row of numbers; it starts with " +
                                                        excerpt(lines_.ahead().front().text));
    }
  }

  /// A title or the names of columns. With the table's width it may hold no number at all.
  bool is_heading(const Cells& cells) const {
    const std::size_t numbers = count_numbers(cells);
    if (cells.size() != columns_) return 2 * numbers <= cells.size();
    return numbers == 0;
  }

  Cells first_column(std::size_t from_row) const {
    Cells column;
    for (std::size_t row = from_row; row < rows_.size(); ++row) column.push_back(rows_[row].cells.front());
    return column;
  }

  /// pandas' default: ",0,1,2" above rows that start with 0, 1, 2. Between spaces the corner is unseen.
  bool has_numbered_corner() const {
    const std::span<const std::string_view> cells = rows_.front().cells;
    if (rows_.size() < 2) return false;
    if (cells.size() + 1 == columns_) return counts_up(cells) && counts_up(first_column(1));
    return !parse_number(cells.front()) && counts_up(cells.subspan(1)) &&
           (counts_up(first_column(1)) || count_numbers(first_column(1)) == 0);
  }

  /// pandas without an index writes "0,1,2", which a map's first row could hold as well.
  bool has_numbered_header() const {
    if (rows_.size() < 2 || !counts_from(0, rows_[0].cells) || rows_[0].cells.size() != columns_)
      return false;
    if (expected_.height > 0) return count_rows() == expected_.height + std::int64_t{1};
    const Cells& below = rows_[1].cells;
    const auto has_fraction = [](std::string_view cell) { return cell.find_first_of(".,eE") != cell.npos; };
    if (columns_ < 3 || counts_from(0, below) || counts_from(std::ssize(below), below)) return false;
    if (std::all_of(below.begin(), below.end(), has_fraction)) return true;
    if (separator == ' ') return false;
    lines_.refuse(*rows_[0].line,
                  "it is unclear whether 0, 1, 2, ... numbers the columns or is the first row "
                  "of cells; give the world's height, which settles it");
  }

  std::int64_t count_rows() const {
    InputFile file{lines_.file().path()};
    TextLines again{file};
    std::int64_t count = 0;
    for (Line line; again.next(line);)
      count += line.number >= rows_[0].line->number && !is_table_comment(line.text);
    return count;
  }

  bool has_row_labels() const {
    if (columns_ < 2 || header_.empty()) return false;
    const Cells column = first_column(0);
    if (header_.size() == columns_ && (header_.front().empty() || count_numbers(column) == 0)) return true;
    if (header_.size() != columns_ && header_.size() + 1 != columns_) return false;
    if (!counts_up(column)) return false;
    if (expected_.width > 0) return columns_ == static_cast<std::size_t>(expected_.width) + 1;
    const std::string name = lower_case(header_.front());
    const bool numbered = counts_up(std::span{header_}.subspan(header_.size() == columns_));
    if (numbered || name == "index" || name == "id" || name == "row" || name == "unnamed: 0") return true;
    if (column.size() < 3) return false;
    lines_.refuse(*rows_[0].line,
                  "it is unclear whether the first column numbers the rows or holds cells; "
                  "give the world's width, which settles it");
  }

  const TextLines& lines_;
  MapSize expected_;
  std::size_t columns_ = 0;
  Cells header_;
  std::vector<Row> rows_;
};

}  // namespace

void scan_table(TextLines& lines, MapRows& rows) {
  const TableLayout layout{lines, rows.expected()};
  NumberReader numbers{lines, layout.separator};
  std::size_t columns = 0;
  for (Line line; lines.next(line);) {
    if (line.number < layout.first_line || is_table_comment(line.text)) continue;
    const Cells cells = split_cells(line.text, layout.separator);
    if (columns == 0) {
      columns = cells.size();
      rows.begin(static_cast<std::int64_t>(columns - layout.label_columns));
    }
    for (std::size_t i = layout.label_columns; i < cells.size(); ++i) {
      rows.add(numbers.read(line, i, cells[i]), line.number);
    }
    if (cells.size() != columns) {
      lines.refuse(line,
                   fmt::format("this row has {} values, but the one on line {} has {}; the table is ragged "
                               "or cut off",
                               cells.size(), layout.first_line, columns));
    }
  }
  numbers.finish();
}

}  // namespace stigmo::detail
