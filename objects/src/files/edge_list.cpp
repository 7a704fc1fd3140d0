#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <stigmo/objects/files.hpp>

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
  line = line.substr(0, line.find_first_of("#%{"));
  return split_cells(line, find_separator(line));
}

std::vector<IdPair> read_id_pairs(TextLines& lines) {
  std::vector<IdPair> pairs;
  std::size_t columns = 0;
  for (Line line; lines.next(line);) {
    Cells cells = split_link(line.text);
    if (cells.empty() || (pairs.empty() && count_numbers(cells) == 0)) continue;
    if (columns == 0) columns = cells.size();
    const auto from = parse_whole_number(cells[0]);
    const auto to = cells.size() > 1 ? parse_whole_number(cells[1]) : std::nullopt;
    if (!from || !to || *from < 0 || *to < 0 || cells.size() > 3) {
      lines.refuse(
          line, excerpt(line.text) + " is not a link: two IDs, whole numbers from 0, and at most a weight");
    }
    if (cells.size() != columns) {
      lines.refuse(line, fmt::format("this link has {} values, but the first has {}", cells.size(), columns));
    }
    if (columns == 3 && parse_number(cells[2]) != 1) {
      lines.refuse(line,
                   fmt::format("it is unclear what the third value, {}, means: links have no weights here, "
                               "so keep only the two columns of IDs",
                               excerpt(cells[2])));
    }
    pairs.emplace_back(std::min(*from, *to), std::max(*from, *to));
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
