#pragma once

#include <stigmo/objects/files.hpp>

#include "io/text_cells.hpp"

namespace stigmo::detail {

/// Notices a table that really lists x, y and a value for each cell, as NetLogo's file-write and XYZ files
/// do.
class PointListCheck {
 public:
  /// The table's rows start on `first_line`, and `separator` parts their cells.
  PointListCheck(char separator, int64 first_line) : separator_{separator}, first_line_{first_line} {}

  /// Takes the table's numbers in order.
  void add(double number);
  /// Refuses such a table, or warns if it is too small to be sure of. A side in `expected` that fits the
  /// table settles that it is a map.
  void finish(const InputFile& file, MapSize table, MapSize expected) const;

 private:
  char separator_;
  int64 first_line_;
  std::vector<double> numbers_;
};

}  // namespace stigmo::detail
