// Tables of numbers as text. The difficulty is to tell titles and labels from cells, without ever dropping a
// row of cells that merely has a mistake in it.
#include <fmt/format.h>

#include <algorithm>

#include "io/map_formats.hpp"
#include "io/point_list.hpp"

namespace stigmo::detail {
namespace {

/// Whether the cells are 0, 1, 2, ... or, from `first` = 1, R's and spreadsheets' 1, 2, 3, ...
bool counts_from(std::int64_t first, std::span<const std::string_view> cells) {
  return std::all_of(cells.begin(), cells.end(),
                     [&](std::string_view cell) { return parse_whole_number(cell) == first++; });
}

bool counts_up(std::span<const std::string_view> cells) {
  return !cells.empty() && (counts_from(0, cells) || counts_from(1, cells));
}

bool is_fractional(std::string_view cell) { return cell.find_first_of(".,eE") != cell.npos; }

template <class Test>
bool has_cell(const Cells& cells, Test test) {
  return std::any_of(cells.begin(), cells.end(), test);
}

/// Finds what surrounds a table's cells, from its first lines.
class TableLayout {
 public:
  TableLayout(const TextLines& lines, MapSize expected) : lines_{lines}, expected_{expected} {
    find_separator_and_width();
    for (const Line& line : lines.ahead()) {
      if (is_comment(line.text)) continue;
      Cells cells = split_cells(line.text, separator);
      if (cells.empty()) continue;
      if (rows_.empty() && is_heading(cells)) {
        header_ = std::move(cells);
        header_line_ = &line;
      } else {
        rows_.push_back({&line, std::move(cells)});
      }
    }
    if (rows_.empty()) lines.file().refuse("holds no row of numbers");
    if (header_.size() != columns_ && (has_numbered_corner() || has_numbered_header())) {
      header_ = std::move(rows_.front().cells);
      header_line_ = rows_.front().line;
      rows_.erase(rows_.begin());
    }
    first_line = rows_.front().line->number;
    label_columns = has_row_labels();
    const Line& first = *rows_.front().line;
    if (separator != ' ' && header_.size() > columns_ &&
        std::count(first.text.begin(), first.text.end(), separator) + 1 >= std::ssize(header_)) {
      lines.refuse(first, fmt::format("the column {} is empty", excerpt(header_.back())));
    }
  }

  char separator = ' ';
  std::int64_t first_line = 0;
  std::size_t label_columns = 0;

 private:
  struct Row {
    const Line* line;
    Cells cells;
  };

  /// Uses the early line with the most numbers, since a title can hold some numbers too.
  void find_separator_and_width() {
    std::size_t max_numbers = 0;
    for (int seen = 0; const Line& line : lines_.ahead()) {
      if (is_comment(line.text)) continue;
      const char found = find_separator(line.text);
      const Cells cells = split_cells(line.text, found);
      const std::size_t numbers = count_numbers(cells);
      if (numbers == 0 || numbers < max_numbers) continue;
      max_numbers = numbers;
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

  /// Whether a line is a title or column names. If it is as wide as the table, it must hold no number.
  bool is_heading(const Cells& cells) const {
    const std::size_t numbers = count_numbers(cells);
    if (cells.size() != columns_) return 2 * numbers <= cells.size();
    // A row of marks for missing values is no heading, but dashes under the names of columns may be.
    const std::string_view marks = header_.empty() ? "*?.-" : "*?.";
    return numbers == 0 && has_cell(cells, [&](std::string_view cell) {
             return cell.size() != 1 || marks.find(cell.front()) == marks.npos;
           });
  }

  Cells first_column(std::size_t from_row) const {
    Cells column;
    for (std::size_t row = from_row; row < rows_.size(); ++row) column.push_back(rows_[row].cells.front());
    return column;
  }

  /// pandas' default: ",0,1,2" above rows that start with 0, 1, 2. With spaces as separators, the empty first
  /// cell is invisible.
  bool has_numbered_corner() const {
    const std::span<const std::string_view> cells = rows_.front().cells;
    if (rows_.size() < 2) return false;
    if (cells.size() + 1 == columns_) {
      return rows_.front().line->text.starts_with(' ') && counts_up(cells) && counts_up(first_column(1));
    }
    return !parse_number(cells.front()) && counts_up(cells.subspan(1)) &&
           (counts_up(first_column(1)) || count_numbers(first_column(1)) == 0);
  }

  /// pandas without an index writes "0,1,2", which a map's first row could hold as well.
  bool has_numbered_header() const {
    const Cells& first = rows_[0].cells;
    if (rows_.size() < 2 || first.size() != columns_ || !counts_from(0, first) ||
        has_cell(first, is_fractional))
      return false;
    if (expected_.height > 0) return count_rows() == expected_.height + std::int64_t{1};
    const auto below = [&](auto test) {
      return std::any_of(rows_.begin() + 1, rows_.end(),
                         [&](const Row& row) { return has_cell(row.cells, test); });
    };
    // pandas gives every float a point, so bare integers above them were written as labels.
    if (!below(std::not_fn(is_fractional))) {
      if (below([](std::string_view cell) { return cell.ends_with(".0") || cell.ends_with(",0"); }))
        return true;
      if (columns_ > 1)
        lines_.warn(*rows_[0].line,
                    "taking 0, 1, ... for the numbers of the columns; give the world's height if it is a row "
                    "of cells");
      return columns_ > 1;
    }
    const Cells& second = rows_[1].cells;
    const bool is_ramp = counts_from(0, second) || counts_from(std::ssize(second), second);
    const bool is_mask =
        columns_ == 2 && !below([](std::string_view cell) { return cell != "0" && cell != "1"; });
    if (separator == ' ') return false;
    if (is_ramp || is_mask) {
      lines_.warn(*rows_[0].line,
                  "taking 0, 1, ... for cells; give the world's height if it numbers the columns");
      return false;
    }
    lines_.refuse(*rows_[0].line,
                  "it is unclear whether 0, 1, 2, ... numbers the columns or is the first row "
                  "of cells; give the world's height, which settles it");
  }

  std::int64_t count_rows() const {
    InputFile file{lines_.file().path()};
    TextLines again{file};
    std::int64_t count = 0;
    for (Line line; again.next(line);)
      count += line.number >= rows_[0].line->number && !is_comment(line.text);
    return count;
  }

  bool has_row_labels() const {
    if (columns_ < 2 || header_.empty()) return false;
    const Cells column = first_column(0);
    // With spaces between cells, pandas leaves the corner blank, and R leaves it out and quotes the rest.
    if (header_.size() + 1 == columns_)
      return header_line_->text.find_first_of(" \"") == 0 && counts_up(column);
    if (header_.size() != columns_ || parse_number(header_.front())) return false;
    if (header_.front().empty() || count_numbers(column) == 0) return true;
    if (!counts_up(column)) return false;
    if (expected_.width > 0) return columns_ == static_cast<std::size_t>(expected_.width) + 1;
    const std::string name = lower_case(header_.front());
    if (counts_up(std::span{header_}.subspan(1)) || name == "index" || name == "id" || name == "row" ||
        name == "unnamed: 0")
      return true;
    if (column.size() == 1) return false;
    lines_.refuse(*rows_[0].line,
                  "it is unclear whether the first column numbers the rows or holds cells; "
                  "give the world's width, which settles it");
  }

  const TextLines& lines_;
  MapSize expected_;
  std::size_t columns_ = 0;
  Cells header_;
  const Line* header_line_ = nullptr;
  std::vector<Row> rows_;
};

}  // namespace

void scan_table(TextLines& lines, MapRows& rows) {
  const TableLayout layout{lines, rows.expected()};
  NumberReader numbers{lines, layout.separator};
  PointListCheck points{layout.separator, layout.first_line};
  std::size_t columns = 0;
  std::int32_t height = 0;
  for (Line line; lines.next(line);) {
    if (line.number < layout.first_line || is_comment(line.text)) continue;
    const Cells cells = split_cells(line.text, layout.separator);
    if (columns == 0) {
      columns = cells.size();
      rows.begin(static_cast<std::int64_t>(columns - layout.label_columns));
    }
    for (std::size_t i = layout.label_columns; i < cells.size(); ++i) {
      const double number = numbers.read(line, i, cells[i]);
      rows.add(number, line.number);
      points.add(number);
    }
    ++height;
    if (cells.size() != columns) {
      lines.refuse(line,
                   fmt::format("this row has {} values, but the one on line {} has {}; the table is ragged "
                               "or cut off",
                               cells.size(), layout.first_line, columns));
    }
  }
  numbers.finish();
  points.finish(lines.file(), {static_cast<std::int32_t>(columns - layout.label_columns), height},
                rows.expected());
}

}  // namespace stigmo::detail
