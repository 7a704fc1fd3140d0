#include "sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/objects/detail/world_share.hpp>

#include "world_state.hpp"

namespace stigmo {
namespace detail {
namespace {

void add_source_to(const std::shared_ptr<WorldState>& world, const std::string& field,
                   std::vector<CellRun> runs, float value, bool holds) {
  PlanEdit edit{world};
  const std::size_t index = edit.plan.field_index(field);
  const bool is_empty = runs.empty();
  SourcePart source{std::move(runs), value, holds};
  if (is_empty) return;
  FieldPart& part = edit.plan.fields[index];
  if (world->member.is_alone()) source.allocate(*part.field, edit.plan.held_rows);
  part.sources.push_back(source);
  edit.commit([source](Device& device, WorldState&, const WorldPlan&) { source.upload(device); });
}

}  // namespace

SourcePart::SourcePart(std::vector<CellRun> runs, float source_value, bool holds_value)
    : value{source_value}, holds{holds_value} {
  // Adding a float32 again and again stalls before 2^26 times it, which keeps a cell within the limit.
  const float limit = holds ? value_limit : value_limit * 0x1p-26F;
  if (!(abs(value) <= limit))
    throw InputError{fmt::format("a source's value must be within ±{:g}, not {}", limit, value)};

  std::ranges::sort(runs, {}, [](CellRun run) { return std::pair{run.y, run.x}; });
  std::vector<CellRun> merged;
  for (const CellRun run : runs) {
    if (merged.empty() || merged.back().y != run.y || merged.back().end < run.x) merged.push_back(run);
    merged.back().end = max(merged.back().end, run.end);
  }
  runs_ = std::make_shared<const std::vector<CellRun>>(std::move(merged));
}

template <class Visit>
void SourcePart::for_each_listed_run(const Visit& visit) const {
  for (const CellRun run : *runs_) {
    if (rows_.contain(run.y, height_)) visit(run);
  }
}

void SourcePart::allocate(const Field& field, Rows rows) {
  rows_ = rows;
  height_ = field.shape().height;
  count = 0;
  for_each_listed_run([&](CellRun run) { count += run.end - run.x; });
  cells = {field.executor(), count * sizeof(Cell), "a source of " + field.name()};
}

void SourcePart::upload(Device& device) const {
  std::vector<Cell> piece;
  int64 written = 0;
  for_each_listed_run([&](CellRun run) {
    for (int32 x = run.x; x < run.end; ++x) piece.push_back({x, run.y});
    if (piece.size() < 1 << 18 && written + std::ssize(piece) < count) return;
    device.write(cells.as<Cell>() + written, piece.data(), std::ssize(piece));
    device.synchronize(Lane::compute);
    written += std::ssize(piece);
    piece.clear();
  });
}

void add_source(const World& world, const std::string& field, const ShapedSource& source) {
  std::vector<CellRun> runs;
  for (const Rectangle area : source.shape) {
    for (int64 y = area.y; y < area.y + area.height; ++y)
      runs.push_back(
          {static_cast<int32>(y), static_cast<int32>(area.x), static_cast<int32>(area.x + area.width)});
  }
  add_source_to(state_of(world), field, std::move(runs), source.value, source.holds);
}

}  // namespace detail

void World::add_source(const std::string& field, const Source& source) const {
  const detail::FieldShape shape = state_->plan()->shape;
  std::vector<detail::CellRun> runs;
  for (const Cell cell : source.cells) {
    if (cell.x < 0 || cell.x >= shape.width || cell.y < 0 || cell.y >= shape.height) {
      throw InputError{fmt::format("a source's cell ({}, {}) is outside the {} × {} world", cell.x, cell.y,
                                   shape.width, shape.height)};
    }
    runs.push_back({cell.y, cell.x, cell.x + 1});
  }
  add_source_to(state_.lock(), field, std::move(runs), source.value, source.holds);
}

}  // namespace stigmo
