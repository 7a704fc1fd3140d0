// Adding a source to a world.
#include <fmt/format.h>

#include <stigmo/objects/detail/world_share.hpp>

#include "world/plan_edit.hpp"

namespace stigmo {
namespace detail {
namespace {

void add_source_to(const std::shared_ptr<WorldState>& world, const std::string& field,
                   std::vector<CellRun> runs, float value, bool holds) {
  const PlanLock lock{world};
  const std::size_t index = world->field_index(field);
  SourcePart source{std::move(runs), value, holds};
  if (!source.runs->empty()) lock.add_source(index, std::move(source));
}

}  // namespace

void add_source(const World& world, const std::string& field, const ShapedSource& source) {
  add_source_to(state_of(world), field, runs_of(source.shape), source.value, source.holds);
}

}  // namespace detail

void World::add_source(const std::string& field, const Source& source) const {
  const detail::FieldShape shape = state_->shape();
  std::vector<detail::CellRun> runs;
  if (shape.is_volume() ? !source.cells.empty() : !source.cells_3d.empty())
    throw InputError{shape.is_volume() ? "a source's cells in a volume need a z"
                                       : "a source's cells in a plane have no z"};
  const auto add = [&](Cell3 cell) {
    if (std::min({cell.x, cell.y, cell.z}) < 0 || cell.x >= shape.width || cell.y >= shape.layer_height() ||
        cell.z >= max(shape.layers.depth, 1)) {
      throw InputError{fmt::format("a source's cell ({}, {}{}) is outside the {} world", cell.x, cell.y,
                                   shape.is_volume() ? fmt::format(", {}", cell.z) : "", shape.size_text())};
    }
    runs.push_back({shape.layers.place_of(cell).y, cell.x, cell.x + 1});
  };
  for (const Cell3 cell : source.cells_3d) add(cell);
  for (const Cell cell : source.cells) add({cell.x, cell.y, 0});
  detail::add_source_to(state_.lock(), field, std::move(runs), source.value, source.holds);
}

}  // namespace stigmo
