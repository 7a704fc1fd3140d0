// What a block does to the fields of its tile in a fused pass. Each warp owns a band of the tile's rows, and
// a lane takes four cells of a row as one float4. For GPUs only.
#pragma once

#include <stigmo/kernels/detail/diffusion/row.hpp>
#include <stigmo/kernels/detail/fused/pass.hpp>
#include <stigmo/kernels/detail/shared_memory.hpp>

namespace stigmo::detail {

inline int32 lane_in_warp() { return static_cast<int32>(threadIdx.x % 32); }

/// The rows of a tile that one warp owns.
struct Band {
  int32 first;
  int32 end;

  static Band of_warp() {
    const int32 first = gpu_band_rows * warp_in_block();
    return {first, first + gpu_band_rows};
  }
  Band within(TileArea area) const { return {max(first, area.first.y), min(end, area.end.y)}; }
};

/// This lane's four cells in a row of the plane that starts at byte `plane` of shared memory.
template <class Quad>
Quad& lane_quad(uint32 plane, int32 y) {
  return (&shared_at<Quad>(plane))[y * 32 + lane_in_warp()];
}

/// Copies a band of the tile from a plane of the grid to the plane at byte `to` of shared memory. Cells
/// beyond a closed edge, and rows outside `area`, get `beyond`.
template <class T>
void load_band(const Lattice& lattice, const FusedTile& tile, TileArea area, Band band, const T* plane,
               T beyond, uint32 to) {
  struct alignas(lane_cells * sizeof(T)) Quad {
    T cells[lane_cells];
  };
  // Each lane finds one row, since wrapping and a strip's offsets would cost more than the loads.
  const int32 own_y = band.first + lane_in_warp();
  const int32 own_row =
      own_y >= area.first.y && own_y < min(area.end.y, band.end) ? tile.row(lattice, own_y) : -1;
  const int32 own_row_in_memory = own_row < 0 ? -1 : lattice.row_in_memory(own_row);
  const auto load_column = [&]<class Cells>(int32 x, const auto& store, Cells outside) {
    Cells loaded[gpu_band_rows];  // all loaded before the first is waited for
#pragma unroll
    for (int32 n = 0; n < gpu_band_rows; ++n) {
      const int32 row = __shfl_sync(whole_warp, own_row_in_memory, n);
      loaded[n] = outside;
      if ((x | row) >= 0)
        loaded[n] = *reinterpret_cast<const Cells*>(in_global(plane) + row * lattice.pitch + x);
    }
#pragma unroll
    for (int32 n = 0; n < gpu_band_rows; ++n) store(n, loaded[n]);
  };
  const int32 first = lane_cells * lane_in_warp();
  if (lattice.width % lane_cells != 0 &&
      (tile.corner.x < 0 || tile.corner.x + gpu_tile_columns > lattice.width)) {
    // The seam of a grid whose width is no multiple of four shifts the cells, so they are loaded singly.
    STIGMO_ROLLED
    for (int32 i = 0; i < lane_cells; ++i) {
      const int32 x = tile.column(lattice, first + i);
      load_column(
          x,
          [&](int32 n, T cell) {
            (&shared_at<T>(to))[(band.first + n) * gpu_tile_columns + first + i] = cell;
          },
          beyond);
    }
  } else {
    load_column(
        tile.column(lattice, first), [&](int32 n, Quad quad) { lane_quad<Quad>(to, band.first + n) = quad; },
        Quad{beyond, beyond, beyond, beyond});
  }
}

/// Fills the tile's passages, and returns whether any cell of this lane is a wall or has a blocked passage.
__noinline__ inline bool load_passages(const FusedParams& params, FusedTile tile, Band band) {
  const Lattice lattice = params.lattice;
  const TileArea area = params.valid_before(tile, 0);
  const uint32 to = params.passages_start();
  if (lattice.passages) {
    load_band(lattice, tile, area, band, lattice.passages, wall_passages, to);
    uint32 open = ~0U;
    STIGMO_ROLLED
    for (int32 y = band.within(area).first; y < band.within(area).end; ++y) open &= lane_quad<uint32>(to, y);
    return open != ~0U;
  }
  int32 columns[lane_cells];
#pragma unroll
  for (int32 i = 0; i < lane_cells; ++i) columns[i] = tile.column(lattice, lane_cells * lane_in_warp() + i);
  STIGMO_ROLLED
  for (int32 y = band.first; y < band.end; ++y) {
    const int32 row = tile.row(lattice, y);
    uint32 passages = 0;
#pragma unroll
    for (int32 i = 0; i < lane_cells; ++i)
      passages |= ((columns[i] | row) < 0 ? wall_passages : lattice.edge_passages({columns[i], row}))
                  << 8 * i;
    lane_quad<uint32>(to, y) = passages;
  }
  return true;
}

/// Steps the warp's band in place, unless it is all stale. The rows above and below it are read first, before
/// their own warps overwrite them. The outer warps use their own rows instead, which are margin.
template <int32 neighbors, bool obstructed>
void diffuse_in_place(uint32 plane, uint32 passages, int32 first, bool is_stale, Rates rates) {
  const auto row_at = [&](int32 y) { return LaneRow::of(lane_quad<float4>(plane, y)); };
  LaneRow above = row_at(max(first - 1, 0));
  LaneRow middle = row_at(first);
  const LaneRow bottom = row_at(first + gpu_band_rows - (threadIdx.x + 32 >= blockDim.x ? 1 : 0));
  __syncthreads();
  if (is_stale) return;
  above.exchange_sides();
  middle.exchange_sides();
#pragma unroll
  for (int32 n = 0; n < gpu_band_rows; ++n) {
    const int32 y = first + n;
    LaneRow below = n + 1 < gpu_band_rows ? row_at(y + 1) : bottom;
    below.exchange_sides();
    const LaneBytes open = obstructed ? seal_walls({lane_quad<uint32>(passages, y)}) : LaneBytes{};
    lane_quad<float4>(plane, y) =
        step_row<neighbors, obstructed, Selection::by_mask>(above, middle, below, open, rates).quad();
    above = middle;
    middle = below;
  }
}

/// All warps call it together. `passages` is 0 if nothing obstructs the tile.
__noinline__ inline void diffuse_band_of_tile(uint32 plane, uint32 passages, int32 first, bool is_stale,
                                              Rates rates, int32 neighbors) {
  if (passages == 0) {
    neighbors == 8 ? diffuse_in_place<8, false>(plane, passages, first, is_stale, rates)
                   : diffuse_in_place<4, false>(plane, passages, first, is_stale, rates);
  } else {
    neighbors == 8 ? diffuse_in_place<8, true>(plane, passages, first, is_stale, rates)
                   : diffuse_in_place<4, true>(plane, passages, first, is_stale, rates);
  }
}

/// The sum and the sum of absolute values of the band's part of `area`. All lanes get them.
inline float2 sum_band(uint32 plane, Band band, TileArea area) {
  const int32 cells =
      lane_cells * lane_in_warp() < area.first.x ? 0 : area.end.x - lane_cells * lane_in_warp();
  float2 sums{};
  for (int32 y = band.first; y < band.end; ++y) add_quad(lane_quad<float4>(plane, y), cells, sums.x, sums.y);
  add_in_warp(sums.x, sums.y);
  return sums;
}

}  // namespace stigmo::detail
