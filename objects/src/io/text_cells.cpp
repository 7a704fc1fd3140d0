#include "io/text_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stigmo/engine/detail/log.hpp>
#include <utility>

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
  const bool spreadsheet_error =
      word.starts_with('#') && word.size() > 2 && (word.ends_with('!') || word.ends_with('?'));
  return spreadsheet_error || word == "#n/a" || word == "n/a" || word == "na" || word == "null" ||
         word == "none";
}

/// Whether the mark could be that of 1,234 or 1.234, meaning more than a thousand.
bool may_group_thousands(std::string_view cell) {
  cell.remove_prefix(cell.find_first_of("0123456789,."));
  const std::size_t mark = cell.find_first_of(",.");
  return mark >= 1 && mark <= 3 && cell.size() == mark + 4 && cell[0] != '0' &&
         cell.find_first_of("eE") == cell.npos;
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

void TextLines::warn(const Line& line, std::string_view message) const {
  log(LogLevel::warning, fmt::format("{}: line {}: {}", file_.path().string(), line.number, message));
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

bool is_comment(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') && !marks_missing_number(line.substr(0, line.find_first_of(",; \t")));
}

double NumberReader::read(const Line& line, std::size_t column, std::string_view cell) {
  const auto value = parse_number(cell);
  if (!value) {
    const std::string cause = cell.empty() ? "is empty" : "is " + excerpt(cell);
    lines_.refuse(
        line, fmt::format("value {} {}; each cell needs a plain number, such as -1234.5", column + 1, cause));
  }
  const auto mark = std::find_if(cell.begin(), cell.end(), [](char c) { return c == '.' || c == ','; });
  if (mark == cell.end()) {
    has_bare_integers_ = true;
  } else if (mark_ == 0 || mark_ == *mark) {
    if (std::exchange(mark_, *mark) == 0) first_marked_ = {std::string{cell}, line.number};
    mark_is_decimal_ = mark_is_decimal_ || !may_group_thousands(cell);
  } else {
    lines_.refuse(line,
                  fmt::format("{} and {} on line {} leave unclear whether the comma or the point is the "
                              "decimal mark; use one, and no thousands separators",
                              excerpt(cell), excerpt(first_marked_.text), first_marked_.number));
  }
  return *value;
}

void NumberReader::finish() const {
  // Semicolons go with decimal commas, and so with points between thousands.
  const bool is_usual = mark_ == ',' ? has_semicolons_ : !has_semicolons_ || !has_bare_integers_;
  if (mark_ == 0 || mark_is_decimal_ || is_usual) return;
  lines_.refuse(
      first_marked_,
      fmt::format("it is unclear whether {} has decimals or thousands; write decimal commas "
                  "between semicolons or decimal points between commas, and no thousands separators",
                  excerpt(first_marked_.text)));
}

}  // namespace stigmo::detail
