#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <stigmo/objects/files.hpp>
#include <utility>

#include "files/text_cells.hpp"

namespace stigmo {
namespace detail {
namespace {

using IdPair = std::pair<std::int64_t, std::int64_t>;

template <class T>
void sort_and_drop_repeats(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

/// A line's cells, without a comment and without the attributes that NetworkX writes in braces.
Cells split_link(std::string_view line) {
  if (is_comment(line) || trim(line).starts_with('%')) return {};
  const std::size_t comment = line.find('#', 1);
  line = line.substr(
      0, std::min(line.find('{'),
                  comment != line.npos && is_comment(line.substr(comment)) ? comment : line.npos));
  return split_cells(line, find_separator(line));
}

IdPair parse_link(const TextLines& lines, const Line& line, std::span<const std::string_view> cells) {
  const auto id = [&](std::size_t column) {
    const auto value = column < cells.size() ? parse_whole_number(cells[column]) : std::nullopt;
    if (!value || *value < 0)
      lines.refuse(line, excerpt(line.text) + " is not a link: two IDs, whole numbers from 0 to 2^53");
    if (*value > 0 && cells[column].ends_with(".000")) {
      lines.refuse(line, "it is unclear whether " + excerpt(cells[column]) +
                             " has decimals or thousands; write IDs in digits alone");
    }
    return *value;
  };
  const IdPair ends{id(0), id(1)};
  for (const std::string_view more : cells.subspan(2)) {
    if (parse_number(more).value_or(1) == 1) continue;
    lines.refuse(
        line,
        fmt::format(
            "it is unclear what {} means: links have no weights here, so keep only the two columns of IDs",
            excerpt(more)));
  }
  return std::minmax(ends.first, ends.second);
}

std::vector<IdPair> read_id_pairs(TextLines& lines) {
  std::vector<IdPair> pairs;
  bool has_index = false;
  bool has_weights = false;
  for (Line line; lines.next(line);) {
    const Cells cells = split_link(line.text);
    if (cells.empty()) continue;
    if (pairs.empty() && count_numbers(cells) == 0) {
      has_index = cells.front().empty();
      continue;
    }
    pairs.push_back(parse_link(lines, line, std::span{cells}.subspan(has_index)));
    if (line.text.find("'weight'") != std::string::npos && !std::exchange(has_weights, true)) {
      lines.warn(line, "the links' weights are ignored");
    }
  }
  return pairs;
}

}  // namespace
}  // namespace detail

EdgeList read_edge_list(const std::filesystem::path& path) {
  detail::InputFile file{path};
  detail::TextLines lines{file};
  auto pairs = detail::read_id_pairs(lines);
  if (pairs.empty()) file.refuse("holds no links; each line needs the numeric IDs of two nodes");
  detail::sort_and_drop_repeats(pairs);

  EdgeList graph;
  for (const auto& [from, to] : pairs) graph.ids.insert(graph.ids.end(), {from, to});
  detail::sort_and_drop_repeats(graph.ids);
  if (graph.ids.size() > std::numeric_limits<std::int32_t>::max())
    file.refuse("has more than 2^31 - 1 nodes");
  const auto node = [&](std::int64_t id) {
    return static_cast<std::int32_t>(std::lower_bound(graph.ids.begin(), graph.ids.end(), id) -
                                     graph.ids.begin());
  };
  for (const auto& [from, to] : pairs) {
    if (from != to) graph.links.push_back({node(from), node(to)});
  }
  return graph;
}

}  // namespace stigmo
