#include "program/fused_pass.hpp"

#include <algorithm>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "step/rule_launch.hpp"

namespace stigmo::detail {
namespace {

/// A wider margin costs more work than several steps a pass save. Only a single step may need more.
constexpr int32 max_margin_of_steps = 8;

/// Two blocks share a multiprocessor if they can, so that one computes while the other loads.
constexpr int32 blocks_in_multiprocessor = 2;

const RulePart* rule_of(const FusedWork& work, const WorldPlan& plan) {
  return work.cell_rules.empty() ? nullptr : &plan.cell_rules[work.cell_rules[0]];
}

/// The most rows of a tile that fit a GPU's shared memory.
int32 rows_on_gpu(const FusedParams& layout, const DeviceInfo& engine) {
  constexpr int64 driver_bytes = 1024;  // of each block's shared memory
  FusedParams row = layout;
  row.tiling.rows = 1;
  const int64 halved =
      ((engine.shared_bytes + driver_bytes) / blocks_in_multiprocessor - driver_bytes) / row.shared_bytes();
  return static_cast<int32>(
      halved >= 4 * layout.tiling.margin + 8 ? halved : engine.shared_bytes / row.shared_bytes());
}

/// The parameters of a pass that do not change from step to step. It has no tiles if none would fit.
FusedParams layout_of(const FusedWork& work, int32 steps, const WorldPlan& plan, const DeviceInfo& engine) {
  const RulePart* const rule = rule_of(work, plan);
  const int32 reach = rule ? static_cast<int32>(rule->reach) : 0;
  FusedParams layout{{.lattice = plan.domain.lattice(), .rows = plan.domain.own_rows()}};
  layout.step_margin = reach;
  for (const auto& [index, on_field] : work.fields) {
    FusedField& field = layout.fields[layout.field_count++];
    field.is_set = on_field.is_set;
    field.planes[0] = layout.planes++;
    field.planes[1] = on_field.is_set && reach != 0 ? layout.planes++ : field.planes[0];
    if (on_field.has_sources) field.fed_rows = layout.fed_fields++;
    if (on_field.diffuses) layout.step_margin = reach + 1;
  }

  Tiling& tiling = layout.tiling;
  tiling = {gpu_tile_columns, 0, steps * layout.step_margin};
  const bool is_gpu = engine.kind != EngineKind::cpu;
  if (is_gpu) {
    tiling.rows = min(rows_on_gpu(layout, engine), max_tile_rows) / gpu_band_rows * gpu_band_rows;
  } else {
    // Long rows suit a CPU's prefetcher. The planes, two for each field, fill about half of its L2 cache.
    const int64 cells = (1 << 16) / layout.field_count;
    const int64 columns = min<int64>(512, layout.lattice.width + 2 * tiling.side_margin());
    tiling.columns = static_cast<int32>(round_up(columns, 16));
    tiling.rows =
        static_cast<int32>(std::clamp<int64>(cells / tiling.columns, 6 * tiling.margin + 8, max_tile_rows));
  }
  if (tiling.own_rows() < max(tiling.margin, 8)) return layout;

  // Tiles run in waves. Shorter ones may fill the last wave better, or the only one of a small grid.
  const int64 wave = engine.processors * (is_gpu ? blocks_in_multiprocessor : 1);
  const auto time_with = [&](int32 rows) {
    const Tiling shorter{tiling.columns, rows, tiling.margin};
    const int64 tiles = shorter.count(layout.lattice.width, layout.rows.count);
    // A wave that is partly empty is somewhat faster.
    return (round_up(tiles, wave) + max(tiles, wave)) * (rows + 8);
  };
  for (int32 rows = tiling.rows; rows >= 2 * tiling.margin + 4; rows -= gpu_band_rows) {
    if (time_with(rows) < time_with(tiling.rows)) tiling.rows = rows;
  }
  layout.tile_count = max<int64>(tiling.count(layout.lattice.width, layout.rows.count), 1);
  return layout;
}

bool can_run_on_tiles(const RulePart& rule, const FusedWork& work, const WorldPlan& plan) {
  if (!rule.code->step_tile) return false;
  // Margins repeat a cell's random numbers, which a checked world would report.
  if (plan.options.check) return false;
  // A look must fit the margin, and go at most once round the world.
  const auto reach = static_cast<int32>(rule.reach);
  if (reach >= max_tile_margin || 2 * reach >= min(plan.domain.shape.width, plan.domain.shape.height))
    return false;
  // A pass keeps each FieldRef's value apart, so it cannot tell which of two to one field was set last.
  const auto is_setter = [](const FieldBinding& binding) { return binding.member.type == MemberType::field; };
  const auto is_set = [](const auto& field) { return field.second.is_set; };
  return std::ranges::count_if(rule.bindings, is_setter) == std::ranges::count_if(work.fields, is_set);
}

}  // namespace

int32 max_fused_steps(const FusedWork& work, const WorldPlan& plan, const DeviceInfo& engine) {
  const RulePart* const rule = rule_of(work, plan);
  if (work.fields.empty() || work.fields.size() > max_fused_fields) return 0;
  if (work.cell_rules.size() > 1) return 0;  // a kernel holds one rule
  if (rule && !can_run_on_tiles(*rule, work, plan)) return 0;
  // All strips must agree, whatever their engines, so a split world assumes the least shared memory of any
  // GPU.
  DeviceInfo assumed = engine;
  if (plan.domain.strips.count > 1) {
    assumed.kind = EngineKind::cuda;
    assumed.shared_bytes = 64 << 10;
  }
  int32 steps = max_steps_in_pass;
  for (; steps > 0; steps /= 2) {
    const FusedParams layout = layout_of(work, steps, plan, assumed);
    if (layout.tile_count != 0 && (steps == 1 || layout.tiling.margin <= max_margin_of_steps)) break;
  }
  return steps;
}

FusedPass::FusedPass(FusedWork work, int32 steps, const WorldPlan& plan, const DeviceInfo& engine,
                     std::vector<SumBounds>& bounds)
    : work_{std::move(work)}, layout_{layout_of(work_, steps, plan, engine)} {
  for (FusedField* field = layout_.fields; const auto& [index, on_field] : work_.fields) {
    reads(arrays::values(index), layout_.tiling.margin);
    if (on_field.changes()) swaps(arrays::values(index));
    field++->sum = on_field.stop ? static_cast<int32>(bounds.size()) : -1;
    if (on_field.stop) bounds.push_back(*on_field.stop);
  }
}

void FusedPass::launch(const Step& step) const {
  const RulePart* const rule = rule_of(work_, step.plan);
  RuleLaunch<FusedParams> launch{layout_};
  FusedParams& params = launch.params;
  params.tick = step.tick();
  params.lattice = step.plan.domain.lattice();
  params.steps = step.count;
  params.report = step.world.pass_report();
  if (rule) {
    const RuleLaunch<KernelParams> plain = cell_launch(step, work_.cell_rules[0]);
    static_cast<KernelParams&>(params) = plain.params;
    launch.env = plain.env;
    params.run_rule = rule->code->step_tile;
    for (const auto& [member, field] : rule->bindings) {
      reinterpret_cast<ConstFieldRef*>(launch.env.bytes + member.offset)->key_.index =
          static_cast<int32>(std::distance(work_.fields.begin(), work_.fields.find(field)));
    }
  }
  for (FusedField* fused = params.fields; const auto& [index, on_field] : work_.fields) {
    Field& field = step.field(index);
    fused->source = field.values();
    fused->target = on_field.changes() ? field.spare() : nullptr;
    fused->rates = field.rates();
    fused->neighbors = on_field.diffuses ? field.shape().neighbors : 0;
    fused++->sources = on_field.has_sources ? source_table(step.plan, index) : SourceTable{};
  }

  params.tile_count = params.tiling.count(params.lattice.width, params.rows.count);
  if (const std::size_t index = work_.fields.begin()->first; !rule && work_.sums() == 0) {
    // Small tiles take about four times as long a cell as large ones.
    const auto near = static_cast<int64>(step.plan.bytes(arrays::source_tiles(index)) / sizeof(uint32));
    if (4 * near <= source_tiling.count(params.lattice.width, params.rows.count)) {
      step.field(index).diffuse_rows(step.device, params.rows, step.count,
                                     {&params.tick.clock->skips[step.offset]});
      params.tiling = source_tiling;
      params.tiles = step.plan.data<uint32>(arrays::source_tiles(index));
      params.tile_count = near;
    }
  }
  step.device.launch(rule && step.device.cuda() ? rule->code->fused : fused_pass, launch);
  for (const auto& [index, on_field] : work_.fields) {
    if (on_field.changes()) step.field(index).swap_planes();
  }
}

CheckPasses::CheckPasses(std::span<const SumBounds> bounds) {
  writes(arrays::clock());
  for (const SumBounds& sum : bounds) checks_.bounds[checks_.sums++] = sum;
}

void CheckPasses::launch(const Step& step) const {
  PassChecks checks = checks_;
  checks.steps = step.count;
  PassReport* const report = step.world.pass_report();
  step.device.launch(check_pass_kernel, {1}, step.tick(), checks, step.over_all_strips(report), report);
}

}  // namespace stigmo::detail
