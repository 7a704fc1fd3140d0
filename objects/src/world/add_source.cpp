// Adding a source to a world.
#include <fmt/format.h>

#include <stigmo/objects/detail/world_share.hpp>

#include "step/world_state.hpp"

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
  if (world->engine_rank.is_alone()) source.allocate(*part.field, edit.plan.held_rows);
  part.sources.push_back(source);
  edit.commit([source](Device& device, WorldState&, const WorldPlan&) { source.upload(device); });
}

}  // namespace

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
  detail::add_source_to(state_.lock(), field, std::move(runs), source.value, source.holds);
}

}  // namespace stigmo
