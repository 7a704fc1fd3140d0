// A fused pass takes one or several steps of a few fields with one read and one write of each. A step applies
// the fields' sources, one cell rule, diffusion and sums.
//
// The grid is cut into tiles. A GPU block or a CPU thread loads a tile with a margin into fast memory, and
// steps it there. Each step uses up some of the margin, so tiles never exchange anything. The margin
// continues across edges that wrap, and whatever lies beyond a closed edge is a wall.
#pragma once

#include <stigmo/kernels/detail/fused/report.hpp>
#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/detail/stages/sources.hpp>
#include <stigmo/kernels/detail/stages/threads.hpp>

namespace stigmo::detail {

inline constexpr int32 max_fused_fields = 8;

/// On a GPU, each warp owns a band of a tile's rows, with four cells of a row to a lane.
inline constexpr int32 gpu_tile_columns = 128;
inline constexpr int32 gpu_band_rows = 7;
inline constexpr int32 max_tile_rows = 16 * gpu_band_rows;
inline constexpr int32 max_tile_margin = 16;
inline constexpr uint32 max_tile_threads = 32 * max_tile_rows / gpu_band_rows;

struct Tiling {
  int32 columns;  ///< with the margins; a multiple of 16
  int32 rows;     ///< with the margins; on a GPU, whole bands
  int32 margin;

  /// The margin on the left and right is whole groups of four cells.
  constexpr int32 side_margin() const { return (margin + 3) / 4 * 4; }
  constexpr int32 own_columns() const { return columns - 2 * side_margin(); }
  constexpr int32 own_rows() const { return rows - 2 * margin; }
  constexpr int64 tiles_across(int32 width) const { return divide_up(width, own_columns()); }
  constexpr int64 count(int32 width, int32 height) const {
    return tiles_across(width) * divide_up(height, own_rows());
  }
};

/// Where a field has only sparse sources, it is diffused as if it had none, and then the small tiles around
/// them are done again.
inline constexpr Tiling source_tiling{gpu_tile_columns, 5 * gpu_band_rows, max_steps_in_pass};

/// A rectangle of a tile's memory.
struct TileArea {
  Cell first;
  Cell end;

  constexpr TileArea widened(int32 by) const {
    return {{first.x - by, first.y - by}, {end.x + by, end.y + by}};
  }
};

struct FusedTile {
  Cell corner;         ///< where the tile's memory begins in the grid, which may be beyond an edge
  TileArea own;        ///< the cells that this tile writes
  int32 wrapped_left;  ///< the corner's column if the grid's sides were joined

  /// Whether the area has a cell beyond a closed edge.
  constexpr bool crosses_closed_edge(const Lattice& lattice, TileArea area) const {
    return (!lattice.wraps_x() && (corner.x + area.first.x < 0 || corner.x + area.end.x > lattice.width)) ||
           (!lattice.wraps_y() && (corner.y + area.first.y < 0 || corner.y + area.end.y > lattice.height));
  }
  // The grid's column or row at a place in the tile, or -1 beyond a closed edge.
  constexpr int32 column(const Lattice& lattice, int32 x) const {
    Cell cell{corner.x + x, 0};
    return lattice.fold(cell) ? cell.x : -1;
  }
  constexpr int32 row(const Lattice& lattice, int32 y) const {
    Cell cell{0, corner.y + y};
    return lattice.fold(cell) ? cell.y : -1;
  }
};

/// The entries of a SourceTable that lie in one row of a tile: those before the grid's seam, and those after.
struct FedRow {
  int64 bounds[4];  ///< the first entry and the end of either range

  constexpr bool is_empty() const { return bounds[0] == bounds[1] && bounds[2] == bounds[3]; }
};

struct FusedField {
  const float* source;
  float* target;  ///< null if no step changes the field
  Rates rates;
  int32 neighbors;  ///< 0 if it does not diffuse
  bool is_set;      ///< by the cell rule
  SourceTable sources;
  int32 sum;  ///< the index of its estimates in the report, or -1

  // In a GPU's shared memory.
  int32 planes[2];  ///< indices for even and odd steps; they differ if a rule that reads neighbors sets it
  int32 fed_rows;   ///< the index of its FedRows
};

/// A tile in a CPU's cache, as a cell rule gets it for one step.
struct CachedTile {
  FusedTile tile;
  TileArea area;  ///< where the rule must run
  int32 step;
  const uint8* passages;  ///< null if nothing obstructs the tile
  const int32* columns;   ///< FusedTile::column for each place
  float* values[max_fused_fields];
  float* next_values[max_fused_fields];
};

/// In the rule's Env, each field's key is its index in `fields`. The pass writes the KernelParams' `rows`.
struct FusedParams : KernelParams {
  Tiling tiling;
  const uint32* tiles;  ///< which tiles to do; null for all
  int64 tile_count;
  int32 steps;
  int32 step_margin;  ///< how much of the margin a step uses up
  PassReport* report;
  int32 field_count;

  // For a GPU. Its shared memory has the planes, then the FedRows, then the passages.
  int32 planes;
  int32 fed_fields;

  /// For a CPU: runs the cell rule, if there is one, and returns whether it was at fault.
  bool (*run_rule)(const void* launch, const CachedTile& tile);

  FusedField fields[max_fused_fields];  ///< must come last; see Device::launch

  constexpr uint32 plane_bytes() const { return tiling.rows * gpu_tile_columns * sizeof(float); }
  constexpr uint32 fed_rows_start() const { return planes * plane_bytes(); }
  constexpr uint32 passages_start() const {
    return fed_rows_start() + fed_fields * tiling.rows * sizeof(FedRow);
  }
  constexpr uint32 shared_bytes() const {
    const bool may_be_obstructed = lattice.passages || lattice.edges != Edges::torus;
    return passages_start() + (may_be_obstructed ? tiling.rows * gpu_tile_columns : 0);
  }

  constexpr FusedTile tile(uint32 index) const {
    const uint32 number = tiles ? tiles[index] : index;
    const auto in_row = static_cast<uint32>(tiling.tiles_across(lattice.width));
    const Cell first{static_cast<int32>(number % in_row) * tiling.own_columns(),
                     rows.first + static_cast<int32>(number / in_row) * tiling.own_rows()};
    const Cell inset{tiling.side_margin(), tiling.margin};
    return {
        {first.x - inset.x, first.y - inset.y},
        {inset,
         {inset.x + min(tiling.own_columns(), lattice.width - first.x),
          inset.y + min(tiling.own_rows(), rows.end() - first.y)}},
        first.x >= inset.x ? first.x - inset.x : lattice.width - 1 - (inset.x - first.x - 1) % lattice.width};
  }
  /// The part of a tile that is right before `step`.
  constexpr TileArea valid_before(const FusedTile& tile, int32 step) const {
    return tile.own.widened((steps - step) * step_margin);
  }

  /// One of the bounds of the FedRow at place `y`.
  int64 fed_bound(const FusedTile& tile, const SourceTable& table, int32 y, int32 bound) const {
    const int32 row = tile.row(lattice, y);
    const int32 left = tile.wrapped_left;
    const int32 past_seam = min(left + tiling.columns - lattice.width, left);
    if (row < 0 || (bound >= 2 && past_seam <= 0)) return 0;
    return table.first_from({bound < 2 ? left + bound * tiling.columns : (bound - 2) * past_seam, row});
  }
  /// Applies sources to a row of a tile. A narrow grid's cell may be in the row several times.
  void feed_row(Thread thread, const FusedTile& tile, const SourceTable& table, const FedRow& fed,
                float* values, const uint8* passages) const {
    STIGMO_ROLLED
    for (int32 part = 0; part < (fed.bounds[3] == 0 ? 1 : 2); ++part) {
      thread.for_each(fed.bounds[2 * part + 1] - fed.bounds[2 * part], [&](int64 n) {
        const int64 index = fed.bounds[2 * part] + n;
        const FedCell entry = table.entries[index];
        if (!entry.is_first) return;
        const int32 first = entry.cell().x - tile.wrapped_left + part * lattice.width;
        STIGMO_ROLLED
        for (int32 x = first; x < tiling.columns; x += lattice.width) {
          if (!passages || passages[x] != wall_passages) values[x] = table.fed(entry, index, values[x]);
        }
      });
    }
  }
};

constexpr GpuLaunch plan_fused_pass(const char* entry, const FusedParams& params) {
  return {entry, static_cast<uint32>(params.tile_count), 32U * params.tiling.rows / gpu_band_rows,
          params.shared_bytes()};
}

}  // namespace stigmo::detail
