#include "files/text_cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace stigmo::detail {
namespace {

std::optional<double> parse_plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool marks_missing_number(std::string_view cell) {
  const std::string word = lower_case(cell);
  const bool spreadsheet_error = word.starts_with('#') && (word.ends_with('!') || word.ends_with('?'));
  return spreadsheet_error || word == "#n/a" || word == "n/a" || word == "na" || word == "null" ||
         word == "none";
}

/// Whether the comma could be that of 1,234.
bool may_group_thousands(std::string_view cell) {
  cell.remove_prefix(cell.find_first_of("0123456789,"));
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell[0] != '0';
}

}  // namespace

TextLines::TextLines(InputFile& file) : file_{file}, reader_{file} {
  std::size_t bytes = 0;
  for (Line line; (ahead_.size() < 4 || (ahead_.size() < 1000 && bytes < 1 << 20)) && read(line);) {
    bytes += line.text.size();
    ahead_.push_back(line);
  }
}

bool TextLines::next(Line& line) {
  if (ahead_.empty()) return read(line);
  line = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

bool TextLines::read(Line& line) {
  while (reader_.next(line)) {
    // Spreadsheets save an empty row as bare separators, and DOS ends a file with Ctrl-Z.
    if (trim(line.text).find_first_not_of(" \t,;\"\x1a") != std::string_view::npos) return true;
  }
  return false;
}

void TextLines::refuse(const Line& line, std::string_view cause) const {
  file_.refuse(fmt::format("line {}: {}", line.number, cause));
}

Cells split_cells(std::string_view line, char separator) {
  Cells cells;
  bool quoted = false;
  for (std::size_t start = 0, i = 0; i <= line.size(); ++i) {
    if (i < line.size()) {
      quoted ^= line[i] == '"';
      if (quoted || !(line[i] == separator || (separator == ' ' && line[i] == '\t'))) continue;
    }
    std::string_view cell = trim(line.substr(start, i - start));
    start = i + 1;
    if (cell.empty() && separator == ' ') continue;
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
      cell = trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

char find_separator(std::string_view line) {
  char best = ' ';
  double best_share = -1;
  for (const char separator : {';', '\t', ',', ' '}) {
    if (line.find(separator) == std::string_view::npos) continue;
    const Cells cells = split_cells(line, separator);
    if (cells.empty()) continue;
    const double share = static_cast<double>(count_numbers(cells)) / static_cast<double>(cells.size());
    if (share > best_share) best = separator, best_share = share;
  }
  return best;
}

std::optional<double> parse_number(std::string_view cell) {
  if (const auto value = parse_plain_number(cell)) return value;
  if (cell.ends_with(',')) return std::nullopt;
  std::string text{cell};
  if (text.starts_with("\u2212")) text.replace(0, 3, "-");
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  if (text.starts_with(',')) return std::nullopt;
  std::replace(text.begin(), text.end(), ',', '.');
  if (const auto value = parse_plain_number(text)) return value;
  text = lower_case(text);
  if (text == "true" || text == "false") return text == "true";
  return std::nullopt;
}

std::optional<std::int64_t> parse_whole_number(std::string_view cell) {
  const auto value = cell.find(',') == std::string_view::npos ? parse_number(cell) : std::nullopt;
  if (!value || *value != std::floor(*value) || std::abs(*value) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::size_t count_numbers(const Cells& cells) {
  return std::count_if(cells.begin(), cells.end(), [](std::string_view cell) {
    return parse_number(cell) || marks_missing_number(cell);
  });
}

double NumberReader::read(const Line& line, std::size_t column, std::string_view cell) {
  const auto value = parse_number(cell);
  if (!value) {
    const std::string cause = cell.empty() ? "is empty" : "is " + excerpt(cell);
    lines_.refuse(
        line, fmt::format("value {} {}; each cell needs a plain number, such as -1234.5", column + 1, cause));
  }
  const bool comma = cell.find(',') != std::string_view::npos;
  if (!comma && cell.find('.') == std::string_view::npos) return *value;
  if (comma && !may_group_thousands(cell)) comma_is_decimal_ = true;
  Line& first = comma ? first_comma_ : first_point_;
  if (first.number == 0) first = {std::string{cell}, line.number};
  const Line& other = comma ? first_point_ : first_comma_;
  if (other.number != 0) {
    lines_.refuse(line,
                  fmt::format("{} and {} on line {} leave unclear whether the comma or the point is the "
                              "decimal mark; use one, and no thousands separators",
                              excerpt(cell), excerpt(other.text), other.number));
  }
  return *value;
}

void NumberReader::finish() const {
  if (first_comma_.number == 0 || comma_is_decimal_) return;
  lines_.refuse(first_comma_,
                fmt::format("it is unclear whether the comma in {} marks decimals or thousands; "
                            "use decimal points, or semicolons between the values",
                            excerpt(first_comma_.text)));
}

}  // namespace stigmo::detail
