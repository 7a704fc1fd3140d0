// A thread walks a band of rows through a range of layers, and takes all of the pass's steps on the way. Each
// step lags one layer behind the step before, and keeps its last three layers of the band in the cache.
#include "volume/cpu_walk.hpp"

#include <vector>

namespace stigmo::detail {
namespace {

/// So many rows a band keep the layers of all steps within a core's L2 cache.
int32 rows_in_volume_band(const VolumePass& pass) {
  return static_cast<int32>(min<int64>(max<int64>((1 << 14) / pass.pitch, 16), pass.rows.count));
}

/// A row's neighbors along y and z, in the order of VolumePass::faces.
struct RowsAround {
  const float* of[2][2];
};

/// `to_faces` is that of the cells which are not at an end of the row.
template <bool has_walls>
void step_volume_row(const VolumePass& pass, const float* row, RowsAround around, const uint8* passages,
                     uint32 to_faces, float* target) {
  const Rates rates = pass.rates;
  const auto stepped = [&](int64 x, float left, float right, uint32 faces) {
    float neighbors[3][2] = {
        {left, right}, {around.of[0][0][x], around.of[0][1][x]}, {around.of[1][0][x], around.of[1][1][x]}};
    return has_walls ? step_among_walls(row[x], neighbors, passages[x], faces, rates)
                     : step_in_volume(row[x], neighbors, rates);
  };
  const int32 last = pass.lengths[0] - 1;
  STIGMO_INDEPENDENT
  for (int64 x = 1; x < last; ++x) target[x] = stepped(x, row[x - 1], row[x + 1], to_faces);
  for (const int32 x : {0, last}) {
    const auto beside = [&](int32 end) {
      return pass.is_at_face(0, end, x) ? pass.faces.of[0][end].beyond(row[x])
                                        : row[x == end * last ? last - x : x + 2 * end - 1];
    };
    target[x] = stepped(x, beside(0), beside(1), to_faces | pass.passages_to_faces({x, -1, -1}));
  }
}

/// Rows and layers are not wrapped here, but only where they are read from the source.
class BandWalk {
 public:
  BandWalk(const VolumePass& pass, Rows rows, std::vector<float>& memory)
      : pass_{pass}, rows_{rows}, layer_cells_{pass.pitch * (rows.count + 2 * pass.steps)} {
    memory.resize(max<std::size_t>(memory.size(), 4 * pass.pitch + layer_cells_ * 3 * (pass.steps - 1)));
    mirrored_ = memory.data();
  }

  void run(Rows layers) const {
    for (int32 newest = layers.first - pass_.steps + 2; newest < layers.end() + pass_.steps; ++newest) {
      for (int32 step = 1; step <= pass_.steps; ++step) {
        const int32 margin = pass_.steps - step;
        const int32 z = newest - step;
        if (z < layers.first - margin || !pass_.exists(2, z)) continue;
        for (int32 y = rows_.first - margin; y < rows_.end() + margin; ++y) {
          if (pass_.exists(1, y)) step_row(step, y, z);
        }
      }
    }
  }

 private:
  int64 offset_of(int32 y, int32 z) const {
    return (int64{pass_.folded(2, z)} * pass_.lengths[1] + pass_.folded(1, y)) * pass_.pitch;
  }
  /// A row after at least one step.
  float* written(int32 step, int32 y, int32 z) const {
    if (step == pass_.steps) return pass_.target + offset_of(y, z);
    const int32 layer = 3 * (step - 1) + (z + 3 * max_steps_in_volume_pass) % 3;
    return mirrored_ + layer * layer_cells_ + (4 + y - rows_.first + pass_.steps) * pass_.pitch;
  }
  const float* read(int32 step, int32 y, int32 z) const {
    return step == 0 ? pass_.source + offset_of(y, z) : written(step, y, z);
  }

  void step_row(int32 step, int32 y, int32 z) const {
    const float* const row = read(step - 1, y, z);
    const auto beside = [&](int32 axis, int32 end) -> const float* {
      const int32 by = 2 * end - 1;
      if (!pass_.is_at_face(axis, end, axis == 1 ? y : z))
        return axis == 1 ? read(step - 1, y + by, z) : read(step - 1, y, z + by);
      const Face face = pass_.faces.of[axis][end];
      if (!face.is_fixed()) return row;
      float* const outside = mirrored_ + (2 * (axis - 1) + end) * pass_.pitch;
      for (int64 x = 0, width = pass_.lengths[0]; x < width; ++x) outside[x] = face.beyond(row[x]);
      return outside;
    };
    const RowsAround around{{{beside(1, 0), beside(1, 1)}, {beside(2, 0), beside(2, 1)}}};
    float* const target = written(step, y, z);
    if (!pass_.passages) return step_volume_row<false>(pass_, row, around, nullptr, 0, target);
    step_volume_row<true>(pass_, row, around, pass_.passages + offset_of(y, z),
                          pass_.passages_to_faces({-1, y, z}), target);
  }

  const VolumePass& pass_;
  Rows rows_;
  int64 layer_cells_;
  float* mirrored_;  ///< four rows beyond fixed faces. The layers of the steps follow.
};

}  // namespace

// Each range of layers repeats some work at its ends, so there are no more ranges than keep all threads busy.
int64 plan_volume_on_cpu(const VolumePass& pass, int32 threads) {
  const int64 bands = divide_up(pass.rows.count, rows_in_volume_band(pass));
  const int64 worthwhile = pass.pitch * pass.rows.count * pass.layers.count / bands >> 14;
  const int64 wanted = threads == 1 ? 1 : divide_up(bands == 1 ? threads : 2 * threads, bands);
  return bands * max<int64>(min(min<int64>(wanted, pass.layers.count / 4), worthwhile), 1);
}

void diffuse_volume_on_cpu(const VolumePass& pass, int64 part, int64 parts) {
  if (pass.halted && *pass.halted != 0) return;
  const auto share = [](Rows all, int64 index, int64 count) {
    const auto start = [&](int64 k) { return static_cast<int32>(all.count * k / count); };
    return Rows{all.first + start(index), start(index + 1) - start(index)};
  };
  const int64 bands = divide_up(pass.rows.count, rows_in_volume_band(pass));
  thread_local std::vector<float> memory;
  const BandWalk walk{pass, share(pass.rows, part % bands, bands), memory};
  run_natively([&] { walk.run(share(pass.layers, part / bands, parts / bands)); });
}

}  // namespace stigmo::detail
