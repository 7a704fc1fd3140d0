// The GPU's stencil. For GPUs only.
//
// A warp walks down 128 columns, four to a lane, and takes the cells to either side by shuffle. It keeps the
// last two rows of every step in registers, so each row that it loads moves all the steps on by one row and
// yields a finished one. A pass thus moves 8 bytes a cell, 9 with walls, however many steps it takes.
#pragma once

#include <stigmo/kernels/detail/diffusion_tiles.hpp>

namespace stigmo::detail {

inline constexpr uint32 whole_warp = ~0U;

/// As Lattice::offset for one that holds all its rows, in the one multiplication that 32 bits allow.
inline uint64 offset_in(const Lattice& lattice, Cell cell) {
  return uint64{static_cast<uint32>(cell.y)} * static_cast<uint32>(lattice.pitch) +
         static_cast<uint32>(cell.x);
}

/// Where a pass takes its cells from and puts them. A kernel that folds other work into the pass brings its
/// own, with the same members. Several warps fetch a cell, but only one stores it. Fetches run rows ahead of
/// their use, so they only load, and leave arithmetic to `value`.
struct PlainField {
  struct Quad {
    float cells[lane_cells];
  };

  const DiffusionPass& pass;

  /// Four cells from a multiple of four on. The last ones may be padding.
  void fetch(Cell first, Quad& quad) const {
    const float4 cells = __ldg(reinterpret_cast<const float4*>(pass.source + offset_in(pass.lattice, first)));
    quad = {cells.x, cells.y, cells.z, cells.w};
  }

  /// Any cell, as the quad's i-th. They are asked for in order.
  void fetch(Cell cell, Quad& quad, int32 i) const {
    quad.cells[i] = __ldg(pass.source + offset_in(pass.lattice, cell));
  }

  float value(const Quad& quad, int32 i) const { return quad.cells[i]; }
  void store(int64 offset, float4 cells) const { *reinterpret_cast<float4*>(pass.target + offset) = cells; }
};

/// A byte for each of a lane's four cells.
struct LaneBytes {
  uint32 bytes;

  void fetch(const uint8* four) { bytes = __ldg(reinterpret_cast<const uint32*>(four)); }
  void append(const uint8* one) { bytes = bytes >> 8 | uint32{__ldg(one)} << 24; }
  uint32 operator[](int32 i) const { return bytes >> 8 * i & 0xFF; }
};

/// A lane's four cells of one row, between one from each lane beside it.
struct LaneRow {
  float cells[lane_cells + 2];

  /// The outer lanes get nonsense, which is what makes the margin go stale.
  void exchange_sides() {
    cells[0] = __shfl_up_sync(whole_warp, cells[lane_cells], 1);
    cells[lane_cells + 1] = __shfl_down_sync(whole_warp, cells[1], 1);
  }
};

/// What blocks passages in a tile. With walls, the lattice's passages cover the closed edges too.
enum class Obstacles { none, edges, walls };

/// Blocks every passage of a wall, so that the ordinary rule keeps it at 0.
inline LaneBytes seal_walls(LaneBytes passages) {
  const uint32 other = passages.bytes ^ wall_passages * 0x01010101U;
  const uint32 is_open = (((other & 0x7F7F7F7FU) + 0x7F7F7F7FU) | other) >> 7 & 0x01010101U;
  return {passages.bytes & is_open * 0xFF};
}

/// The passages that closed edges alone leave to the four cells from `first` on.
inline LaneBytes edge_passages_of_lane(const Lattice& lattice, Cell first) {
  uint32 closed = 0;
  if (!lattice.wraps_x()) {
    const int32 last = lattice.width - 1 - first.x;
    closed |= (first.x == 0 ? 0x38U : 0) | (last < lane_cells ? 0x83U << 8 * last : 0);
  }
  if (!lattice.wraps_y())
    closed |= (first.y == 0 ? 0xE0E0E0E0U : 0) | (first.y == lattice.height - 1 ? 0x0E0E0E0EU : 0);
  return {~closed};
}

/// The middle row one step later, without its sides. Only if `obstructed` does `passages` count.
template <int32 neighbors, bool obstructed>
__forceinline__ LaneRow step_row(const LaneRow& above, const LaneRow& middle, const LaneRow& below,
                                 LaneBytes passages, Rates rates) {
  LaneRow next{};
#pragma unroll
  for (int32 i = 1; i <= lane_cells; ++i) {
    float around[8];
#pragma unroll
    for (int32 k = 0; k < 8; ++k) {
      const LaneRow& row = neighbor_dy(k) < 0 ? above : neighbor_dy(k) > 0 ? below : middle;
      const bool open = !obstructed || (passages.bytes & 1U << (8 * (i - 1) + k));
      around[k] = open ? row.cells[i + neighbor_dx(k)] : middle.cells[i];
    }
    next.cells[i] = step_cell<neighbors>(middle.cells[i], around, rates);
  }
  return next;
}

/// Loads a lane's cells row after row, across the edges that wrap. For cells beyond a closed edge it loads
/// some others, which never count, since the passages to them are blocked.
template <class Field, int32 batch_rows, Obstacles obstacles>
class RowReader {
 public:
  struct Batch {
    typename Field::Quad cells[batch_rows];
    LaneBytes passages[batch_rows];
  };

  /// It touches no row beyond the `rows` that begin at `first`.
  RowReader(const Lattice& lattice, const Field& field, Cell first, int32 rows)
      : lattice_(lattice), field_(field), rows_left_(rows - 1) {
    Cell column{first.x, 0};
    Cell row{0, first.y};
    x_ = lattice.fold(column) ? column.x : 0;
    lattice.fold(row);
    y_ = row.y;
    // The lanes must agree, or the second kind of load would wait for the first to arrive.
    aligned_ = !lattice.wraps_x() ||
               __all_sync(whole_warp, x_ % lane_cells == 0 && x_ + lane_cells <= lattice.width);
  }

  __forceinline__ void read(Batch& batch) {
    int32 ys[batch_rows];
#pragma unroll
    for (int32 row = 0; row < batch_rows; ++row) {
      ys[row] = obstacles == Obstacles::none ? y_ : max(0, min(y_, lattice_.height - 1));
      if constexpr (obstacles == Obstacles::edges)
        batch.passages[row] = edge_passages_of_lane(lattice_, {x_, y_});
      if (rows_left_-- > 0) ++y_;
      if (y_ == lattice_.height && (obstacles == Obstacles::none || lattice_.wraps_y())) y_ = 0;
    }
    aligned_ ? load(batch, ys) : gather(batch, ys);
  }

 private:
  __forceinline__ void load(Batch& batch, const int32 (&ys)[batch_rows]) const {
#pragma unroll
    for (int32 row = 0; row < batch_rows; ++row) {
      field_.fetch({x_, ys[row]}, batch.cells[row]);
      if constexpr (obstacles == Obstacles::walls) {
        batch.passages[row].fetch(lattice_.passages + offset_in(lattice_, {x_, ys[row]}));
      }
    }
  }

  /// For warps that cross the seam of a grid whose width is no multiple of four.
  __forceinline__ void gather(Batch& batch, const int32 (&ys)[batch_rows]) const {
    int32 x = x_;
#pragma unroll
    for (int32 i = 0; i < lane_cells; ++i) {
#pragma unroll
      for (int32 row = 0; row < batch_rows; ++row) {
        field_.fetch({x, ys[row]}, batch.cells[row], i);
        if constexpr (obstacles == Obstacles::walls) {
          batch.passages[row].append(lattice_.passages + offset_in(lattice_, {x, ys[row]}));
        }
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

/// The last two rows of each step, and the middle one's passages.
template <int32 steps, int32 neighbors, bool obstructed>
class StepPipeline {
 public:
  /// Takes the next row of the source, and gives the finished row that lies `steps` above it.
  __forceinline__ LaneRow advance(LaneRow row, LaneBytes passages, Rates rates) {
#pragma unroll
    for (Level& level : levels_) {
      row.exchange_sides();
      const Level old = level;
      level = {old.middle, row, passages};
      row = step_row<neighbors, obstructed>(old.above, old.middle, row, old.passages, rates);
      passages = old.passages;
    }
    return row;
  }

 private:
  struct Level {
    LaneRow above;
    LaneRow middle;
    LaneBytes passages;
  };

  Level levels_[steps]{};
};

template <int32 steps, int32 neighbors, Obstacles obstacles, class Field>
__forceinline__ void walk_tile(const DiffusionPass& pass, const Field& field, Tile tile) {
  // After three rows the registers of each step are back in their first roles, so nothing need be moved.
  // Among obstacles selection sets the pace and moves are free, and one row at a time is twice as fast.
  constexpr bool obstructed = obstacles != Obstacles::none;
  constexpr int32 batch_rows = obstructed && steps > 1 ? 1 : 3;
  using Reader = RowReader<Field, batch_rows, obstacles>;

  const int32 column = (static_cast<int32>(threadIdx.x % 32) - margin_lanes(steps)) * lane_cells;
  const int32 x = tile.first_column + column;
  const int32 height = tile.end_row - tile.first_row;
  const bool in_strip = column >= 0 && column < strip_width(steps) && x < pass.lattice.width;
  const uint32 rows_to_store = in_strip ? height : 0;
  int64 offset = pass.lattice.offset({x, tile.first_row - 2 * steps});

  Reader reader{pass.lattice, field, {x, tile.first_row - steps}, height + 2 * steps};
  StepPipeline<steps, neighbors, obstructed> pipeline;
  typename Reader::Batch next{};
  reader.read(next);
#pragma unroll 1
  for (int32 done = -2 * steps; done < height; done += batch_rows) {
    const typename Reader::Batch batch = next;
    if (done + batch_rows < height) reader.read(next);
    LaneRow rows[batch_rows];
#pragma unroll
    for (int32 i = 0; i < batch_rows; ++i) {
      LaneRow row{};
#pragma unroll
      for (int32 j = 0; j < lane_cells; ++j) row.cells[j + 1] = field.value(batch.cells[i], j);
      const LaneBytes passages =
          obstacles == Obstacles::walls ? seal_walls(batch.passages[i]) : batch.passages[i];
      rows[i] = pipeline.advance(row, passages, pass.rates);
    }
#pragma unroll
    for (int32 i = 0; i < batch_rows; ++i) {
      const float* finished = rows[i].cells;
      if (static_cast<uint32>(done + i) < rows_to_store) {
        field.store(offset, {finished[1], finished[2], finished[3], finished[4]});
      }
      offset += pass.lattice.pitch;
    }
  }
}

/// The body of a kernel that plan_tiles has planned. `walls` says whether the lattice has passages.
template <int32 steps, int32 neighbors, bool walls, class Field>
__forceinline__ void diffuse_tile(const DiffusionPass& pass, const Field& field, uint32 block = blockIdx.x,
                                  uint32 blocks = gridDim.x) {
  if (pass.halted && __ldg(pass.halted)) return;
  // The shuffle tells the compiler that all lanes have one tile.
  const uint32 warp = block * tile_block_warps + __shfl_sync(whole_warp, threadIdx.x / 32, 0);
  const Tile tile = Tiling{pass, steps}.tile(warp, blocks * tile_block_warps);
  if (tile.first_row >= tile.end_row) return;
  if constexpr (walls) {
    walk_tile<steps, neighbors, Obstacles::walls>(pass, field, tile);
  } else if (meets_closed_edge(pass.lattice, tile, steps)) {
    walk_tile<steps, neighbors, Obstacles::edges>(pass, field, tile);
  } else {
    walk_tile<steps, neighbors, Obstacles::none>(pass, field, tile);
  }
}

}  // namespace stigmo::detail
