// Builds a Graph from the links that a reader finds.
#pragma once

#include <stigmo/objects/files.hpp>
#include <unordered_map>

#include "io/text_cells.hpp"

namespace stigmo::detail {

/// The end of every message about weights that cannot be used.
inline constexpr std::string_view drop_weights_hint = "set `weights` to false to drop the weights";

inline bool drops_weights(const GraphOptions& options) {
  const bool* flag = std::get_if<bool>(&options.weights);
  return flag != nullptr && !*flag;
}

inline bool requires_weights(const GraphOptions& options) {
  return !std::holds_alternative<std::monostate>(options.weights) && !drops_weights(options);
}

/// Gathers links between nodes that all have IDs or all have names.
class GraphBuilder {
 public:
  explicit GraphBuilder(const TextLines& lines) : lines_{lines} {}

  /// The number by which `add_link` knows this name. Names are numbered from 0 as they first come.
  int64 node_named(std::string name);
  /// The same for a node of a bipartite graph, whose two sides count their IDs apart. It is named as in L1 or
  /// R1.
  int64 node_on_side(bool is_right, int64 id);
  /// A link from a node to itself only declares the node.
  void add_link(int64 from, int64 to, double weight, int64 line);
  Graph finish();

 private:
  struct FileLink {
    int64 from;
    int64 to;
    float weight;
    uint32 line;  ///< only for messages
  };

  /// Returns the sorted names, and renumbers the links' nodes to match.
  std::vector<std::string> sort_names();
  void drop_repeated_links();

  const TextLines& lines_;
  std::unordered_map<std::string, int64> nodes_by_name_;
  std::vector<FileLink> links_;
  double largest_weight_ = 0;
};

Graph read_edge_lines(TextLines& lines, const GraphOptions& options);

}  // namespace stigmo::detail
