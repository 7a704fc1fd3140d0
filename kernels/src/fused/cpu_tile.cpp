// A fused pass on a CPU, where a thread steps one tile at a time in its L2 cache; see pass.hpp.
#include <algorithm>
#include <stigmo/kernels/detail/rules/rule_code.hpp>
#include <stigmo/kernels/detail/rules/rule_guard.hpp>
#include <vector>

#include "diffusion/cpu.hpp"

namespace stigmo::detail {

extern const GpuCode fused_code;

namespace {

/// A thread's memory for tiles, which it keeps from pass to pass.
struct TileMemory {
  struct alignas(64) CacheLine {
    float cells[line_cells];
  };

  std::vector<CacheLine> planes;
  std::vector<uint8> passages;
  std::vector<int32> columns;
  std::vector<FedRow> fed_rows;
};

class CpuTile {
 public:
  CpuTile(const RuleLaunch<FusedParams>& launch, uint32 index, TileMemory& memory)
      : launch_{launch}, params_{launch.params}, memory_{memory}, cached_{params_.tile(index)} {
    // Diffusion steps pairs of rows, and reads a cell beyond either end of them.
    const int64 plane_lines = (params_.tiling.rows + 1) * pitch_ / line_cells + 2;
    memory.planes.resize(max<std::size_t>(memory.planes.size(), 2 * plane_lines * params_.field_count));
    for (int32 field = 0; field < params_.field_count; ++field) {
      cached_.values[field] = memory.planes[2 * field * plane_lines + 1].cells;
      cached_.next_values[field] = cached_.values[field] + plane_lines * line_cells;
    }
  }

  void run() {
    load();
    for (int32 step = 0; step < params_.steps; ++step) {
      feed(step);
      if (params_.run_rule && !run_rule(step))
        return static_cast<void>(atomic_add(params_.report->faults, 1));
      for (int32 field = 0; field < params_.field_count; ++field) {
        if (params_.fields[field].neighbors != 0) diffuse_field(field, step);
        if (params_.fields[field].sum >= 0) sum(field, step);
      }
    }
    store();
  }

 private:
  /// Copies a row of the grid to the tile. Cells beyond a closed edge get `beyond`.
  template <class T>
  void load_row(const T* plane, int32 y, TileArea area, T beyond, T* tile) const {
    const Lattice& lattice = params_.lattice;
    const int32 row = cached_.tile.row(lattice, y);
    for (int32 x = area.first.x, count = 0; x < area.end.x; x += count) {
      const int32 column = memory_.columns[x];
      count = column < 0 ? 1 : min(area.end.x - x, lattice.width - column);
      T* const to = tile + y * pitch_ + x;
      (column | row) < 0 ? std::fill_n(to, count, beyond)
                         : std::copy_n(plane + lattice.offset({column, row}), count, to);
    }
  }

  void load() {
    const Lattice& lattice = params_.lattice;
    const TileArea area = params_.valid_before(cached_.tile, 0);
    memory_.columns.resize(pitch_);
    for (int32 x = 0; x < pitch_; ++x) memory_.columns[x] = cached_.tile.column(lattice, x);
    cached_.columns = memory_.columns.data();
    if (lattice.passages || cached_.tile.crosses_closed_edge(lattice, area)) load_passages(area);

    memory_.fed_rows.resize(int64{params_.field_count} * params_.tiling.rows);
    for (int32 index = 0; index < params_.field_count; ++index) {
      const FusedField& field = params_.fields[index];
      // A rule skips walls, so both planes must hold 0 there.
      if (cached_.passages && field.is_set)
        std::fill_n(cached_.next_values[index], area.end.y * pitch_, 0.0F);
      for (int32 y = area.first.y; y < area.end.y; ++y) {
        load_row(field.source, y, area, 0.0F, cached_.values[index]);
        for (int32 bound = 0; bound < 4 && field.sources.count != 0; ++bound)
          fed_row(index, y).bounds[bound] = params_.fed_bound(cached_.tile, field.sources, y, bound);
      }
    }
  }

  void load_passages(TileArea area) {
    const Lattice& lattice = params_.lattice;
    memory_.passages.assign((params_.tiling.rows + 1) * pitch_, 0xFF);
    uint8* const passages = memory_.passages.data();
    for (int32 y = area.first.y; y < area.end.y; ++y) {
      if (lattice.passages) {
        load_row(lattice.passages, y, area, wall_passages, passages);
        continue;
      }
      const int32 row = cached_.tile.row(lattice, y);
      for (int32 x = area.first.x; x < area.end.x; ++x) {
        const int32 column = memory_.columns[x];
        passages[y * pitch_ + x] = (column | row) < 0 ? wall_passages : lattice.edge_passages({column, row});
      }
    }
    cached_.passages = passages;
  }

  FedRow& fed_row(int32 field, int32 y) const { return memory_.fed_rows[field * params_.tiling.rows + y]; }

  void feed(int32 step) const {
    const TileArea area = params_.valid_before(cached_.tile, step);
    for (int32 field = 0; field < params_.field_count; ++field) {
      const SourceTable& sources = params_.fields[field].sources;
      for (int32 y = area.first.y; sources.count != 0 && y < area.end.y; ++y) {
        params_.feed_row({0, 1}, cached_.tile, sources, fed_row(field, y), cached_.values[field] + y * pitch_,
                         cached_.passages ? cached_.passages + y * pitch_ : nullptr);
      }
    }
  }

  /// Returns false if the rule traps or is at fault.
  bool run_rule(int32 step) {
    cached_.step = step;
    cached_.area = params_.valid_before(cached_.tile, step).widened(-static_cast<int32>(params_.reach));
    const auto body = [](void* state, volatile int64& /*progress*/) {
      auto& tile = *static_cast<CpuTile*>(state);
      tile.is_at_fault_ = tile.params_.run_rule(&tile.launch_, tile.cached_);
    };
    if (!params_.guard->survives(body, this) || is_at_fault_) return false;
    for (int32 field = 0; field < params_.field_count; ++field) {
      if (params_.fields[field].is_set) std::swap(cached_.values[field], cached_.next_values[field]);
    }
    return true;
  }

  void diffuse_field(int32 index, int32 step) {
    const FusedField& field = params_.fields[index];
    const auto [first, end] = params_.valid_before(cached_.tile, step + 1);
    const Lattice tile{pitch_, params_.tiling.rows, pitch_, Edges::box, field.neighbors, cached_.passages};
    step_interior({cached_.values[index], cached_.next_values[index], tile, field.rates},
                  {first.x & -line_cells, first.y},
                  {static_cast<int32>(round_up(end.x, line_cells)), end.y + (end.y - first.y) % 2});
    std::swap(cached_.values[index], cached_.next_values[index]);
  }

  /// Each column is added up in float32, and the columns in double.
  void sum(int32 field, int32 step) const {
    const TileArea own = cached_.tile.own;
    double total = 0;
    double magnitude = 0;
    run_natively([&] {
      constexpr int32 columns = 32;
      for (int32 first = own.first.x; first < own.end.x; first += columns) {
        const int32 count = min(own.end.x - first, columns);
        float sums[columns] = {};
        float magnitudes[columns] = {};
        for (int32 y = own.first.y; y < own.end.y; ++y) {
          const float* const cells = cached_.values[field] + y * pitch_ + first;
          for (int32 x = 0; x < count; ++x) {
            sums[x] += cells[x];
            magnitudes[x] += abs(cells[x]);
          }
        }
        for (int32 x = 0; x < count; ++x) {
          total += sums[x];
          magnitude += magnitudes[x];
        }
      }
    });
    params_.report->sums[params_.fields[field].sum][step].add_tile(static_cast<float>(total),
                                                                   static_cast<float>(magnitude));
  }

  void store() const {
    const Cell corner = cached_.tile.corner;
    const TileArea own = cached_.tile.own;
    for (int32 field = 0; field < params_.field_count; ++field) {
      float* const target = params_.fields[field].target;
      for (int32 y = own.first.y; target && y < own.end.y; ++y) {
        std::copy_n(cached_.values[field] + y * pitch_ + own.first.x, own.end.x - own.first.x,
                    target + params_.lattice.offset({corner.x + own.first.x, corner.y + y}));
      }
    }
  }

  const RuleLaunch<FusedParams>& launch_;
  const FusedParams& params_;
  TileMemory& memory_;
  int32 pitch_ = params_.tiling.columns;
  CachedTile cached_;
  bool is_at_fault_ = false;
};

GpuLaunch plan_tiles_on_gpu(const RuleLaunch<FusedParams>& launch, const GpuLimits& /*limits*/) {
  return plan_fused_pass("fused_pass_entry", launch.params);
}

int64 plan_tiles_on_cpu(const RuleLaunch<FusedParams>& launch, int32 /*threads*/) {
  return launch.params.tile_count;
}

void run_tile_on_cpu(const RuleLaunch<FusedParams>& launch, int64 tile, int64 /*tiles*/) {
  thread_local TileMemory memory;
  if (!launch.params.tick.is_halted()) CpuTile{launch, static_cast<uint32>(tile), memory}.run();
}

}  // namespace

constinit const FusedProgram fused_pass =
    make_program<RuleLaunch<FusedParams>, plan_tiles_on_gpu, plan_tiles_on_cpu, run_tile_on_cpu>("fused_pass",
                                                                                                 fused_code);

}  // namespace stigmo::detail
