// The CPU's stencil. A thread walks down a tile two rows at a time. It keeps the last four rows of every step
// in its cache, so each pair that it loads moves all the steps on and yields a finished pair. As on a GPU, a
// tile computes a margin that goes stale by a cell a step, and a pass moves each cell in and out once.
#include "diffusion_cpu.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <memory>

namespace stigmo::detail {
namespace {

constexpr int32 cpu_strip_width = 2048;

/// Past this size a grid leaves the cache before the next pass, so its stores need not fetch their lines.
constexpr int64 cached_cells = 1 << 22;

/// Rows of a strip and its margins, of which the last `count` are kept.
template <class T, int32 count>
class RowRing {
 public:
  T* operator[](int32 row) { return rows_[row & (count - 1)] + margin; }

 private:
  static constexpr int32 margin = 2 * line_cells;
  alignas(64) T rows_[count][cpu_strip_width + 2 * margin + line_cells]{};
};

struct TileCache {
  RowRing<float, 4> values[max_steps_in_pass + 1];  ///< after each number of steps
  RowRing<uint8, 2 * max_steps_in_pass> passages;
};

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
    for (int32 row = 0; row < rows_; row += 2) {
      load(row);
      if (row + 1 < rows_) load(row + 1);
      for (int32 step = 1; step <= min(pass_.steps, row / 2); ++step) advance(step, row - step);
    }
    hwy::FlushStream();
  }

 private:
  /// Calls `use(column, offset, count)` for each run of the row and its margin that is unbroken in memory.
  template <class Use>
  void for_each_run(int32 row, const Use& use) const {
    const int32 first = lattice_.wraps_x() ? -pass_.steps : -min(pass_.steps, left_);
    const int32 end =
        lattice_.wraps_x() ? width_ + pass_.steps : min(width_ + pass_.steps, lattice_.width - left_);
    Cell cell{left_ + first, top_ + row};
    if (!lattice_.fold(cell)) return;
    for (int32 column = first; column < end; cell.x = 0) {
      const int32 count = min(end - column, lattice_.width - cell.x);
      use(column, lattice_.offset(cell), count);
      column += count;
    }
  }

  void load(int32 row) {
    float* const values = cache_.values[0][row];
    for_each_run(row, [&](int32 column, int64 offset, int32 count) {
      const float* const source = pass_.source + offset;
      if (pass_.tallies) {
        std::transform(
            source, source + count, pass_.tallies + offset, values + column,
            [unit = *pass_.tally_unit](float value, uint8 tally) { return with_tally(value, tally, unit); });
      } else {
        std::copy_n(source, count, values + column);
      }
    });
    if (obstructed_) lattice_.passages ? load_passages(row) : make_edge_passages(row);
  }

  /// With all its passages blocked, a wall stays at 0 by the ordinary rule.
  void load_passages(int32 row) {
    for_each_run(row, [&](int32 column, int64 offset, int32 count) {
      const uint8* const passages = lattice_.passages + offset;
      std::replace_copy(passages, passages + count, cache_.passages[row] + column, wall_passages, uint8{0});
    });
  }

  void make_edge_passages(int32 row) {
    uint8* const passages = cache_.passages[row];
    const int32 y = top_ + row;
    std::fill(passages - line_cells, passages + width_ + line_cells, lattice_.edge_passages({-1, y}));
    for (const int32 x : {0, lattice_.width - 1}) {
      const int32 column = x - left_;
      if (column >= -pass_.steps && column < width_ + pass_.steps)
        passages[column] = lattice_.edge_passages({x, y});
    }
  }

  /// Computes `row` and the next as they stand after `step` steps.
  void advance(int32 step, int32 row) {
    auto& before = cache_.values[step - 1];
    auto& after = cache_.values[step];
    const int32 margin = pass_.steps - step;
    RowPair pair{{before[row - 1], before[row], before[row + 1], before[row + 2]},
                 {},
                 {after[row], after[row + 1]},
                 {upcoming(step, row + step + 2), upcoming(step, row + step + 3)},
                 -margin,
                 width_ + margin};
    if (obstructed_)
      std::ranges::copy(std::array{cache_.passages[row], cache_.passages[row + 1]}, pair.passages);
    margin > 0 ? step_row_pair(pair, lattice_.neighbors, pass_.rates) : finish(pair, row);
  }

  const float* upcoming(int32 step, int32 row) const {
    const int32 y = top_ + row;
    const bool wanted = step == 1 && row < rows_ && y > 0 && y < lattice_.height;
    return wanted ? pass_.source + lattice_.offset({left_, y}) : cache_.values[step - 1][row];
  }

  void finish(RowPair& pair, int32 row) {
    float* const target = pass_.target + lattice_.offset({left_, top_ + row});
    const int32 count = min(2, rows_ - pass_.steps - row);
    const bool direct = count == 2 && lattice_.pitch % line_cells == 0;
    if (direct) {
      pair.target[0] = target;
      pair.target[1] = target + lattice_.pitch;
      pair.bypass_cache = lattice_.pitch * lattice_.height > cached_cells;
    }
    step_row_pair(pair, lattice_.neighbors, pass_.rates);
    for (int32 i = 0; i < count && !direct; ++i)
      std::copy_n(pair.target[i], width_, target + i * lattice_.pitch);
  }

  const DiffusionPass& pass_;
  const Lattice& lattice_;
  TileCache& cache_;
  int32 left_;
  int32 top_;
  int32 width_;
  int32 rows_;
  bool obstructed_;
};

}  // namespace

int64 plan_diffusion_on_cpu(const DiffusionPass& pass, int32 threads) {
  const int64 rows = pass.end_row - pass.first_row;
  if (rows <= 0) return 0;
  const int64 strips = divide_up(pass.lattice.width, cpu_strip_width);
  // A tile should be worth waking a thread for. Several a thread even out the load, if they dwarf their
  // margins.
  const int64 worthwhile = rows * round_up(pass.lattice.width, 64) * pass.steps / (1 << 17);
  const int64 each = std::clamp<int64>(rows * strips / (int64{threads} * 32 * pass.steps), 1, 8);
  const int64 tiles = threads == 1 ? 1 : min(worthwhile, threads * each);
  return strips * std::clamp<int64>(divide_up(tiles, strips), 1, divide_up(rows, 2 * pass.steps));
}

void diffuse_on_cpu(const DiffusionPass& pass, int64 part, int64 parts) {
  if (pass.halted && *pass.halted) return;
  const int64 width = pass.lattice.width;
  const int64 strips = divide_up(width, cpu_strip_width);
  const int64 columns = round_up(divide_up(width, strips), line_cells);
  const auto corner = [&](int64 strip, int64 band) {
    const int64 row = pass.first_row + (pass.end_row - pass.first_row) * band / (parts / strips);
    return Cell{static_cast<int32>(min(width, strip * columns)), static_cast<int32>(row)};
  };
  thread_local const auto cache = std::make_unique<TileCache>();
  TileWalk{pass, corner(part % strips, part / strips), corner(part % strips + 1, part / strips + 1), *cache}
      .run();
}

}  // namespace stigmo::detail
