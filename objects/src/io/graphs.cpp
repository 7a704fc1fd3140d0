#include <fmt/format.h>

#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/graph_file.hpp>

#include "io/graph_builder.hpp"
#include "io/matrix_market.hpp"
#include "io/other_formats.hpp"

namespace stigmo {
namespace detail {
namespace {

/// Unlinked nodes take memory but no bytes of the file, so a damaged size could otherwise exhaust memory.
constexpr int64 max_unlinked_nodes = 1 << 20;

/// A square matrix links its rows, whose IDs count from 1. Any other links its rows to its columns.
Graph read_matrix_graph(TextLines& lines, const GraphOptions& options) {
  const SparseMatrix matrix = read_matrix_market(lines);
  if (std::holds_alternative<std::string>(options.weights))
    lines.file().refuse(
        "is a Matrix Market file, which has no named columns; set `weights` to true or false");
  if (matrix.is_pattern && requires_weights(options))
    lines.file().refuse("has no weights, since its matrix is a pattern");
  const bool is_square = matrix.rows == matrix.columns;
  const int64 node_count = is_square ? matrix.rows : matrix.rows + matrix.columns;
  if (node_count > 2 * std::ssize(matrix.entries) + max_unlinked_nodes) {
    lines.file().refuse(
        fmt::format("has {} nodes and only {} entries; the limit is {} nodes more than two for each entry",
                    node_count, matrix.entries.size(), max_unlinked_nodes));
  }
  GraphBuilder builder{lines};
  const auto node = [&](bool is_column, int64 index) {
    return is_square ? index + 1 : builder.node_on_side(is_column, index + 1);
  };
  for (int64 index = 0; index < node_count; ++index) {
    const int64 declared = index < matrix.rows ? node(false, index) : node(true, index - matrix.rows);
    builder.add_link(declared, declared, 1, 0);
  }
  for (const MatrixEntry& entry : matrix.entries) {
    if (entry.value == 0) continue;
    builder.add_link(node(false, entry.row), node(true, entry.column),
                     drops_weights(options) ? 1 : entry.value, entry.line);
  }
  return builder.finish();
}

}  // namespace

Graph read_unweighted_graph(const std::filesystem::path& path) {
  Graph graph = read_graph(path);
  if (graph.weights.empty()) return graph;
  throw InputError{
      path.string() +
      ": its links have weights, which read_edge_list cannot return; read_graph returns them, or drops "
      "them if `weights` is false"};
}

}  // namespace detail

Graph read_graph(const std::filesystem::path& path, const GraphOptions& options) {
  using namespace detail;
  InputFile file{path};
  refuse_other_binary_formats(file, Wanted::graph);
  TextLines lines{file};
  if (is_matrix_market(lines)) return read_matrix_graph(lines, options);
  refuse_other_text_formats(lines, Wanted::graph);
  return read_edge_lines(lines, options);
}

EdgeList read_edge_list(const std::filesystem::path& path) {
  Graph graph = detail::read_unweighted_graph(path);
  if (graph.names.empty()) return {std::move(graph.ids), std::move(graph.links)};
  throw InputError{
      fmt::format("{}: its nodes have names, such as {}, which read_edge_list cannot return; read_graph does",
                  path.string(), detail::excerpt(graph.names.front()))};
}

}  // namespace stigmo
