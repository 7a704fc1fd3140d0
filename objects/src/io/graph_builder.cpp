#include "io/graph_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/objects/detail/graph_file.hpp>

namespace stigmo::detail {
namespace {

/// Equal for names that differ only in case, spaces, a final period, or the encoding of accents and
/// full-width letters.
std::string loose_spelling(std::string_view name) {
  std::string key;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto byte = [&](std::size_t ahead) {
      return i + ahead < name.size() ? static_cast<uint8>(name[i + ahead]) : 0;
    };
    if (byte(0) == 0xef && (byte(1) == 0xbc || byte(1) == 0xbd) &&
        byte(2) != 0) {  // a full-width form of ASCII
      key += static_cast<char>(' ' + (byte(1) & 1) * 64 + (byte(2) & 63));
      i += 2;
    } else if (byte(0) == 0xcc && !key.empty()) {  // an accent that combines with the letter before it
      key.back() = '?';
      ++i;
    } else if (byte(0) >= 0xc3 && byte(0) <= 0xc8) {  // a Latin letter with an accent of its own
      key += '?';
      ++i;
    } else if (byte(0) != ' ' && (byte(0) != '.' || i + 1 < name.size())) {
      key += name[i];
    }
  }
  return lower_case(key);
}

void warn_of_similar_names(const InputFile& file, const Names& names) {
  std::unordered_map<std::string, const std::string*> seen;
  for (const std::string& name : names) {
    const auto [entry, is_new] = seen.try_emplace(loose_spelling(name), &name);
    if (is_new) continue;
    return log(LogLevel::warning,
               fmt::format("{}: {} and {} are two nodes; if they are one, spell them alike",
                           file.path().string(), excerpt(*entry->second), excerpt(name)));
  }
}

}  // namespace

bool name_precedes(std::string_view a, std::string_view b) {
  const auto key = [](std::string_view name) {
    return std::tuple{name.substr(0, name.find_last_not_of("0123456789") + 1), name.size(), name};
  };
  return key(a) < key(b);
}

int64 GraphBuilder::node_named(std::string name) {
  return nodes_by_name_.try_emplace(std::move(name), std::ssize(nodes_by_name_)).first->second;
}

int64 GraphBuilder::node_on_side(bool is_right, int64 id) {
  return node_named(fmt::format("{}{}", is_right ? 'R' : 'L', id));
}

void GraphBuilder::add_link(int64 from, int64 to, double weight, int64 line) {
  if (from == to) {
    weight = 1;
  } else if (weight >= 0 && weight <= 3.4e38) {
    largest_weight_ = std::max(largest_weight_, weight);
  } else {
    lines_.refuse({"", line},
                  fmt::format("the weight is {}, but a conductance is from 0 to 3.4e38; change it, or {}",
                              weight, drop_weights_hint));
  }
  links_.push_back({from, to, static_cast<float>(std::abs(weight)), static_cast<uint32>(line)});
}

std::vector<std::string> GraphBuilder::sort_names() {
  std::vector<std::string> names;
  for (const auto& entry : nodes_by_name_) names.push_back(entry.first);
  std::ranges::sort(names, name_precedes);
  std::vector<int64> places(names.size());
  for (int64 place = 0; const std::string& name : names) places[nodes_by_name_[name]] = place++;
  for (FileLink& link : links_) link.from = places[link.from], link.to = places[link.to];
  return names;
}

void GraphBuilder::drop_repeated_links() {
  for (FileLink& link : links_) {
    if (link.from > link.to) std::swap(link.from, link.to);
  }
  std::ranges::sort(links_, {},
                    [](const FileLink& link) { return std::tuple{link.from, link.to, link.line}; });
  const auto repeats = [&](const FileLink& first, const FileLink& second) {
    if (first.from != second.from || first.to != second.to) return false;
    if (first.weight == second.weight) return true;
    lines_.refuse(
        {"", second.line},
        fmt::format("this link has the weight {}, but {} on line {}. A link conducts alike both ways, so "
                    "give it one weight, or {}",
                    second.weight, first.weight, first.line, drop_weights_hint));
  };
  links_.erase(std::unique(links_.begin(), links_.end(), repeats), links_.end());
}

Graph GraphBuilder::finish() {
  if (links_.empty())
    lines_.file().refuse("holds no links; each line needs the IDs or the names of two nodes");
  if (largest_weight_ > 0 && largest_weight_ < 1e-30)
    lines_.file().refuse(
        "its weights are all below 1e-30, too small for float32; scale them up, since only their ratios "
        "matter");
  Graph graph;
  if (!nodes_by_name_.empty()) graph.names = sort_names();
  warn_of_similar_names(lines_.file(), graph.names);
  drop_repeated_links();

  std::vector<int64> ids;
  for (const FileLink& link : links_) ids.insert(ids.end(), {link.from, link.to});
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  if (ids.size() > INT32_MAX) lines_.file().refuse("has more than 2^31 - 1 nodes");
  const auto node = [&](int64 id) {
    return static_cast<int32>(std::ranges::lower_bound(ids, id) - ids.begin());
  };
  const bool has_weights = std::ranges::any_of(links_, [](const FileLink& link) { return link.weight != 1; });
  for (const FileLink& link : links_) {
    if (link.from == link.to) continue;
    graph.links.push_back({node(link.from), node(link.to)});
    if (has_weights) graph.weights.push_back(link.weight);
  }
  if (graph.names.empty()) graph.ids.assign(ids.begin(), ids.end());
  return graph;
}

}  // namespace stigmo::detail
