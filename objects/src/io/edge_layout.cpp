#include "io/edge_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/graph_builder.hpp"

namespace stigmo::detail {
namespace {

constexpr char edge_separators[] = {';', '\t', ',', ' '};
constexpr std::size_t max_title_lines = 20;

Cells split_id_line(std::string_view line) {
  const std::size_t comment = line.find('#', 1);
  line = line.substr(
      0, std::min(line.find('{'),
                  comment != line.npos && is_comment(line.substr(comment)) ? comment : line.npos));
  return split_cells(line, find_separator(line));
}

/// A name may hold # and {, so a comment or attributes must stand apart from it.
Cells split_name_line(std::string_view line, char separator) {
  const std::size_t comment = line.find(separator == ' ' ? " #" : " # ");
  if (comment != line.npos && line.find('"', comment) == line.npos) line = line.substr(0, comment);
  if (trim(line).ends_with('}'))
    line = line.substr(
        0, std::min(line.find(std::string{separator} + "{'"), line.find(std::string{separator} + "{}")));
  return split_cells(line, separator);
}

bool starts_with_numbers(const Line& line) {
  const Cells cells = split_id_line(line.text);
  return cells.size() >= 2 && parse_number(cells[0]) && parse_number(cells[1]);
}

bool is_word(std::string_view cell) { return !cell.empty() && count_numbers({cell}) == 0; }

/// A column's name in lower case, and without the separators between its words.
std::string column_key(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.'; });
  return key;
}

class EdgeLayoutFinder {
 public:
  EdgeLayoutFinder(const TextLines& lines, std::span<const Line> sample, const GraphOptions& options,
                   EdgeLayout& layout)
      : lines_{lines}, rest_{sample}, options_{options}, layout_{layout} {}

  void find() {
    if (!find_known_header()) find_name_separator();
    layout_.has_names = options_.named_nodes || looks_named();
    layout_.has_names ? find_header_above_names() : find_header_above_ids();
    layout_.first_line = rest_.empty() ? INT64_MAX : rest_.front().number;
    if (!rest_.empty() && !drops_weights(options_)) find_weight_column();
  }

 private:
  Cells names_in(const Line& line) const { return split_name_line(line.text, layout_.separator); }

  /// pandas and R leave out the header cell above an index column where spaces separate the cells.
  static bool lacks_corner(const Line& line, const Cells& header, const Cells& row) {
    return header.size() + 1 == row.size() && !header.front().empty() &&
           line.text.find_first_of(" \t\"") == 0 && (row.front() == "0" || row.front() == "1");
  }

  /// Looks for a header that names the source and target columns. Lines above it are titles, unless they
  /// could be links.
  bool find_known_header() {
    for (std::size_t index = 0; index < std::min(rest_.size(), max_title_lines); ++index) {
      for (const char separator : edge_separators) {
        Cells cells = split_name_line(rest_[index].text, separator);
        if (!find_end_columns(cells) || cells.front() == ",") continue;
        const Cells row =
            index + 1 < rest_.size() ? split_name_line(rest_[index + 1].text, separator) : cells;
        if (lacks_corner(rest_[index], cells, row)) cells.insert(cells.begin(), "");
        const auto [from, to] = *find_end_columns(cells);
        // A title such as "Roads from A to B" has words between those two, or does not fit the rows below it.
        const std::size_t last = std::max(from, to);
        const bool fits = separator == ' ' ? last == std::min(from, to) + 1 && row.size() == cells.size()
                                           : row.size() > last;
        if (last > 1 && !fits) continue;
        if (std::ranges::any_of(rest_.first(index), starts_with_numbers)) return false;
        layout_.separator = separator;
        layout_.from = from;
        layout_.to = to;
        layout_.header.assign(cells.begin(), cells.end());
        titles_ = rest_.first(index);
        rest_ = rest_.subspan(index + 1);
        return true;
      }
    }
    return false;
  }

  /// Takes the separator that gives the most lines two names.
  void find_name_separator() {
    int64 best = 0;
    for (const char separator : edge_separators) {
      const int64 score = std::ranges::count_if(rest_, [&](const Line& line) {
        const Cells cells = split_name_line(line.text, separator);
        if (cells.size() < 2 || cells[0].ends_with(',')) return false;
        return options_.named_nodes || is_word(cells[1]);
      });
      // Names often have spaces in them, so spaces must do far better than another separator.
      if (score > (separator == ' ' ? 2 * best : best)) best = score, layout_.separator = separator;
    }
    if (!rest_.empty() && names_in(rest_.front()).size() > 2 && names_in(rest_.front()).front().empty())
      layout_.from = 1, layout_.to = 2;
  }

  /// Whether the nodes are names. A few words among IDs are titles or mistakes, so most lines must have
  /// names. There must also be more than a few such lines, unless a name recurs.
  bool looks_named() const {
    int64 wordy = 0;
    int64 named = 0;
    int64 numbered = 0;
    std::set<std::string_view> seen;
    bool recurs = false;
    for (const Line& line : rest_) {
      const Cells cells = names_in(line);
      const bool has_ends = cells.size() > std::max(layout_.from, layout_.to);
      const bool has_id = (has_ends && (!is_word(cells[layout_.from]) || !is_word(cells[layout_.to]))) ||
                          (layout_.from + layout_.to == 1 && starts_with_numbers(line));
      numbered += has_id;
      if (has_id || !has_ends) continue;
      ++wordy;
      if (cells.size() > std::max<std::size_t>(2, layout_.header.size()) && is_word(cells.back())) continue;
      ++named;
      recurs |= seen.contains(cells[layout_.from]) || seen.contains(cells[layout_.to]);
      seen.insert({cells[layout_.from], cells[layout_.to]});
    }
    if (numbered == 0) return wordy > 0;
    return named > numbered && (recurs || named > (layout_.header.empty() ? 3 : 1));
  }

  /// Lines without numbers are titles, the header and its units.
  void find_header_above_ids() {
    const auto first = std::ranges::find_if(
        rest_, [](const Line& line) { return count_numbers(split_id_line(line.text)) > 0; });
    const std::span<const Line> headings{rest_.begin(), first};
    rest_ = {first, rest_.end()};
    if (rest_.empty()) return;
    const Cells row = split_id_line(first->text);
    const auto fits_rows = [&](const Line& line) { return split_id_line(line.text).size() == row.size(); };
    if (std::ranges::count_if(headings, fits_rows) > (layout_.header.empty() ? 1 : 0)) {
      lines_.warn(
          headings.back(),
          "skipping the lines of text down to this one; if they are links, set `named_nodes` to true");
    }
    if (!layout_.header.empty()) return;
    bool has_index = false;
    for (const Line& line : headings) {
      Cells cells = split_id_line(line.text);
      if (cells.empty()) continue;
      if (lacks_corner(line, cells, row) && row.size() > 2 && line.text.starts_with('"'))
        cells.insert(cells.begin(), "");
      has_index = cells.front().empty();
      // The first line that fits names the columns, and later ones give their units. A title has no empty
      // corner.
      if (has_index && !layout_.header.empty() && !layout_.header.front().empty()) layout_.header.clear();
      if (layout_.header.empty() && cells.size() == row.size())
        layout_.header.assign(cells.begin(), cells.end());
    }
    layout_.from = has_index;
    layout_.to = layout_.from + 1;
  }

  /// Whether the first two cells are numbered like "protein1" and "protein2", with a stem that no node has.
  bool has_numbered_ends(const Cells& cells) const {
    const std::string_view stem = cells[0].substr(0, cells[0].size() - 1);
    if (stem.empty() || cells[0].back() != '1' || cells[1] != std::string{stem} + '2') return false;
    return std::ranges::none_of(rest_.subspan(1),
                                [&](const Line& line) { return line.text.find(stem) != line.text.npos; });
  }

  void find_header_above_names() {
    if (!layout_.header.empty()) {
      for (const Line& title : titles_) {
        if (names_in(title).size() == layout_.header.size())
          lines_.refuse(title, "it is unclear whether this is a title or a link; start a title with \"# \"");
      }
      return;
    }
    if (rest_.size() < 2) return;
    const Cells first = names_in(rest_[0]);
    const Cells second = names_in(rest_[1]);
    if (first.size() < 2 || count_numbers(first) > 0) return;
    const bool heads_numbers = first.size() > 2 && first.size() == second.size() &&
                               count_numbers({second.begin() + 2, second.end()}) > 0;
    if (!first.front().empty() && !heads_numbers && !has_numbered_ends(first)) return;
    layout_.header.assign(first.begin(), first.end());
    rest_ = rest_.subspan(1);
  }

  bool is_end(std::size_t column) const { return column == layout_.from || column == layout_.to; }

  void find_weight_column() {
    const Names& header = layout_.header;
    const std::string* name = std::get_if<std::string>(&options_.weights);
    const bool is_required = requires_weights(options_);
    const Cells row = layout_.split(rest_.front().text);
    std::vector<std::size_t> named;
    std::vector<std::size_t> numeric;
    for (std::size_t column = 0; column < std::max(header.size(), row.size()); ++column) {
      const std::string key = column < header.size() ? column_key(header[column]) : "";
      if (is_end(column) || (column == 0 && key.empty())) continue;
      if (name != nullptr ? key == column_key(*name)
                          : key.starts_with("weight") || key.ends_with("weight") || key == "conductance")
        named.push_back(column);
      if (column < row.size() && parse_number(row[column])) numeric.push_back(column);
    }
    layout_.weight_is_certain = named.size() == 1 || is_required;
    if (named.size() == 1) {
      layout_.weight = named.front();
    } else if (!is_required) {
      if (header.empty()) layout_.weight = layout_.to + 1;
    } else if (name == nullptr && (numeric.size() == 1 || (header.empty() && !numeric.empty()))) {
      layout_.weight = numeric.front();
    } else if (!trim(rest_.front().text).ends_with('}')) {
      if (name != nullptr)
        lines_.file().refuse(fmt::format("{} names {} of its columns{}", excerpt(*name),
                                         named.empty() ? "none" : "several",
                                         named.empty() ? suggest(*name, header) : ""));
      lines_.refuse(rest_.front(), numeric.empty()
                                       ? "this link has no weight"
                                       : "several columns hold numbers; set `weights` to the name of one");
    }
  }

  const TextLines& lines_;
  std::span<const Line> titles_;
  std::span<const Line> rest_;
  const GraphOptions& options_;
  EdgeLayout& layout_;
};

}  // namespace

EdgeLayout::EdgeLayout(const TextLines& lines, std::span<const Line> sample, const GraphOptions& options) {
  EdgeLayoutFinder{lines, sample, options, *this}.find();
}

Cells EdgeLayout::split(std::string_view line) const {
  return has_names ? split_name_line(line, separator) : split_id_line(line);
}

bool is_edge_comment(std::string_view line) { return is_comment(line) || trim(line).starts_with('%'); }

std::optional<std::pair<std::size_t, std::size_t>> find_end_columns(const Cells& cells) {
  constexpr std::pair<std::string_view, std::string_view> pairs[] = {{"source", "target"},
                                                                     {"from", "to"},
                                                                     {"src", "dst"},
                                                                     {"source", "destination"},
                                                                     {"origin", "destination"}};
  if (cells.size() < 2 || count_numbers(cells) > 0) return {};
  Names keys;
  for (const std::string_view cell : cells) keys.push_back(column_key(cell));
  for (const char* ending : {"", "id", "node", "nodeid", "name"}) {
    for (const auto& [first, second] : pairs) {
      const auto from = std::ranges::find(keys, std::string{first} + ending);
      const auto to = std::ranges::find(keys, std::string{second} + ending);
      if (from != keys.end() && to != keys.end()) return std::pair{from - keys.begin(), to - keys.begin()};
    }
  }
  return {};
}

}  // namespace stigmo::detail
