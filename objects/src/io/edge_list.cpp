// Edge lists: a line for each link, with its two nodes and perhaps a weight.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "io/edge_layout.hpp"
#include "io/graph_builder.hpp"

namespace stigmo::detail {
namespace {

constexpr std::string_view named_nodes_hint = "if the nodes are names, set `named_nodes` to true";

/// The word by which KONECT's first comment tells the kind of graph: "sym", "asym" or "bip". Otherwise empty.
std::string konect_kind(const TextLines& lines) {
  for (const Line& line : lines.ahead()) {
    const std::string_view text = trim(line.text);
    if (!text.starts_with('%')) continue;
    const std::string_view words = trim(text.substr(1));
    std::string word = lower_case(words.substr(0, words.find_first_of(" \t,;")));
    if (word == "sym" || word == "asym" || word == "bip") return word;
  }
  return "";
}

/// The text of one of the attributes that NetworkX writes after a link, as in {'weight': 2.5}.
std::optional<std::string_view> find_attribute(std::string_view line, const std::string& name) {
  const std::size_t at = line.find('\'' + name + "':", line.find('{'));
  if (at == line.npos) return {};
  line.remove_prefix(at + name.size() + 3);
  line = line.substr(0, line.find_first_of(",})"));
  return trim(line.substr(line.find('(') + 1));  // NumPy's numbers come as np.float64(2.5)
}

class EdgeListReader {
 public:
  EdgeListReader(TextLines& lines, const GraphOptions& options)
      : lines_{lines},
        options_{options},
        konect_kind_{konect_kind(lines)},
        sample_{read_sample()},
        layout_{lines, sample_, options},
        numbers_{lines, sample_.empty()     ? ' '
                        : layout_.has_names ? layout_.separator
                                            : find_separator(sample_.back().text)} {}

  Graph read() {
    for (const Line& line : early_comments_) check_comment(line);
    for (const Line& line : sample_) {
      if (line.number >= layout_.first_line) add_link(line);
    }
    for (Line line; lines_.next(line);) is_edge_comment(line.text) ? check_comment(line) : add_link(line);
    check_weights();
    Graph graph = builder_.finish();
    check_first_link(graph);
    return graph;
  }

 private:
  std::vector<Line> read_sample() {
    std::vector<Line> sample;
    std::size_t bytes = 0;
    for (Line line; (sample.size() < 4 || (sample.size() < 1000 && bytes < 1 << 20)) && lines_.next(line);) {
      bytes += line.text.size();
      if (!is_edge_comment(line.text)) {
        sample.push_back(line);
      } else if (early_comments_.size() < 1000) {
        early_comments_.push_back(line);
      }
    }
    return sample;
  }

  /// Refuses a comment that could be a link whose first name starts with # or %, such as #ants.
  void check_comment(const Line& line) const {
    const std::string_view text = trim(line.text);
    if (!layout_.has_names || text.find_first_of(" \t#%", 1) == 1 || sample_.empty()) return;
    const Cells cells = split_cells(text.substr(1), layout_.separator);
    if (line.number < layout_.first_line && find_end_columns(cells)) return;
    if (cells.size() < 2 || cells.size() != split_cells(sample_.back().text, layout_.separator).size())
      return;
    lines_.refuse(
        line, fmt::format("it is unclear whether {} is a comment or a link; put a space after a comment's "
                          "{}, or put the name in quotes",
                          excerpt(text), text.front()));
  }

  void add_link(const Line& line) {
    const Cells cells = layout_.split(line.text);
    if (cells.empty()) return;
    if (layout_.has_names) check_named_link(line, cells);
    const int64 from = node(line, cells, layout_.from);
    const int64 to = node(line, cells, layout_.to);
    if (link_count_++ == 0) {
      first_link_ = line;
      first_ends_ = {from, to};
    } else if (from == first_ends_.first || from == first_ends_.second || to == first_ends_.first ||
               to == first_ends_.second) {
      first_ends_recur_ = true;
    }
    builder_.add_link(from, to, drops_weights(options_) ? 1 : weight(line, cells), line.number);
  }

  /// Nearly any text is a name, so a line of names must have just the shape of a link.
  void check_named_link(const Line& line, const Cells& cells) const {
    const auto refuse = [&](std::string_view cause) {
      lines_.refuse(line, fmt::format("{} is not a link: {}", excerpt(line.text), cause));
    };
    if (cells.size() <= std::max(layout_.from, layout_.to)) refuse("two nodes");
    if (line.text.find('{') == std::string::npos && std::ranges::count(line.text, '"') % 2 != 0)
      refuse("a quote is not closed");
    if (cells.size() <= std::max<std::size_t>(2, layout_.header.size()) && find_end_columns(cells))
      refuse("it is a header");
    const std::size_t width = layout_.header.empty() ? 2 : layout_.header.size();
    if (std::any_of(cells.begin() + static_cast<int64>(std::min(width, cells.size())), cells.end(),
                    [](std::string_view cell) { return !parse_number(cell); })) {
      refuse(
          "it has more than two names. Put a name with separators in quotes, or add a header that names "
          "every column, two of them source and target");
    }
  }

  int64 node(const Line& line, const Cells& cells, std::size_t column) {
    const bool is_bipartite = konect_kind_ == "bip";
    if (layout_.has_names && !is_bipartite) return builder_.node_named(name(line, cells[column]));
    const auto id = column < cells.size() ? parse_whole_number(cells[column]) : std::nullopt;
    if (!id || *id < 0) {
      lines_.refuse(line, fmt::format("{} is not a link: two IDs, whole numbers from 0 to 2^53; {}",
                                      excerpt(line.text), named_nodes_hint));
    }
    if (*id > 0 && cells[column].ends_with(".000")) {
      lines_.refuse(line, "it is unclear whether " + excerpt(cells[column]) +
                              " has decimals or thousands; write IDs in digits alone");
    }
    return is_bipartite ? builder_.node_on_side(column == layout_.to, *id) : *id;
  }

  std::string name(const Line& line, std::string_view cell) const {
    if (cell.empty()) lines_.refuse(line, "a node's name is empty");
    if (!options_.named_nodes && count_numbers({cell}) == 1 && std::isnan(parse_number(cell).value_or(NAN))) {
      lines_.refuse(line, fmt::format("it is unclear whether {} is a name or a missing one; {}",
                                      excerpt(cell), named_nodes_hint));
    }
    std::string text;
    for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1) text += cell[i];
    return text;
  }

  double weight(const Line& line, const Cells& cells) {
    if (!layout_.weight_is_certain) check_other_columns(line, cells);
    if (!layout_.weight) return attribute_weight(line);
    const std::size_t column = *layout_.weight;
    const std::string_view cell = column < cells.size() ? cells[column] : "";
    // Such as 30% or $2, whereas a text such as A1 may be a label.
    const bool is_quantity =
        cell.find_first_of("0123456789") != cell.npos && std::isalpha(static_cast<uint8>(cell.front())) == 0;
    if (parse_number(cell) || requires_weights(options_) || (layout_.weight_is_certain && is_quantity)) {
      const double value = numbers_.read(line, column, cell);
      if (value != 1 && weighted_line_ == 0) weighted_line_ = line.number;
      // Seconds or milliseconds since 1970, for the years from 1980 to 2040.
      weights_look_like_times_ &=
          value == std::floor(value) && ((value > 3e8 && value < 2.2e9) || (value > 3e11 && value < 2.2e12));
      return value;
    }
    if (unweighted_.number == 0) unweighted_ = line;
    if (is_quantity || layout_.weight_is_certain)
      warn_once(line, excerpt(cell) + " is not a number, so it is no weight");
    return attribute_weight(line);
  }

  /// Attributes give weights only on request, so that models which have always ignored them keep their
  /// results.
  double attribute_weight(const Line& line) {
    if (line.text.find('{') == std::string::npos) return 1;
    const std::string* name = std::get_if<std::string>(&options_.weights);
    const auto text = find_attribute(line.text, name != nullptr ? *name : "weight");
    if (!text) return 1;
    has_weight_attribute_ = true;
    if (requires_weights(options_)) return numbers_.read(line, 2, *text);
    warn_once(
        line,
        "the weights in braces are ignored; set `weights` to true to use them, or to false to drop them");
    return 1;
  }

  /// A number in a column that nothing explains may be a length, a time or a further neighbor.
  void check_other_columns(const Line& line, const Cells& cells) const {
    if (!konect_kind_.empty()) return;  // its fourth column is a time
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const bool has_name = column < layout_.header.size() && !layout_.header[column].empty();
      if (column == layout_.from || column == layout_.to || column == layout_.weight ||
          (column == 0 && !has_name) || parse_number(cells[column]).value_or(1) == 1)
        continue;
      lines_.refuse(line,
                    fmt::format("it is unclear what {} means in column {}; set `weights` to {} if that holds "
                                "conductances, or to false to skip all columns but the two nodes",
                                excerpt(cells[column]),
                                has_name ? excerpt(layout_.header[column]) : std::to_string(column + 1),
                                has_name ? "its name" : "true for the first column of numbers"));
    }
  }

  /// An adjacency matrix of three nodes has the shape of three links with weights.
  bool has_zero_diagonal() const {
    if (sample_.size() != 3) return false;
    return std::ranges::all_of(sample_, [&](const Line& line) {
      const Cells cells = layout_.split(line.text);
      return cells.size() == 3 && parse_number(cells[&line - sample_.data()]) == 0;
    });
  }

  void check_weights() const {
    if (requires_weights(options_) && !layout_.weight && !has_weight_attribute_ && link_count_ > 0)
      lines_.file().refuse("no link has the attribute that `weights` asks for");
    if (weighted_line_ == 0) return;
    numbers_.finish();
    if (unweighted_.number != 0) {
      lines_.refuse(unweighted_,
                    fmt::format("{} has no weight, but the link on line {} has; give every link one, or {}",
                                excerpt(unweighted_.text), weighted_line_, drop_weights_hint));
    }
    if (layout_.weight_is_certain) return;
    if (has_zero_diagonal()) {
      lines_.file().refuse(
          "it is unclear whether this is an adjacency matrix or three links; give a line for each link, "
          "under the header source,target,weight");
    }
    if (weights_look_like_times_) {
      lines_.file().refuse(
          "it is unclear whether its third column holds times or weights; set `weights` to false or true");
    }
  }

  /// Some first lines have the shape of a link, and may be a header all the same.
  void check_first_link(const Graph& graph) const {
    if (!layout_.header.empty() || !konect_kind_.empty()) return;
    const Cells cells = layout_.split(first_link_.text);
    if (layout_.has_names && !first_ends_recur_ && count_numbers(cells) == 0) {
      lines_.refuse(first_link_,
                    fmt::format("it is unclear whether {} is a header or a link; make the first line a "
                                "header that names the columns source and target",
                                excerpt(first_link_.text)));
    }
    if (layout_.has_names) return;
    if (trim(first_link_.text) == "0,1,2" && link_count_ > 1)
      lines_.warn(first_link_, "taking 0,1,2 for a link with a weight; delete it if it numbers the columns");
    if (link_count_ > 3 && first_ends_.second == link_count_ - 1 &&
        std::abs(first_ends_.first - graph.node_count()) <= 2)
      lines_.warn(first_link_, "taking this for a link; delete it if it counts the nodes and the links");
  }

  void warn_once(const Line& line, std::string_view message) {
    if (!std::exchange(has_warned_, true)) lines_.warn(line, message);
  }

  TextLines& lines_;
  const GraphOptions& options_;
  std::string konect_kind_;
  std::vector<Line> early_comments_;
  std::vector<Line> sample_;
  EdgeLayout layout_;
  NumberReader numbers_;
  GraphBuilder builder_{lines_};

  int64 link_count_ = 0;
  Line first_link_;
  std::pair<int64, int64> first_ends_;
  bool first_ends_recur_ = false;
  int64 weighted_line_ = 0;  ///< the first with a weight other than 1
  Line unweighted_;          ///< the first with no weight
  bool weights_look_like_times_ = true;
  bool has_weight_attribute_ = false;
  bool has_warned_ = false;
};

}  // namespace

Graph read_edge_lines(TextLines& lines, const GraphOptions& options) {
  return EdgeListReader{lines, options}.read();
}

}  // namespace stigmo::detail
