// The CPU's stencil for several steps per pass. A thread walks down a tile a few rows at a time. It keeps the
// last rows of every step in its cache, so each group of rows that it loads advances all the steps and yields
// a finished group. As on a GPU, a tile computes a margin that goes stale by one cell each step, and a pass
// reads and writes each cell once.
#include "diffusion/cpu.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <memory>

namespace stigmo::detail {
namespace {

/// The rows that a walk is working on. A step writes each row over the one above it and a line to the left,
/// where nothing will be read again. So all steps share a few rows, and most of them stay in the L1 cache.
class TileCache {
 public:
  /// Column 0 of a row, as it stands after `step` steps. The next row follows if `row - step` is even.
  float* values(int32 row, int32 step) {
    return values_[static_cast<uint32>(row - step + value_rows) % value_rows] + cached_row_start -
           step * line_cells;
  }
  uint8* passages(int32 row) { return passages_[row & (passage_rows - 1)] + line_cells; }
  Obstructions& obstructions(int32 row) { return obstructions_[row & (passage_rows - 1)]; }

 private:
  static constexpr uint32 value_rows = 2 * max_steps_in_pass + group_rows;
  static constexpr int32 passage_rows = std::bit_ceil<uint32>(max_steps_in_pass + group_rows + 1);

  alignas(64) float values_[value_rows][cached_row_pitch]{};
  alignas(64) uint8 passages_[passage_rows][cpu_column_band_width + 2 * line_cells]{};
  Obstructions obstructions_[passage_rows]{};
};

/// If every value is +0 or above this, then after each step of the pass every one is +0 or above the cutoff.
/// Rounding is monotonic, so an empty cell gets at least its share of a neighbor, any other keeps at least
/// what it does not give away, and evaporation takes its part of either.
float least_lasting_value(const DiffusionPass& pass) {
  const double share = pass.rates.share;
  const double kept = 0.99 * min(share, 1 - pass.lattice.neighbors * share) * (1.0 - pass.rates.evaporation);
  double all_kept = 1;
  for (int32 step = 0; step < pass.steps; ++step) all_kept *= kept;
  return all_kept > cutoff ? static_cast<float>(cutoff / all_kept) : std::numeric_limits<float>::infinity();
}

/// Rows are counted from the top of the margin, and columns from the tile's first.
class TileWalk {
 public:
  TileWalk(const DiffusionPass& pass, Cell first, Cell end, TileCache& cache)
      : pass_(pass),
        lattice_(pass.lattice),
        cache_(cache),
        left_(first.x),
        top_(first.y - pass.steps),
        width_(end.x - first.x),
        rows_(end.y - first.y + 2 * pass.steps) {
    const bool at_side = left_ < pass.steps || end.x + pass.steps > lattice_.width;
    const bool at_end = top_ < 0 || end.y + pass.steps > lattice_.height;
    obstructed_ = lattice_.passages || (at_side && !lattice_.wraps_x()) || (at_end && !lattice_.wraps_y());
  }

  void run() {
    for (int32 first = 0; first < rows_; first += group_rows) {
      for (int32 row = first; row < min(first + group_rows, rows_); ++row) load(row);
      for (int32 step = 1; step <= pass_.steps && 2 * step < first + group_rows; ++step)
        advance(first - step, step);
    }
  }

 private:
  /// Calls `use(column, cell, count)` for each run of the row and its margin that is unbroken in memory.
  template <class Use>
  void for_each_run(int32 row, const Use& use) const {
    const int32 first = lattice_.wraps_x() ? -pass_.steps : -min(pass_.steps, left_);
    const int32 end =
        lattice_.wraps_x() ? width_ + pass_.steps : min(width_ + pass_.steps, lattice_.width - left_);
    Cell cell{left_ + first, top_ + row};
    if (!lattice_.fold(cell)) return;
    for (int32 column = first; column < end; cell.x = 0) {
      const int32 count = min(end - column, lattice_.width - cell.x);
      use(column, cell, count);
      column += count;
    }
  }

  void load(int32 row) {
    pass_.steps == 1 ? load_for_one_step(row) : load_for_several_steps(row);
    if (obstructed_) load_passages(row);
  }

  /// In a single step, looking for values near the cutoff would cost as much as it saves.
  void load_for_one_step(int32 row) {
    for_each_run(row, [&](int32 column, Cell cell, int32 count) {
      float* const values = cache_.values(row, 0) + column;
      if (pass_.tallies) return copy_with_tallies(pass_, cell, count, values);
      std::copy_n(pass_.source + lattice_.offset(cell), count, values);
    });
    last_faint_row_ = row;
  }

  void load_for_several_steps(int32 row) {
    float* const values = cache_.values(row, 0);
    for_each_run(row, [&](int32 column, Cell cell, int32 count) {
      if (!copy_values(pass_.source + lattice_.offset(cell), count, values + column, least_lasting_))
        last_faint_row_ = row;
    });
    // Values that another tile left here could decay into subnormals, which are slow on some processors.
    std::fill_n(values + width_ + pass_.steps, line_cells, 0.0F);
  }

  void load_passages(int32 row) {
    uint8* const passages = cache_.passages(row);
    const int32 lines = static_cast<int32>(divide_up(width_, line_cells)) + 2;
    std::fill_n(passages - line_cells, lines * line_cells, 0xFF);
    for_each_run(row, [&](int32 column, Cell cell, int32 count) {
      uint8* const run = passages + column;
      if (lattice_.passages) {
        std::copy_n(lattice_.passages + lattice_.offset(cell), count, run);
      } else {
        std::fill_n(run, count, lattice_.edge_passages({-1, cell.y}));
        run[0] = lattice_.edge_passages(cell);
        run[count - 1] = lattice_.edge_passages({cell.x + count - 1, cell.y});
      }
    });
    cache_.obstructions(row) = seal_walls(passages - line_cells, lines);
    cache_.obstructions(row).shores |= lines_at_closed_edge(top_ + row);
  }

  /// These count as shores, since what lies beyond the edge need not hold 0.
  Lines lines_at_closed_edge(int32 y) const {
    if (!lattice_.wraps_y() && (y == 0 || y == lattice_.height - 1)) return ~Lines{0};
    if (lattice_.wraps_x()) return 0;
    const int32 last = lattice_.width - 1 - left_;
    return (left_ == 0 ? Lines{2} : 0) | (last < width_ + line_cells ? Lines{2} << last / line_cells : 0);
  }

  /// The lines of a group that need their passages. Far from a shore, a wall's zeros stay zeros anyway.
  Lines obstructed_lines(int32 first_row) {
    Obstructions own{};
    for (int32 row = first_row; row < first_row + group_rows; ++row) {
      own.walls |= cache_.obstructions(row).walls;
      own.shores |= cache_.obstructions(row).shores;
    }
    const Lines near = own.shores | cache_.obstructions(first_row - 1).shores |
                       cache_.obstructions(first_row + group_rows).shores;
    return own.shores | (own.walls & (near | near << 1 | near >> 1));
  }

  /// Computes the group from `row` on, as it stands after `step`.
  void advance(int32 row, int32 step) {
    const int32 margin = pass_.steps - step;
    RowGroup group{.target_pitch = cached_row_pitch,
                   .may_fade = last_faint_row_ >= row - step,
                   .first = -margin,
                   .end = width_ + margin};
    for (int32 pair = 0; pair <= group_rows / 2; ++pair)
      group.source[pair] = cache_.values(row - 1 + 2 * pair, step - 1);
    for (int32 pair = 0; pair < group_rows / 2; ++pair)
      group.target[pair] = cache_.values(row + 2 * pair, step);
    for (int32 i = 0; i < group_rows; ++i) group.passages[i] = cache_.passages(row + i);
    group.obstructed = obstructed_ ? obstructed_lines(row) : 0;
    for (int32 i = 0; i < 2; ++i) group.upcoming[i] = upcoming_row(row + step, 2 * (step - 1) + i);
    margin > 0 ? step_row_group(group, lattice_.neighbors, pass_.rates) : finish(group, row);
  }

  /// The n-th row to prefetch once the group at `loaded` is in the cache: first the source rows of the next
  /// group, and then the target rows that this group will finish.
  const float* upcoming_row(int32 loaded, int32 n) const {
    const int32 y = top_ + loaded + (n < group_rows ? group_rows + n : n - group_rows - pass_.steps);
    if (n >= 2 * group_rows || y < 0 || y >= lattice_.height) return cache_.values(0, 0);
    return (n < group_rows ? pass_.source : pass_.target) + lattice_.offset({left_, y});
  }

  /// Takes the last step straight into the target, unless that would write more than the tile owns.
  void finish(RowGroup& group, int32 row) {
    const auto target = [&](int32 i) { return pass_.target + lattice_.offset({left_, top_ + row + i}); };
    const int32 first = max(0, pass_.steps - row);
    const int32 end = min(group_rows, rows_ - pass_.steps - row);
    const bool direct = end - first == group_rows && lattice_.pitch % line_cells == 0;
    if (direct) {
      for (int32 pair = 0; pair < group_rows / 2; ++pair) group.target[pair] = target(2 * pair);
      group.target_pitch = lattice_.pitch;
    }
    step_row_group(group, lattice_.neighbors, pass_.rates);
    for (int32 i = first; i < end && !direct; ++i)
      std::copy_n(cache_.values(row + i, pass_.steps), width_, target(i));
  }

  const DiffusionPass& pass_;
  const Lattice& lattice_;
  TileCache& cache_;
  int32 left_;
  int32 top_;
  int32 width_;
  int32 rows_;
  bool obstructed_;
  float least_lasting_ = least_lasting_value(pass_);
  int32 last_faint_row_ = -2 * max_steps_in_pass;  ///< with a value neither +0 nor above least_lasting_
};

}  // namespace

void walk_tile_on_cpu(const DiffusionPass& pass, Cell first, Cell end) {
  thread_local const auto cache = std::make_unique<TileCache>();
  TileWalk{pass, first, end, *cache}.run();
}

}  // namespace stigmo::detail
