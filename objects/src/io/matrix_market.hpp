// NIST's Matrix Market format, which holds maps and graphs alike.
#pragma once

#include <stigmo/kernels/portable.hpp>

#include "io/text_cells.hpp"

namespace stigmo::detail {

struct MatrixEntry {
  int32 row;  ///< from 0
  int32 column;
  double value;
  int64 line;
};

/// The entries that are not listed are 0. The mirror images that a symmetric file leaves out are listed.
struct SparseMatrix {
  int64 rows = 0;
  int64 columns = 0;
  bool is_pattern = false;  ///< the file gives no values, and every entry is 1
  std::vector<MatrixEntry> entries;
};

bool is_matrix_market(const TextLines& lines);
SparseMatrix read_matrix_market(TextLines& lines);

}  // namespace stigmo::detail
