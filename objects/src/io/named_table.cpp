#include <fmt/format.h>

#include <algorithm>
#include <stigmo/objects/detail/named_table.hpp>

#include "io/text_cells.hpp"

namespace stigmo::detail {
namespace {

constexpr int max_lines_above_header = 100;

/// A `separator` of ' ' stands for any run of spaces.
std::optional<Names> cells_of(std::string_view line, char separator) {
  std::optional<Names> cells = split_csv(line, separator, max_spreadsheet_columns);
  if (cells && separator == ' ') std::erase(*cells, "");
  return cells;
}

bool marks_no_value(const std::string& cell) {
  const std::string word = lower_case(cell);
  return word == "na" || word == "n/a" || word == "#n/a" || word == "null" || word == "<na>";
}

}  // namespace

std::optional<std::vector<std::string>> split_csv(std::string_view line, char separator,
                                                  std::size_t max_cells) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == separator && !is_quoted) {
      if (cells.size() == max_cells) return {};
      cells.emplace_back();
    } else if (line[at] != '"') {
      cells.back() += line[at];
    } else if (is_quoted && line.substr(at + 1).starts_with('"')) {
      cells.back() += line[++at];
    } else {
      is_quoted = !is_quoted;
    }
  }
  if (is_quoted) return {};
  for (std::string& cell : cells) cell = std::string{trim(cell)};
  return cells;
}

struct NamedTable::State {
  explicit State(const std::filesystem::path& path) : file{path}, lines{file} {}

  /// Chooses the header and the separator. Where no line has a known name, the widest one is the header.
  void find_header(const std::function<bool(const std::string&)>& is_known) {
    std::pair<int64_t, int64_t> best{-1, 0};
    for (int seen = 0; const Line& early : lines.ahead()) {
      for (const char candidate : {',', ';', '\t', '|', ' '}) {
        // NumPy writes its header as a comment.
        const auto cells =
            cells_of(std::string_view{early.text}.substr(early.text.starts_with('#')), candidate);
        if (!cells) continue;
        const int64_t known = std::ranges::count_if(*cells, is_known);
        // A title that mentions some names is no header of columns between spaces.
        if (candidate == ' ' && 2 * known <= std::ssize(*cells)) continue;
        const std::pair score{
            known, known > 0 ? 0 : std::ranges::count_if(*cells, std::not_fn(&std::string::empty))};
        if (score <= best) continue;
        std::tie(best, header, separator, line) = std::tuple{score, *cells, candidate, early};
      }
      if (++seen == max_lines_above_header) break;
    }
    if (best.first < 0) file.refuse("is empty");
  }

  InputFile file;
  TextLines lines;
  char separator = ',';
  Names header;
  int64_t header_line = 0;
  Names columns;
  std::vector<std::size_t> places;  ///< of the columns in the header
  std::optional<NumberReader> numbers;
  Line line;
  Names row;
};

NamedTable::NamedTable(const std::filesystem::path& path,
                       const std::function<bool(const std::string&)>& is_known)
    : state_{std::make_unique<State>(path)} {
  State& state = *state_;
  state.find_header(is_known);
  state.header_line = state.line.number;
  state.numbers.emplace(state.lines, state.separator);
  for (std::size_t place = 0; place < state.header.size(); ++place) {
    const std::string& name = state.header[place];
    if (name.empty() || (place == 0 && name == "Unnamed: 0")) continue;
    if (parse_number(name)) refuse("the table needs a first row that names its columns");
    state.columns.push_back(name);
    state.places.push_back(place);
  }
}

NamedTable::~NamedTable() = default;

const Names& NamedTable::columns() const { return state_->columns; }

bool NamedTable::next() {
  State& state = *state_;
  while (state.lines.next(state.line)) {
    if (state.line.number <= state.header_line || is_comment(state.line.text)) continue;
    // Markdown rules its header off with dashes.
    if (state.separator == '|' && state.line.text.find_first_not_of("|-: ") == std::string::npos) continue;
    std::optional<Names> cells = cells_of(state.line.text, state.separator);
    if (!cells) refuse("a quote stays open, or the row has too many cells");
    if (*cells == state.header) continue;  // where files were joined
    state.row = std::move(*cells);
    // Only the first column may have values but no name, since that is where row numbers go.
    for (std::size_t place = 1; place < state.row.size(); ++place) {
      if (!state.row[place].empty() && (place >= state.header.size() || state.header[place].empty()))
        refuse(fmt::format("value {}, {}, is in no named column", place + 1, excerpt(state.row[place])));
    }
    state.row.resize(state.header.size());
    std::ranges::replace_if(state.row, marks_no_value, "");
    return true;
  }
  state.numbers->finish();
  return false;
}

const std::string& NamedTable::text(std::size_t column) const { return state_->row[state_->places[column]]; }

bool NamedTable::is_number(std::size_t column) const { return parse_number(text(column)).has_value(); }

double NamedTable::number(std::size_t column) {
  if (!is_number(column)) {
    refuse(fmt::format("the column {} {}, and needs a plain number such as -1234.5",
                       excerpt(columns()[column]),
                       text(column).empty() ? "is empty" : "has " + excerpt(text(column))));
  }
  return state_->numbers->read(state_->line, state_->places[column], text(column));
}

void NamedTable::refuse(std::string_view cause) const { state_->lines.refuse(state_->line, cause); }

}  // namespace stigmo::detail
