#include "plan/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/kernels/detail/field/field_kernels.hpp>
#include <stigmo/kernels/detail/fused/pass.hpp>

#include "plan/plan.hpp"

namespace stigmo::detail {
namespace {

struct FedRun : CellRun {
  const SourcePart* source;
};

/// The runs of all the field's sources in the held rows, in the order of the sources.
std::vector<FedRun> held_runs(const WorldPlan& plan, std::size_t field) {
  std::vector<FedRun> runs;
  for (const SourcePart& source : plan.fields[field].sources) {
    for (const CellRun run : *source.runs) {
      if (plan.domain.held_rows.contain(run.y, plan.domain.shape.height)) runs.push_back({run, &source});
    }
  }
  return runs;
}

uint64 bytes_of_sources(const WorldPlan& plan, Array array) {
  uint64 cells = 0;
  for (const FedRun& run : held_runs(plan, array.owner)) cells += run.end - run.x;
  return cells * sizeof(FedCell);
}

/// The table passes through the host a few rows at a time.
void upload_sources(Device& device, const WorldPlan& plan, Array array) {
  std::vector<FedRun> runs = held_runs(plan, array.owner);
  std::ranges::stable_sort(runs, {}, &CellRun::y);
  auto* next = plan.data<FedCell>(array);
  for (auto run = runs.begin(); run != runs.end();) {
    std::vector<FedCell> piece;
    for (; run != runs.end() && (piece.size() < 1 << 18 || piece.back().cell().y == run->y); ++run) {
      for (int32 x = run->x; x < run->end; ++x)
        piece.push_back({static_cast<uint32>(run->y), true, true, static_cast<uint32>(x), run->source->holds,
                         run->source->value});
    }
    if (!std::ranges::is_sorted(piece, {}, &FedCell::key)) std::ranges::stable_sort(piece, {}, &FedCell::key);
    for (std::size_t i = 1; i < piece.size(); ++i)
      piece[i].is_first = piece[i - 1].is_last = piece[i - 1].key() != piece[i].key();
    device.write(next, piece.data(), std::ssize(piece));
    device.synchronize(Stream::compute);
    next += piece.size();
  }
}

/// Calls `visit(tile)` for each tile along one axis that has a cell of [first, end), perhaps several times.
/// The tiles cover `tiled`, and the axis is taken to wrap after `length` cells.
template <class Visit>
void for_each_tile_along(int64 first, int64 end, int32 tile_size, Rows tiled, int32 length,
                         const Visit& visit) {
  for (const int64 lap : {-length, 0, length}) {
    const int64 from = max<int64>(first + lap - tiled.first, 0);
    const int64 to = min<int64>(end + lap - tiled.first, tiled.count);
    for (int64 tile = from / tile_size; from < to && tile * tile_size < to; ++tile) visit(tile);
  }
}

std::vector<uint32> tiles_near_sources(const WorldPlan& plan, std::size_t field) {
  const FieldShape& shape = plan.domain.shape;
  if (!shape.is_square()) return {};
  const Rows rows = plan.domain.own_rows();
  const int32 margin = source_tiling.margin;
  const int64 across = source_tiling.tiles_across(shape.width);
  std::vector<bool> is_near(source_tiling.count(shape.width, rows.count));
  for (const FedRun& run : held_runs(plan, field)) {
    for_each_tile_along(
        run.y - margin, run.y + 1 + margin, source_tiling.own_rows(), rows, shape.height, [&](int64 y) {
          for_each_tile_along(run.x - margin, run.end + margin, source_tiling.own_columns(), {0, shape.width},
                              shape.width, [&](int64 x) { is_near[y * across + x] = true; });
        });
  }
  std::vector<uint32> tiles;
  for (uint32 tile = 0; tile < is_near.size(); ++tile) {
    if (is_near[tile]) tiles.push_back(tile);
  }
  return tiles;
}

uint64 bytes_of_source_tiles(const WorldPlan& plan, Array array) {
  return tiles_near_sources(plan, array.owner).size() * sizeof(uint32);
}

void upload_source_tiles(Device& device, const WorldPlan& plan, Array array) {
  const std::vector<uint32> tiles = tiles_near_sources(plan, array.owner);
  device.write(plan.data<uint32>(array), tiles.data(), std::ssize(tiles));
  device.synchronize(Stream::compute);
}

}  // namespace

constinit const ArrayKind arrays::source_tiles{"sources", ArrayKind::field, ArrayKind::constant,
                                               bytes_of_source_tiles, upload_source_tiles};
constinit const ArrayKind arrays::sources{"sources", ArrayKind::field, ArrayKind::constant, bytes_of_sources,
                                          upload_sources};

SourceTable source_table(const WorldPlan& plan, std::size_t field) {
  const Array table = arrays::sources(field);
  return {plan.data<FedCell>(table), static_cast<int64>(plan.bytes(table) / sizeof(FedCell))};
}

std::vector<CellRun> runs_of(std::span<const Rectangle> shape) {
  std::vector<CellRun> runs;
  for (const Rectangle area : shape) {
    for (int64 y = area.y; y < area.y + area.height; ++y)
      runs.push_back(
          {static_cast<int32>(y), static_cast<int32>(area.x), static_cast<int32>(area.x + area.width)});
  }
  return runs;
}

std::vector<CellRun> merged_runs(std::vector<CellRun> cells) {
  std::ranges::sort(cells, {}, [](CellRun run) { return std::pair{run.y, run.x}; });
  std::vector<CellRun> merged;
  for (const CellRun run : cells) {
    if (merged.empty() || merged.back().y != run.y || merged.back().end < run.x) merged.push_back(run);
    merged.back().end = max(merged.back().end, run.end);
  }
  return merged;
}

SourcePart::SourcePart(std::vector<CellRun> cells, float source_value, bool holds_value)
    : value{source_value}, holds{holds_value} {
  // Adding a float32 again and again stalls before 2^26 times it, which keeps a cell within the limit.
  const float limit = holds ? value_limit : value_limit * 0x1p-26F;
  if (!(abs(value) <= limit))
    throw InputError{fmt::format("a source's value must be within ±{:g}, not {}", limit, value)};
  runs = std::make_shared<const std::vector<CellRun>>(merged_runs(std::move(cells)));
}

}  // namespace stigmo::detail
