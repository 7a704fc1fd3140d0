#include "io/matrix_market.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/map_formats.hpp"

namespace stigmo::detail {
namespace {

bool is_matrix_market_banner(const Line& line) {
  // Some collections write one percent sign in place of two, and a spreadsheet may put quotes around the
  // line.
  return lower_case(trim(line.text).substr(0, 22)).find("%matrixmarket") != std::string::npos;
}

class MatrixMarketReader {
 public:
  explicit MatrixMarketReader(TextLines& lines) : lines_{lines} {}

  SparseMatrix read() {
    read_banner();
    if (!next_cells()) lines_.file().refuse("is cut off: the Matrix Market file ends before its size");
    if (cells_.size() != (is_dense_ ? 2 : 3))
      refuse(is_dense_ ? "a size: rows and columns" : "a size: rows, columns and entries");
    matrix_.rows = whole_number(0, 1, INT32_MAX);
    matrix_.columns = whole_number(1, 1, INT32_MAX);
    if (mirror_ != 0 && matrix_.rows != matrix_.columns) refuse("the size of a symmetric matrix");
    const int64 count = !is_dense_     ? whole_number(2, 0, int64{1} << 52)
                        : mirror_ == 0 ? matrix_.rows * matrix_.columns
                                       : matrix_.rows * (matrix_.rows + mirror_) / 2;
    // A dense matrix goes down each column, and a symmetric one starts each column at the diagonal.
    const auto first_row = [&](int64 column) { return mirror_ == 0 ? 0 : column + (mirror_ < 0); };
    NumberReader numbers{lines_, ' '};
    for (int64 index = 0, row = first_row(0), column = 0; index < count; ++index, ++row) {
      if (!next_cells())
        lines_.file().refuse(
            fmt::format("is cut off: it holds {} of the {} entries of its header", index, count));
      const std::size_t width = (is_dense_ ? 0 : 2) + !matrix_.is_pattern;
      if (cells_.size() != width) refuse(fmt::format("an entry, which has {} numbers in this file", width));
      if (!is_dense_) {
        row = whole_number(0, 1, matrix_.rows) - 1;
        column = whole_number(1, 1, matrix_.columns) - 1;
      } else if (row == matrix_.rows) {
        row = first_row(++column);
      }
      add(static_cast<int32>(row), static_cast<int32>(column),
          matrix_.is_pattern ? 1 : numbers.read(line_, width - 1, cells_.back()));
    }
    if (next_cells())
      lines_.refuse(line_, fmt::format("this lies beyond the {} entries of the header", count));
    numbers.finish();
    return std::move(matrix_);
  }

 private:
  void read_banner() {
    while (lines_.next(line_) && !is_matrix_market_banner(line_)) continue;
    const std::string banner = lower_case(line_.text);
    const Cells words = split_cells(banner, ' ');
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) != 0; };
    is_dense_ = has("array");
    matrix_.is_pattern = has("pattern");
    mirror_ = has("symmetric") || has("hermitian") ? 1 : has("skew-symmetric") ? -1 : 0;
    if (has("complex")) {
      lines_.refuse(line_,
                    "the matrix is complex; save its magnitudes, in Python with "
                    "scipy.io.mmwrite('real.mtx', abs(scipy.io.mmread(FILE)))");
    }
    if (!has("matrix") || is_dense_ == has("coordinate") || (is_dense_ && matrix_.is_pattern) ||
        (mirror_ == 0 && !has("general")))
      refuse("a header such as %%MatrixMarket matrix coordinate real general");
  }

  bool next_cells() {
    while (lines_.next(line_)) {
      if (trim(line_.text).starts_with('%')) continue;
      cells_ = split_cells(line_.text, ' ');
      return true;
    }
    return false;
  }

  int64 whole_number(std::size_t index, int64 least, int64 most) const {
    const auto value = parse_whole_number(cells_[index]);
    if (value && *value >= least && *value <= most) return *value;
    lines_.refuse(
        line_, fmt::format("{} must be a whole number from {} to {}", excerpt(cells_[index]), least, most));
  }

  void add(int32 row, int32 column, double value) {
    if (is_dense_ && value == 0) return;
    matrix_.entries.push_back({row, column, value, line_.number});
    if (mirror_ != 0 && row != column)
      matrix_.entries.push_back({column, row, mirror_ * value, line_.number});
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    lines_.refuse(line_, fmt::format("{} is not {}", excerpt(line_.text), wanted));
  }

  TextLines& lines_;
  Line line_;
  Cells cells_;
  SparseMatrix matrix_;
  bool is_dense_ = false;
  int mirror_ = 0;  ///< the factor between an entry and its mirror image, or 0 in a general matrix
};

}  // namespace

bool is_matrix_market(const TextLines& lines) {
  return std::ranges::any_of(lines.ahead(), is_matrix_market_banner);
}

SparseMatrix read_matrix_market(TextLines& lines) { return MatrixMarketReader{lines}.read(); }

void scan_matrix_market(TextLines& lines, MapRows& rows) {
  SparseMatrix matrix = read_matrix_market(lines);
  rows.begin(matrix.columns, matrix.rows, 0);
  std::ranges::sort(matrix.entries, {},
                    [](const MatrixEntry& entry) { return std::tuple{entry.row, entry.column, entry.line}; });
  auto entry = matrix.entries.begin();
  for (int32 y = 0; y < matrix.rows; ++y) {
    for (int32 x = 0; x < matrix.columns; ++x) {
      double sum = 0;
      int64 line = 0;
      for (; entry != matrix.entries.end() && entry->row == y && entry->column == x; ++entry)
        sum = matrix.is_pattern ? 1 : sum + entry->value, line = entry->line;
      rows.add(sum, line);
    }
  }
}

}  // namespace stigmo::detail
