// The kernel of a fused pass, in which a block steps one tile in shared memory; see pass.hpp. A pass moves 4
// bytes a cell for each field that it reads and 4 for each that it changes. For GPUs only.
#pragma once

#include <stigmo/kernels/detail/fused/gpu_fields.hpp>
#include <stigmo/kernels/detail/fused/tile_rule.hpp>

namespace stigmo::detail {

/// All of a block's threads make the same calls.
class TileBlock {
 public:
  explicit TileBlock(const FusedParams& params) : params_{params}, tile_{params.tile(blockIdx.x)} {}

  /// `run_rule(step)` runs the cell rule, and returns whether it was at fault in any thread.
  template <class RunRule>
  void run(const RunRule& run_rule) {
    load();
    STIGMO_ROLLED
    for (int32 step = 0; step < params_.steps; ++step) {
      if (params_.fed_fields != 0) feed(step);
      if (run_rule(step)) {
        if (threadIdx.x == 0) atomic_add(params_.report->faults, 1);
        return;  // or else the rule would go on with values that no run gives it
      }
      diffuse_and_sum(step);
    }
    store();
    report_sums();
  }

  template <class Declared>
  bool run_rule(const typename Declared::Env& env, int32 step) const {
    params_.reach == 0 ? __syncwarp() : __syncthreads();
    bool is_at_fault = false;
    if constexpr (TileRule<Declared>::is_pointwise) {
      is_at_fault =
          passages_ == 0 ? run_on_quads<Declared, false>(env, step) : run_on_quads<Declared, true>(env, step);
    } else {
      is_at_fault =
          passages_ == 0 ? run_on_cells<Declared, false>(env, step) : run_on_cells<Declared, true>(env, step);
    }
    return __syncthreads_or(is_at_fault) != 0;
  }

 private:
  template <class Visit>
  void for_each_field(const Visit& visit) const {
    STIGMO_ROLLED
    for (int32 index = 0; index < params_.field_count; ++index) visit(params_.fields[index]);
  }

  /// Where the field's values are before a step's rule has run.
  uint32 plane(const FusedField& field, int32 step) const {
    return field.planes[step & 1] * params_.plane_bytes();
  }
  FedRow& fed_row(const FusedField& field, int32 y) const {
    return (&shared_at<FedRow>(params_.fed_rows_start()))[field.fed_rows * params_.tiling.rows + y];
  }

  void load() {
    const Lattice& lattice = params_.lattice;
    const TileArea area = params_.valid_before(tile_, 0);
    for_each_field([&](const FusedField& field) {
      load_band(lattice, tile_, area, band_, field.source, 0.0F, plane(field, 0));
      STIGMO_ROLLED
      for (int32 y = band_.first; y < band_.end && field.planes[1] != field.planes[0]; ++y)
        lane_quad<float4>(plane(field, 1), y) = {};
      // Each search is a chain of loads, so each gets a lane.
      static_assert(4 * gpu_band_rows <= 32);
      const int32 y = band_.first + lane_in_warp() / 4;
      if (field.sources.count != 0 && y < band_.end)
        fed_row(field, y).bounds[lane_in_warp() % 4] =
            params_.fed_bound(tile_, field.sources, y, lane_in_warp() % 4);
    });
    const TileArea loaded{{0, area.first.y}, {gpu_tile_columns, area.end.y}};
    const bool may_be_obstructed = lattice.passages || tile_.crosses_closed_edge(lattice, loaded);
    if (__syncthreads_or(may_be_obstructed && load_passages(params_, tile_, band_)))
      passages_ = params_.passages_start();
  }

  void feed(int32 step) const {
    __syncwarp();
    for_each_field([&](const FusedField& field) {
      if (field.sources.count == 0) return;
      const bool is_fed =
          lane_in_warp() < gpu_band_rows && !fed_row(field, band_.first + lane_in_warp()).is_empty();
      // The lanes take a row at a time where few rows have sources, and otherwise all rows at once.
      const uint32 rows = __ballot_sync(whole_warp, is_fed);
      const int32 shift = __popc(rows) <= 2 ? 5 : 2;
      STIGMO_ROLLED
      for (int32 n = lane_in_warp() >> shift; rows >> n != 0; n += 32 >> shift) {
        if ((rows >> n & 1) == 0) continue;
        const int32 y = band_.first + n;
        params_.feed_row({lane_in_warp() & ((1 << shift) - 1), 1 << shift}, tile_, field.sources,
                         fed_row(field, y), &shared_at<float>(plane(field, step)) + y * gpu_tile_columns,
                         passages_ == 0 ? nullptr : &shared_at<uint8>(passages_) + y * gpu_tile_columns);
      }
    });
  }

  /// A lane holds four adjacent cells of each field in registers. The rule runs on the whole width of the
  /// tile, since even its stale cells hold nothing but blends of real values.
  template <class Declared, bool obstructed>
  bool run_on_quads(const typename Declared::Env& env, int32 step) const {
    using Rule = TileRule<Declared>;
    float4 quads[max(Rule::bound_fields, 1)];
    Rule rule{params_,
              env,
              first_tick_ + step,
              0,
              nullptr,
              [&](const ConstFieldRef& field, bool /*is_next*/) { return &quads[field.place_].x; }};
    uint32 planes[max(Rule::bound_fields, 1)];
    rule.for_each_field([&](const ConstFieldRef& field, bool /*is_set*/) {
      planes[field.place_] = plane(params_.fields[field.key_.index], 0);
    });
    int32 columns[lane_cells];
#pragma unroll
    for (int32 i = 0; i < lane_cells; ++i)
      columns[i] = tile_.column(params_.lattice, lane_cells * lane_in_warp() + i);
    typename Rule::Violations violations;
    const Band band = band_.within(params_.valid_before(tile_, step));
    STIGMO_ROLLED
    for (int32 y = band.first; y < band.end; ++y) {
      const int32 row = tile_.row(params_.lattice, y);
      const LaneBytes passages{obstructed ? lane_quad<uint32>(passages_, y) : ~0U};
      rule.for_each_field([&](const ConstFieldRef& field, bool /*is_set*/) {
        quads[field.place_] = lane_quad<float4>(planes[field.place_], y);
      });
#pragma unroll
      for (int32 i = 0; i < lane_cells; ++i) {
        if (passages[i] != wall_passages) rule.store({i, 0}, rule.run({columns[i], row}, {i, 0}, violations));
      }
      rule.for_each_field([&](const ConstFieldRef& field, bool is_set) {
        if (is_set) lane_quad<float4>(planes[field.place_], y) = quads[field.place_];
      });
    }
    return violations.is_at_fault();
  }

  /// A lane takes every 32nd cell of a row, so that the lanes' loads have no bank conflicts.
  template <class Declared, bool obstructed>
  bool run_on_cells(const typename Declared::Env& env, int32 step) const {
    const uint8* const passages = obstructed ? &shared_at<uint8>(passages_) : nullptr;
    TileRule<Declared> rule{
        params_,
        env,
        first_tick_ + step,
        gpu_tile_columns,
        passages,
        [&](const ConstFieldRef& field, bool is_next) {
          return &shared_at<float>(plane(params_.fields[field.key_.index], step + is_next));
        }};
    const TileArea area = params_.valid_before(tile_, step).widened(-static_cast<int32>(params_.reach));
    const Band band = band_.within(area);
    // Rather than branch, a lane outside the area repeats the work of the nearest lane inside it.
    int32 places[lane_cells];
    int32 columns[lane_cells];
#pragma unroll
    for (int32 i = 0; i < lane_cells; ++i) {
      places[i] = max(area.first.x, min(32 * i + lane_in_warp(), area.end.x - 1));
      columns[i] = tile_.column(params_.lattice, places[i]);
    }
    typename TileRule<Declared>::Violations violations;
    STIGMO_ROLLED
    for (int32 y = band.first; y < band.end; ++y) {
      const int32 row = tile_.row(params_.lattice, y);
      typename TileRule<Declared>::Result results[lane_cells]{};
#pragma unroll
      for (int32 i = 0; i < lane_cells; ++i) {
        if (!obstructed || passages[y * gpu_tile_columns + places[i]] != wall_passages)
          results[i] = rule.run({columns[i], row}, {places[i], y}, violations);
      }
      __syncwarp();  // with a reach of 0, the rule sets the plane that it reads
#pragma unroll
      for (int32 i = 0; i < lane_cells; ++i) {
        if (places[i] == 32 * i + lane_in_warp()) rule.store({places[i], y}, results[i]);
      }
    }
    return violations.is_at_fault();
  }

  void diffuse_and_sum(int32 step) {
    const Band band = band_.within(params_.valid_before(tile_, step + 1));
    for_each_field([&](const FusedField& field) {
      const uint32 values = plane(field, step + 1);
      if (field.neighbors != 0)
        diffuse_band_of_tile(values, passages_, band_.first, band.first >= band.end, field.rates,
                             field.neighbors);
      if (field.sum < 0) return;
      const float2 sums = sum_band(values, band_.within(tile_.own), tile_.own);
      if (lane_in_warp() == field.sum * max_steps_in_pass + step) sums_ = sums;
    });
  }

  void store() const {
    const int32 x = lane_cells * lane_in_warp();
    if (x < tile_.own.first.x || x >= tile_.own.end.x) return;
    const Band band = band_.within(tile_.own);
    const Lattice& lattice = params_.lattice;
    const int64 first = lattice.offset({tile_.corner.x + x, tile_.corner.y + band.first});
    for_each_field([&](const FusedField& field) {
      if (!field.target) return;
      for (int32 y = band.first; y < band.end; ++y) {
        const int64 offset = first + (y - band.first) * lattice.pitch;
        *reinterpret_cast<float4*>(in_global(field.target) + offset) =
            lane_quad<float4>(plane(field, params_.steps), y);
      }
    });
  }

  void report_sums() const {
    bool has_sums = false;
    for_each_field([&](const FusedField& field) { has_sums |= field.sum >= 0; });
    if (!has_sums) return;
    // The planes are free now, and have space for this.
    float2* const all = &shared_at<float2>(0);
    __syncthreads();
    all[threadIdx.x] = sums_;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    float2 total{};
    for (uint32 thread = threadIdx.x; thread < blockDim.x; thread += 32)
      total = {total.x + all[thread].x, total.y + all[thread].y};
    if (total.y != 0)
      params_.report->sums[threadIdx.x / max_steps_in_pass][threadIdx.x % max_steps_in_pass].add_tile(
          total.x, total.y);
  }

  const FusedParams& params_;
  FusedTile tile_;
  Band band_ = Band::of_warp();
  int64 first_tick_ = params_.tick.number();
  uint32 passages_ = 0;  ///< where they start in shared memory, or 0 if nothing obstructs the tile
  float2 sums_{};        ///< the warp's part of the report's estimate that has this lane's index
  static_assert(max_estimated_sums * max_steps_in_pass <= 32);
};

template <class Declared>
void run_fused_pass(const RuleLaunch<FusedParams, typename Declared::Env>& launch) {
  if constexpr (can_run_on_tiles<Declared>) {
    if (launch.params.tick.is_halted()) return;
    TileBlock block{launch.params};
    block.run([&](int32 step) { return block.run_rule<Declared>(launch.env, step); });
  }
}

}  // namespace stigmo::detail
