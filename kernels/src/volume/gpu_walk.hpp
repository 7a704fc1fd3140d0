// A block walks a tile through a range of layers, and takes all of the pass's steps on the way.
//
// A warp holds a few rows of 128 cells, four cells of each row to a lane. For each step it keeps two layers
// in registers, and each step lags one layer behind the step before. Lanes trade cells by shuffles, and warps
// trade their outer rows through shared memory, with one barrier a layer. A cell moves 8 bytes a pass, and 9
// with walls. The margins of a tile come from the L2 cache, since the tiles of a range run together.
#pragma once

#include <stigmo/kernels/detail/shared_memory.hpp>

#include "volume/tiles.hpp"

namespace stigmo::detail {

/// The cells that a block writes.
struct VolumeTile {
  /// Each kind has its own code, so that the usual one spends no registers on what only the others meet.
  enum class Kind {
    inner,
    side,   ///< it reaches a face along y
    ragged  ///< its rows end within a lane's four cells
  };

  int32 first_column;
  int32 first_row;
  int32 end_row;
  int32 first_layer;
  int32 end_layer;

  VolumeTile(const VolumePass& pass, int32 rows_in_block) {
    const auto tiling = VolumeTiling::of(pass, rows_in_block, gridDim.x);
    const auto tile = static_cast<int32>(blockIdx.x);
    first_column = tile % tiling.across * VolumeTiling::own_columns;
    first_row = pass.rows.first + tile / tiling.across % tiling.down * tiling.own_rows;
    end_row = min(first_row + tiling.own_rows, pass.rows.end());
    first_layer = pass.layers.first + tile / tiling.across / tiling.down * tiling.own_layers;
    end_layer = min(first_layer + tiling.own_layers, pass.layers.end());
  }

  Kind kind(const VolumePass& pass) const {
    const int32 width = pass.lengths[0];
    if (width % 4 != 0 && (first_column + 4 * 31 > width || (first_column == 0 && pass.wraps[0])))
      return Kind::ragged;
    const bool is_near_end = first_row <= pass.steps || end_row + pass.steps >= pass.lengths[1];
    return is_near_end && !pass.wraps[1] ? Kind::side : Kind::inner;
  }
};

template <int32 steps, bool has_walls, VolumeTile::Kind kind>
class VolumeWalk {
 public:
  VolumeWalk(const VolumePass& pass, const VolumeTile& tile)
      : pass_{pass},
        layer_fours_{static_cast<uint32>(pass.pitch / 4 * pass.lengths[1])},
        first_layer_{tile.first_layer},
        end_layer_{tile.end_layer},
        x_{tile.first_column + 4 * (lane() - 1)},
        y_{tile.first_row - steps + rows * warp()} {
    const auto warps = static_cast<int32>(blockDim.x / 32);
    const int32 width = pass.lengths[0];
    is_gathered_ = is_ragged && pass.wraps[0] && (x_ < 0 || x_ + 4 > width);
    for (int32 k = 0; k < 4; ++k) to_side_faces_ |= pass.passages_to_faces({x_ + k, -1, -1}) << 8 * k;
    for (int32 r = 0; r < rows; ++r) {
      // Lanes and rows beyond the margin load what others load anyway.
      const int32 column = is_gathered_ ? gathered_base(x_) : pass.folded(0, min(x_, width + 3));
      fours_[r] =
          pass.folded(1, min(y_ + r, tile.end_row + steps - 1)) * static_cast<uint32>(pass.pitch / 4) +
          column / 4;
      is_own_[r] =
          lane() != 0 && lane() != 31 && x_ < width && y_ + r >= tile.first_row && y_ + r < tile.end_row;
    }
    above_ = outer_rows_of(max(warp() - 1, 0));
    own_ = outer_rows_of(warp());
    below_ = outer_rows_of(min(warp() + 1, warps - 1));
  }

  void run() {
    const int32 end = end_layer_ + steps;
    int32 z = pass_.wraps[2] ? first_layer_ - steps : max(first_layer_ - steps, 0);
    loaded_layer_ = pass_.folded(2, z);
    load();
    const int32 first_inside = pass_.wraps[2] ? z : steps + 1;
    const int32 end_inside = pass_.wraps[2] ? end : min(end, pass_.lengths[2]);
    STIGMO_ROLLED
    while (z < end) {
      // With two turns at a time, each result can take the registers of the layer that it replaces.
      STIGMO_ROLLED
      for (; z >= first_inside && z + 2 <= end_inside; z += 2) {
        take_turn<false>(z);
        take_turn<false>(z + 1);
      }
      if (z < end) take_turn<true>(z++);
    }
  }

 private:
  static constexpr int32 rows = volume_shape(steps, has_walls).rows;
  static constexpr bool is_inner = kind == VolumeTile::Kind::inner;
  static constexpr bool is_ragged = kind == VolumeTile::Kind::ragged;
  static constexpr uint32 row_bytes = 32 * sizeof(float4);

  /// A lane's cells of one layer.
  struct Patch {
    float cells[rows][4];
    uint32 passages[rows];  ///< a byte a cell

    float4 row(int32 r) const { return {cells[r][0], cells[r][1], cells[r][2], cells[r][3]}; }
  };

  static int32 lane() { return threadIdx.x % 32; }
  static int32 warp() { return threadIdx.x / 32; }

  // Shared memory holds each warp's top and bottom row for each step, twice: one set is read in a turn, and
  // the other is written for the next.
  static uint32 outer_rows_of(int32 warp) { return warp * steps * 4 * row_bytes + lane() * sizeof(float4); }
  static float4& outer_row(uint32 of_warp, int32 step, int32 end) {
    return shared_at<float4>(of_warp + (4 * step + 2 * end) * row_bytes);
  }

  /// Brings in layer `z`, and lets each step work on the layer behind its newest.
  template <bool may_meet_z_face>
  void take_turn(int32 z) {
    Patch ahead = loaded_;
    loaded_layer_ = loaded_layer_ + 1 == pass_.lengths[2] ? 0 : loaded_layer_ + 1;
    load();
    if (steps > 1) prefetch();
#pragma unroll
    for (int32 step = 0; step < steps; ++step) {
      outer_row(own_ ^ row_bytes, step, 0) = ahead.row(0);
      outer_row(own_ ^ row_bytes, step, 1) = ahead.row(rows - 1);
      const Patch stepped =
          advanced<may_meet_z_face>(z - 1 - step, step, behind_[step], middle_[step], ahead);
      behind_[step] = middle_[step];
      middle_[step] = ahead;
      ahead = stepped;
    }
    auto* const layer =
        reinterpret_cast<float4*>(pass_.target) + uint64{static_cast<uint32>(z - steps)} * layer_fours_;
#pragma unroll
    for (int32 r = 0; r < rows; ++r) {
      if (is_own_[r] && z - steps >= first_layer_) layer[fours_[r]] = ahead.row(r);
    }
    above_ ^= row_bytes;
    own_ ^= row_bytes;
    below_ ^= row_bytes;
    __syncthreads();
  }

  /// What `fours_` counts from in a lane that gathers. That is its own column if it writes any cell.
  int32 gathered_base(int32 x) const { return x >= 0 && x < pass_.lengths[0] ? x : 0; }

  /// A load one turn ahead hides the latency of the L2 cache, but not that of memory. A single step has more
  /// warps to hide it with.
  void prefetch() const {
    const int32 layer = min(loaded_layer_ + 2, pass_.lengths[2] - 1);
    const auto* const first =
        reinterpret_cast<const float4*>(pass_.source) + uint64{static_cast<uint32>(layer)} * layer_fours_;
    for (int32 r = 0; r < rows; ++r) asm volatile("prefetch.global.L2 [%0];" : : "l"(first + fours_[r]));
  }

  void load() {
    const uint64 layer = uint64{static_cast<uint32>(loaded_layer_)} * layer_fours_;
    if (!is_gathered_) {
#pragma unroll
      for (int32 r = 0; r < rows; ++r) {
        const float4 four = __ldg(reinterpret_cast<const float4*>(pass_.source) + layer + fours_[r]);
        const float cells[4] = {four.x, four.y, four.z, four.w};
        for (int32 k = 0; k < 4; ++k) loaded_.cells[r][k] = cells[k];
        if (has_walls)
          loaded_.passages[r] = __ldg(reinterpret_cast<const uint32*>(pass_.passages) + layer + fours_[r]);
      }
      return;
    }
    int32 column = x_;
    asm volatile("" : "+r"(column));  // or else all these addresses would be kept in registers
    const int32 base = gathered_base(column);
    column = pass_.folded(0, column);
#pragma unroll
    for (int32 k = 0; k < 4; ++k, column = column + 1 == pass_.lengths[0] ? 0 : column + 1) {
#pragma unroll
      for (int32 r = 0; r < rows; ++r) {
        const uint64 cell = 4 * (layer + fours_[r]) + (column - base);
        loaded_.cells[r][k] = pass_.source[cell];
        if (has_walls) loaded_.passages[r] = loaded_.passages[r] >> 8 | uint32{pass_.passages[cell]} << 24;
      }
    }
  }

  static void mirror(float (&outside)[4], const float (&inside)[4], Face face) {
    for (int32 k = 0; k < 4; ++k) outside[k] = face.beyond(inside[k]);
  }

  /// `middle` after a step. Cells beyond a face mean nothing, so those next to it are first overwritten with
  /// what their neighbors must see.
  template <bool may_meet_z_face>
  Patch advanced(int32 layer, int32 step, Patch& behind, Patch& middle, Patch& ahead) const {
    const float4 top = outer_row(above_, step, 1);
    const float4 bottom = outer_row(below_, step, 0);
    float above[4] = {top.x, top.y, top.z, top.w};
    float below[4] = {bottom.x, bottom.y, bottom.z, bottom.w};
    const auto row_at = [&](int32 r) -> float(&)[4] {
      return r < 0 ? above : r == rows ? below : middle.cells[r];
    };
    const auto& faces = pass_.faces.of;
#pragma unroll
    for (int32 r = 0; r < rows; ++r) {
      float(&row)[4] = middle.cells[r];
      if (may_meet_z_face && pass_.is_at_face(2, 0, layer)) mirror(behind.cells[r], row, faces[2][0]);
      if (may_meet_z_face && pass_.is_at_face(2, 1, layer)) mirror(ahead.cells[r], row, faces[2][1]);
      if (!is_inner && pass_.is_at_face(1, 0, y_ + r)) mirror(row_at(r - 1), row, faces[1][0]);
      if (!is_inner && pass_.is_at_face(1, 1, y_ + r)) mirror(row_at(r + 1), row, faces[1][1]);
      for (int32 k = 0; k < 3; ++k) {
        if (is_ragged && pass_.is_at_face(0, 1, x_ + k)) row[k + 1] = faces[0][1].beyond(row[k]);
      }
    }
    Patch stepped;
#pragma unroll
    for (int32 r = 0; r < rows; ++r) {
      const float(&row)[4] = middle.cells[r];
      float along[6] = {__shfl_up_sync(~0U, row[3], 1),  row[0], row[1], row[2], row[3],
                        __shfl_down_sync(~0U, row[0], 1)};
      if (pass_.is_at_face(0, 0, x_)) along[0] = faces[0][0].beyond(row[0]);
      if (pass_.is_at_face(0, 1, x_ + 3)) along[5] = faces[0][1].beyond(row[3]);
      const Cell3 cell{-1, is_inner ? -1 : y_ + r, may_meet_z_face ? layer : -1};
      const bool is_inside = is_inner && !may_meet_z_face;
      const uint32 to_faces = to_side_faces_ | (is_inside ? 0 : 0x01010101 * pass_.passages_to_faces(cell));
#pragma unroll
      for (int32 k = 0; k < 4; ++k) {
        float around[3][2] = {{along[k], along[k + 2]},
                              {row_at(r - 1)[k], row_at(r + 1)[k]},
                              {behind.cells[r][k], ahead.cells[r][k]}};
        stepped.cells[r][k] = has_walls ? step_among_walls(row[k], around, middle.passages[r] >> 8 * k & 0xFF,
                                                           to_faces >> 8 * k & 0xFF, pass_.rates)
                                        : step_in_volume(row[k], around, pass_.rates);
      }
      // The word is copied in a way that the compiler cannot follow. Otherwise it would keep the results of
      // its tests for the later steps, which costs more than to test again.
      stepped.passages[r] = has_walls ? __shfl_sync(~0U, middle.passages[r], lane()) : 0;
    }
    return stepped;
  }

  const VolumePass& pass_;
  uint32 layer_fours_;
  int32 first_layer_;  ///< these two bound what the block writes
  int32 end_layer_;
  int32 x_;  ///< of the lane's first cell, and not wrapped
  int32 y_;
  uint32 fours_[rows];  ///< where its cells lie in a layer, in fours
  bool is_own_[rows];
  uint32 to_side_faces_ = 0;  ///< passages along x, a byte a cell
  bool is_gathered_;          ///< the lane's cells do not lie together in memory
  uint32 above_;              ///< the outer rows that this turn reads
  uint32 own_;
  uint32 below_;

  Patch behind_[steps] = {};
  Patch middle_[steps] = {};
  Patch loaded_ = {};  ///< a turn ahead, so that the load is not waited for
  int32 loaded_layer_;
};

template <int32 steps, bool has_walls>
void walk_volume(const VolumePass& pass) {
  using Kind = VolumeTile::Kind;
  const VolumeTile tile{pass, static_cast<int32>(blockDim.x / 32) * volume_shape(steps, has_walls).rows};
  if (tile.first_layer >= tile.end_layer || (pass.halted && *pass.halted != 0)) return;
  switch (tile.kind(pass)) {
    case Kind::inner: return VolumeWalk<steps, has_walls, Kind::inner>{pass, tile}.run();
    case Kind::side: return VolumeWalk<steps, has_walls, Kind::side>{pass, tile}.run();
    case Kind::ragged: return VolumeWalk<steps, has_walls, Kind::ragged>{pass, tile}.run();
  }
}

}  // namespace stigmo::detail
