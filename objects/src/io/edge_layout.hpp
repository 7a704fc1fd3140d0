// What an edge list's first lines say about all of them: the header, the kind of nodes, and what each column
// is.
#pragma once

#include <span>
#include <stigmo/objects/files.hpp>

#include "io/text_cells.hpp"

namespace stigmo::detail {

struct EdgeLayout {
  /// `sample` holds the first lines that are not comments.
  EdgeLayout(const TextLines& lines, std::span<const Line> sample, const GraphOptions& options);

  /// A line's cells, without a comment and without the attributes that NetworkX writes in braces.
  Cells split(std::string_view line) const;

  bool has_names = false;
  char separator = ' ';  ///< between names; each line of IDs may have its own
  int64 first_line = 0;  ///< of the links
  Names header;          ///< empty if there is none
  std::size_t from = 0;  ///< the columns of a link's two nodes
  std::size_t to = 1;
  std::optional<std::size_t> weight;  ///< the column that holds the weights, if there are any
  bool weight_is_certain = false;     ///< the header or the options say that it holds them
};

/// Whether it starts with # or %.
bool is_edge_comment(std::string_view line);

/// The columns that a header names as a link's ends, with words such as "source" and "target".
std::optional<std::pair<std::size_t, std::size_t>> find_end_columns(const Cells& cells);

}  // namespace stigmo::detail
