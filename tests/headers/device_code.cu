// What a program's own kernels may use under nvcc, with no flag but that for C++20.
#include <stigmo/stigmo.hpp>

__global__ void use_value_types(stigmo::Span<const stigmo::Position> places, stigmo::Span<float, 2> cells,
                                stigmo::Span<stigmo::Gradient, 3> box) {
  const stigmo::Position place = places.size() > 0 ? places[0] : stigmo::Position{1, 2.5F};
  const stigmo::Cell cell{static_cast<int>(place.x), static_cast<int>(place.y)};
  const stigmo::Extent extent = cells.extent();
  if (cell == stigmo::Cell{} || extent == box.extent() || box[{0, 0, 0}] == stigmo::Gradient{}) return;

  stigmo::Span<float> row;
  row = {cells.data() + cell.y * cells.row_stride(), stigmo::Extent{extent.width}, 0, box.slice_stride()};
  cells[{cell.x, cell.y}] =
      stigmo::max(row[stigmo::min(extent.count(), row.size()) - 1], +stigmo::no_heading);
}
