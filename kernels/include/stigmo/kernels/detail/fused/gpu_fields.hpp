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

/// Loads a band of the tile from a plane of the grid, and gives each row's four cells to `take(y, cells)`.
/// Cells beyond a closed edge, and rows outside `area`, get `beyond`.
template <class T, class Take>
void load_band(const Lattice& lattice, const FusedTile& tile, TileArea area, Band band, const T* plane,
               T beyond, const Take& take) {
  struct alignas(lane_cells * sizeof(T)) Quad {
    T cells[lane_cells];
  };
  // Each lane finds one row, since wrapping and a strip's offsets would cost more than the loads.
  const int32 own_y = band.first + lane_in_warp();
  const int32 own_row =
      own_y >= area.first.y && own_y < min(area.end.y, band.end) ? tile.row(lattice, own_y) : -1;
  const int32 own_row_in_memory = own_row < 0 ? -1 : lattice.row_in_memory(own_row);
  const auto row_at = [&](int32 n) { return __shfl_sync(whole_warp, own_row_in_memory, n); };
  const int32 first = lane_cells * lane_in_warp();
  Quad quads[gpu_band_rows];
#pragma unroll
  for (Quad& quad : quads) quad = {beyond, beyond, beyond, beyond};

  const bool is_aligned = lattice.width % lane_cells == 0 ||
                          (tile.corner.x >= 0 && tile.corner.x + gpu_tile_columns <= lattice.width);
#pragma unroll
  for (int32 i = 0; i < lane_cells; ++i) {
    if (is_aligned && i != 0) break;
    const int32 x = tile.column(lattice, first + i);
#pragma unroll
    for (int32 n = 0; n < gpu_band_rows; ++n) {
      const int32 row = row_at(n);
      if ((x | row) < 0) continue;
      const T* const cell = in_global(plane) + row * lattice.pitch + x;
      if (i == 0 && is_aligned) {
        quads[n] = *reinterpret_cast<const Quad*>(cell);
      } else {
        quads[n].cells[i] = *cell;
      }
    }
  }
#pragma unroll
  for (int32 n = 0; n < gpu_band_rows; ++n) take(band.first + n, quads[n]);
}

/// Fills the tile's passages, and returns whether any cell of this lane is a wall or has a blocked passage.
__noinline__ inline bool load_passages(const FusedParams& params, FusedTile tile, Band band) {
  const Lattice lattice = params.lattice;
  const TileArea area = params.valid_before(tile, 0);
  uint32 open = ~0U;
  const auto take = [&](int32 y, uint32 passages) {
    lane_quad<uint32>(params.passages_start(), y) = passages;
    if (y >= area.first.y && y < area.end.y) open &= passages;
  };
  if (lattice.passages) {
    load_band(lattice, tile, area, band, lattice.passages, wall_passages,
              [&](int32 y, const auto& quad) { take(y, reinterpret_cast<const uint32&>(quad)); });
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
    take(y, passages);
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
