// The CPU's stencil. A thread walks down a tile a few rows at a time. It keeps the last rows of every step in
// its cache, so each group that it loads moves all the steps on and yields a finished group. As on a GPU, a
// tile computes a margin that goes stale by a cell a step, and a pass moves each cell in and out once.
#include "diffusion_cpu.hpp"

#include <algorithm>
#include <memory>

namespace stigmo::detail {
namespace {

/// Rows of a strip and its margins, of which the last `count` are kept.
template <class T, int32 count>
class RowRing {
 public:
  T* operator[](int32 row) { return rows_[row & (count - 1)] + cached_row_margin; }

 private:
  alignas(64) T rows_[count][cached_row_pitch]{};
};

struct TileCache {
  /// After each number of steps. Row r after s steps is kept as r + s, so that no group wraps around.
  RowRing<float, 2 * group_rows> values[max_steps_in_pass + 1];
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
    for (int32 first = 0; first < rows_; first += group_rows) {
      for (int32 row = first; row < min(first + group_rows, rows_); ++row) load(row);
      for (int32 step = 1; step <= pass_.steps && 2 * step < first + group_rows; ++step) advance(step, first);
    }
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
      std::copy_n(pass_.source + offset, count, values + column);
      if (pass_.tallies) add_tallies(offset, count, values + column);
    });
    if (obstructed_) lattice_.passages ? load_passages(row) : make_edge_passages(row);
  }

  void add_tallies(int64 offset, int32 count, float* values) const {
    const auto first = static_cast<int32>(offset % lattice_.pitch);
    const uint32* const row = pass_.tallies + tally_word(lattice_.pitch, 0, offset / lattice_.pitch);
    const float unit = *pass_.tally_unit;
    const auto add = [&](int32 x, uint32 word) {
      values[x - first] = with_tally(values[x - first], tally_in(word, x), unit);
    };
    int32 x = first;
    for (; x < first + count && x % patch_side != 0; ++x) add(x, row[x & -patch_side]);
    for (; x + patch_side <= first + count; x += patch_side) {
      const uint32 word = row[x];
      for (int32 i = 0; i < patch_side && word != 0; ++i) add((x & -patch_side) + i, word);
    }
    for (; x < first + count; ++x) add(x, row[x & -patch_side]);
  }

  void load_passages(int32 row) {
    for_each_run(row, [&](int32 column, int64 offset, int32 count) {
      std::copy_n(lattice_.passages + offset, count, cache_.passages[row] + column);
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

  /// Computes the group that lies `step` rows above the one at `loaded`, as it stands after that step.
  void advance(int32 step, int32 loaded) {
    const int32 margin = pass_.steps - step;
    RowGroup group{.leading = cache_.values[step - 1][loaded - 2],
                   .trailing = cache_.values[step - 1][loaded],
                   .target = cache_.values[step][loaded],
                   .target_pitch = cached_row_pitch,
                   .upcoming = step == 1 ? source_rows(loaded + group_rows) : nullptr,
                   .upcoming_pitch = lattice_.pitch,
                   .first = -margin,
                   .end = width_ + margin};
    for (int32 i = 0; i < group_rows && obstructed_; ++i)
      group.passages[i] = cache_.passages[loaded - step + i];
    margin > 0 ? step_row_group(group, lattice_.neighbors, pass_.rates) : finish(group, loaded - step);
  }

  /// A group of the source, or null if an edge cuts it.
  const float* source_rows(int32 row) const {
    const int32 y = top_ + row;
    return y >= 0 && y + group_rows <= lattice_.height ? pass_.source + lattice_.offset({left_, y}) : nullptr;
  }

  /// Takes the last step straight into the target, unless that would write more than the tile owns.
  void finish(RowGroup& group, int32 row) {
    const auto target = [&](int32 i) { return pass_.target + lattice_.offset({left_, top_ + row + i}); };
    const int32 first = max(0, pass_.steps - row);
    const int32 end = min(group_rows, rows_ - pass_.steps - row);
    const bool direct = end - first == group_rows && lattice_.pitch % line_cells == 0;
    if (direct) {
      group.target = target(0);
      group.target_pitch = lattice_.pitch;
    }
    step_row_group(group, lattice_.neighbors, pass_.rates);
    for (int32 i = first; i < end && !direct; ++i)
      std::copy_n(group.target + i * cached_row_pitch, width_, target(i));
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

/// Where the `part`-th of `parts` equal pieces of [first, end) starts, on a multiple of `unit` from `first`.
int32 cut(int32 first, int32 end, int64 part, int64 parts, int32 unit) {
  return static_cast<int32>(min<int64>(end, first + round_up((end - first) * part / parts, unit)));
}

void walk_strips(const DiffusionPass& pass, Cell first, Cell end) {
  if (first.y >= end.y) return;
  thread_local const auto cache = std::make_unique<TileCache>();
  const int64 strips = divide_up(end.x - first.x, cpu_strip_width);
  for (int64 strip = 0; strip < strips; ++strip) {
    const auto column = [&](int64 n) { return cut(first.x, end.x, n, strips, line_cells); };
    TileWalk{pass, {column(strip), first.y}, {column(strip + 1), end.y}, *cache}.run();
  }
}

/// A single step cannot afford to copy its rows, so only the cells along the grid's edges go through the
/// cache.
void step_once(const DiffusionPass& pass, Cell first, Cell end) {
  const int32 left = max(first.x, line_cells);
  const int32 right = min(end.x, (pass.lattice.width - 1) & -line_cells);
  const int32 top = max(first.y, 1);
  const int32 bottom = top + ((min(end.y, pass.lattice.height - 1) - top) & -2);
  if (left >= right || top >= bottom) return walk_strips(pass, first, end);

  walk_strips(pass, first, {end.x, top});
  constexpr int32 rows_in_cache = 14;
  for (int32 y = top; y < bottom; y += rows_in_cache) {
    const int32 end_row = min(y + rows_in_cache, bottom);
    step_interior(pass, {left, y}, {right, end_row});
    walk_strips(pass, {first.x, y}, {left, end_row});
    walk_strips(pass, {right, y}, {end.x, end_row});
  }
  walk_strips(pass, {first.x, bottom}, end);
}

/// Parts are bands of rows, cut across only when very wide.
int64 parts_in_band(const Lattice& lattice) { return divide_up(lattice.width, 4 * cpu_strip_width); }

}  // namespace

int64 plan_diffusion_on_cpu(const DiffusionPass& pass, int32 threads) {
  const int64 rows = pass.end_row - pass.first_row;
  if (rows <= 0) return 0;
  const int64 across = parts_in_band(pass.lattice);
  // A part should be worth waking a thread for. Several a thread even out the load, if they dwarf their
  // margins.
  const int64 worthwhile = rows * round_up(pass.lattice.width, 64) * pass.steps / (1 << 17);
  const int64 each = std::clamp<int64>(rows * across / (int64{threads} * 64 * pass.steps), 1, 8);
  const int64 parts = threads == 1 ? 1 : min(worthwhile, threads * each);
  return across * std::clamp<int64>(divide_up(parts, across), 1, divide_up(rows, 2 * pass.steps));
}

void diffuse_on_cpu(const DiffusionPass& pass, int64 part, int64 parts) {
  if (pass.halted && *pass.halted) return;
  const int64 across = parts_in_band(pass.lattice);
  const auto corner = [&](int32 n) {
    return Cell{cut(0, pass.lattice.width, part % across + n, across, line_cells),
                cut(pass.first_row, pass.end_row, part / across + n, parts / across, 2)};
  };
  (pass.steps == 1 && !pass.tallies ? step_once : walk_strips)(pass, corner(0), corner(1));
}

}  // namespace stigmo::detail
