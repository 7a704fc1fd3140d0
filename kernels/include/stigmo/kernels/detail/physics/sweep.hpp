// What the kernels of a physical field share. Each writes the field's other plane, a stretch of a row at a
// time, since all cells of a row but the two at either end have their neighbors at the same offsets. On a GPU
// a warp takes a stretch, and on a CPU a loop without branches that its compiler vectorizes.
#pragma once

#include <stigmo/kernels/detail/diffusion/volume_pass.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

template <bool is_so>
struct Truth {
  static constexpr bool value = is_so;
};

/// Calls `body` with the condition as a constant.
template <class Body>
void with_constant(bool condition, const Body& body) {
  condition ? body(Truth<true>{}) : body(Truth<false>{});
}

/// What lies on one side of a cell, whatever the walls.
struct Side {
  /// How far the next two cells are in memory. A cell that would lie beyond a face is the last one before it.
  int64 near;
  int64 far;
  float is_fixed;  ///< 1 if the cell lies beside a fixed face, and else 0
  float face_value;
};

struct Sweep {
  static constexpr int32 stretch = 512;

  /// The width of a launch, whose height is the number of rows.
  static constexpr int64 indexes_in_row(int32 width, bool is_on_gpu) {
    return int64{(width - 1) / stretch + 1} * (is_on_gpu ? 32 : 1);
  }

  CellSpace space;
  Faces faces;
  const float* source;
  float* target;
  int32 first_row;
  const uint32* halted;  ///< the sweep does nothing while this word is not 0

  /// The side before the cell (`end` 0) or after it (1).
  Side side_of(Cell3 cell, int32 axis, int32 end) const {
    const int64 offset = space.offset(cell);
    const Face face = faces.of[axis][end];
    const bool is_at_face = !space.shift(cell, axis, 2 * end - 1);
    const int64 near = space.offset(cell) - offset;
    space.shift(cell, axis, 2 * end - 1);
    return {near, space.offset(cell) - offset, is_at_face && face.is_fixed() ? 1.0F : 0.0F, face.value()};
  }

  /// Sets the target of each cell of an index to `value_of(offset, sides_of(cell), is_open)`, or to 0 for a
  /// wall. `is_open(offset)` tells of any cell. The sides may look two cells far.
  template <class SidesOf, class ValueOf>
  void write(Index2 at, const SidesOf& sides_of, const ValueOf& value_of) const {
    if (*halted != 0) return;
    const int32 row = first_row + static_cast<int32>(at.y);
    const Cell3 start = space.layers.cell_at({0, row});
    const int64 row_offset = space.lattice.offset({0, row});
    const auto sides_at = [&](int32 x) { return sides_of(Cell3{x, start.y, start.z}); };
    with_constant(space.lattice.passages != nullptr, [&](auto has_walls) {
      const auto is_open = [&](int64 offset) {
        return !has_walls.value || space.lattice.passages[offset] != wall_passages;
      };
      const auto write_cell = [&](int64 offset, const auto& sides) {
        const float value = value_of(offset, sides, is_open);
        target[offset] = is_open(offset) ? value : 0;
      };
      const int32 width = space.lattice.width;
#if STIGMO_ON_GPU
      const auto index = static_cast<int32>(at.x);
      if (const int32 x = index < 2 ? index : max(width - 4, 0) + index; index < 4 && x < width)
        write_cell(row_offset + x, sides_at(x));
      const auto sides = sides_at(min(2, width - 1));
      const int32 first = index / 32 * stretch;
      STIGMO_ROLLED
      for (int32 x = first + index % 32; x < min(first + stretch, width - 2); x += 32) {
        int64 offset = row_offset + x;
        asm volatile("" : "+l"(offset));  // or else each array and side would keep an address in registers
        if (x >= 2) write_cell(offset, sides);
      }
#else
      const auto first = static_cast<int32>(at.x * stretch);
      const int32 end = min(first + stretch, width);
      for (int32 x = first; x < end;) {
        const int32 next = x >= 2 && x < width - 2 ? min(end, width - 2) : x + 1;
        const auto sides = sides_at(x);
        STIGMO_INDEPENDENT
        for (int64 offset = row_offset + x; offset < row_offset + next; ++offset) write_cell(offset, sides);
        x = next;
      }
#endif
    });
  }
};

}  // namespace stigmo::detail
