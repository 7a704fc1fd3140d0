// How a warp moves the rows of a tile between the device's memory and its registers. For GPUs only.
#pragma once

#include <stigmo/kernels/detail/diffusion/row.hpp>

namespace stigmo::detail {

/// The address of a cell in a plane that holds all its rows. Going down a column costs one 32-bit
/// multiplication: it uses half of a row's bytes, which fits 32 bits even for the widest row.
template <class T>
T* address_in(T* plane, const Lattice& lattice, Cell cell) {
  T* top = plane + cell.x;
  asm("" : "+l"(top));  // or the compiler would add the column anew in every row
  __builtin_assume(__isGlobal(top));
  const auto half_row = static_cast<uint32>(lattice.pitch * sizeof(T) / 2);
  return (T*)((const char*)top + uint64{2U * cell.y} * half_row);
}

/// Where a pass takes its cells from. Fetches run rows ahead of their use, so they only load, and leave
/// arithmetic to `row`.
struct PlainField {
  struct Quad {
    float cells[lane_cells];
  };

  const DiffusionPass& pass;

  /// Four cells from a multiple of four on. The last ones may be padding.
  void fetch(Cell first, Quad& quad) const {
    const float4 cells = __ldg(reinterpret_cast<const float4*>(address_in(pass.source, pass.lattice, first)));
    quad = {cells.x, cells.y, cells.z, cells.w};
  }

  /// Loads any one cell as the quad's i-th. The cells of a quad must be fetched in order.
  void fetch(Cell cell, Quad& quad, int32 i) const {
    quad.cells[i] = __ldg(address_in(pass.source, pass.lattice, cell));
  }

  LaneRow row(const Quad& quad) const {
    return {0, quad.cells[0], quad.cells[1], quad.cells[2], quad.cells[3], 0};
  }
};

/// A field with the pass's tallies added.
struct TalliedField : PlainField {
  struct Quad : PlainField::Quad {
    LaneBytes tallies;
  };

  float unit = __ldg(pass.tally_unit);

  const uint8* word_of(Cell cell) const {
    return reinterpret_cast<const uint8*>(pass.tallies + tally_word(pass.lattice.pitch, cell.x, cell.y));
  }

  void fetch(Cell first, Quad& quad) const {
    PlainField::fetch(first, quad);
    quad.tallies.fetch(word_of(first));
  }

  void fetch(Cell cell, Quad& quad, int32 i) const {
    PlainField::fetch(cell, quad, i);
    quad.tallies.append(word_of(cell) + (cell.x & 3));
  }

  LaneRow row(const Quad& quad) const {
    LaneRow row{};
#pragma unroll
    for (int32 i = 0; i < lane_cells; ++i)
      row.cells[i + 1] = with_tally(quad.cells[i], quad.tallies[i], unit);
    return row;
  }
};

/// What blocks passages in a tile. With walls, the lattice's passages cover the closed edges too.
enum class Obstacles { none, edges, walls };

/// Rows as they are loaded. Walls are not yet sealed.
template <class Field, int32 rows>
struct RowBatch {
  typename Field::Quad cells[rows];
  LaneBytes passages[rows];
};

/// Loads a lane's cells row after row, across the edges that wrap. For cells beyond a closed edge it loads
/// other cells, which never affect the result, since the passages to them are blocked.
template <class Field, Obstacles obstacles>
class RowReader {
 public:
  /// The reader touches only the `rows` rows that begin at `first`. Past them it repeats the last row.
  RowReader(const Field& field, Cell first, int32 rows)
      : lattice_(field.pass.lattice), field_(field), rows_left_(rows - 1) {
    Cell column{first.x, 0};
    Cell row{0, first.y};
    x_ = lattice_.fold(column) ? column.x : 0;
    lattice_.fold(row);
    y_ = row.y;
    // All lanes must take one path, or the loads of the second path would wait for those of the first.
    aligned_ = __all_sync(whole_warp,
                          !lattice_.wraps_x() || (x_ % lane_cells == 0 && x_ + lane_cells <= lattice_.width));
  }

  template <int32 rows>
  __forceinline__ void read(RowBatch<Field, rows>& batch) {
    int32 ys[rows];
#pragma unroll
    for (int32 row = 0; row < rows; ++row) {
      ys[row] = obstacles == Obstacles::none ? y_ : max(0, min(y_, lattice_.height - 1));
      if constexpr (obstacles == Obstacles::edges)
        batch.passages[row] = edge_passages_of_lane(lattice_, {x_, y_});
      if (rows_left_ > row) ++y_;
      if (y_ == lattice_.height && (obstacles == Obstacles::none || lattice_.wraps_y())) y_ = 0;
    }
    rows_left_ -= rows;
    aligned_ ? load(batch, ys) : gather(batch, ys);
  }

 private:
  template <int32 rows>
  __forceinline__ void load(RowBatch<Field, rows>& batch, const int32 (&ys)[rows]) const {
#pragma unroll
    for (int32 row = 0; row < rows; ++row) {
      field_.fetch({x_, ys[row]}, batch.cells[row]);
      if constexpr (obstacles == Obstacles::walls)
        batch.passages[row].fetch(address_in(lattice_.passages, lattice_, {x_, ys[row]}));
    }
  }

  /// For warps that cross the seam of a grid whose width is no multiple of four.
  template <int32 rows>
  __forceinline__ void gather(RowBatch<Field, rows>& batch, const int32 (&ys)[rows]) const {
    int32 x = x_;
#pragma unroll
    for (int32 i = 0; i < lane_cells; ++i) {
#pragma unroll
      for (int32 row = 0; row < rows; ++row) {
        field_.fetch({x, ys[row]}, batch.cells[row], i);
        if constexpr (obstacles == Obstacles::walls)
          batch.passages[row].append(address_in(lattice_.passages, lattice_, {x, ys[row]}));
      }
      if (++x == lattice_.width) x = 0;
    }
  }

  const Lattice& lattice_;
  const Field& field_;
  int32 x_;
  int32 y_;
  int32 rows_left_;
  bool aligned_;
};

/// The column of this lane's first cell. Lanes of the margin may lie beyond an edge.
inline int32 lane_column(Tile tile, int32 steps) {
  return tile.first_column + (static_cast<int32>(threadIdx.x % 32) - margin_lanes(steps)) * lane_cells;
}

/// Stores a lane's cells row after row, from row `y` on, but only those that belong to the tile.
class RowWriter {
 public:
  RowWriter(const DiffusionPass& pass, Tile tile, int32 steps, int32 y)
      : pass_(pass), next_{lane_column(tile, steps), y}, first_row_(tile.first_row) {
    const bool is_own = static_cast<uint32>(next_.x - tile.first_column) < column_band_width(steps) &&
                        next_.x < pass.lattice.width;
    rows_ = is_own ? tile.end_row - tile.first_row : 0;
  }

  void write(const LaneRow& row) {
    auto* const target = reinterpret_cast<float4*>(address_in(pass_.target, pass_.lattice, next_));
    if (static_cast<uint32>(next_.y++ - first_row_) < rows_) *target = row.quad();
  }

 private:
  const DiffusionPass& pass_;
  Cell next_;
  int32 first_row_;
  uint32 rows_;
};

}  // namespace stigmo::detail
