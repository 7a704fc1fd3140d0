// Turns the description of a model's events into changes of a world.
#include "model/schedule.hpp"

#include "model/describe.hpp"

#include <algorithm>
#include <set>
#include <stigmo/kernels/detail/random.hpp>

#include "model/first_values.hpp"

namespace stigmo::detail {
namespace {

Change setting_of(FieldSetting::Part part, const FieldDescription& field) {
  if (part == FieldSetting::diffusion) return new_diffusion(field.name, field.options.diffusion);
  if (part == FieldSetting::evaporation) return new_evaporation(field.name, field.options.evaporation);
  if (part == FieldSetting::physics) return new_physics(field.name, field.options, field.diffusivities);
  return new_sources(field.name, field.sources);
}

class Schedule {
 public:
  explicit Schedule(const ModelDescription& model) : model_{model} {}

  void add(const EventDescription& event) {
    if (event.at != events.back().at) draws_.clear();
    events.push_back({event.at, event.title});
    for (const auto& [part, field] : event.fields) {
      add(setting_of(part, field),
          setting_of(part, *std::ranges::find(model_.fields, field.name, &FieldDescription::name)));
    }
    for (const RuleDescription& part : event.rules) {
      for (const auto& [name, value] : part.parameters)
        add(new_parameters(part.name, {{name, value}}),
            new_parameters(part.name, {{name, first_value(part, name)}}));
    }
    std::vector<Change>& changes = events.back().changes;
    if (!event.walls.empty()) {
      add(change_of(event.walls.back(), size_of(model_.world)),
          new_walls([map = model_.walls] { return map; }));
      changes.push_back(removal_from_walls());
    }
    for (const auto& [field, paint] : event.paints)
      changes.push_back(change_of(field, paint, model_.world.seed, next_stream(field, event.at)));
    for (auto [population, which] : event.removals) {
      which.random_key = next_stream(population, event.at);
      changes.push_back(removal(population, which));
    }
    for (const RuleDescription& part : event.spawns) changes.push_back(addition(part.name, part.spawn));
  }

  std::vector<WorldEvent> events{{.at = -1, .title = "the model"}};

 private:
  /// `first` puts back what the model has before any event.
  void add(Change change, Change first) {
    if (subjects_.insert(change.subject).second) events.front().changes.push_back(std::move(first));
    events.back().changes.push_back(std::move(change));
  }

  Parameter first_value(const RuleDescription& changed, const std::string& name) const {
    const auto& parts = changed.rule.is_cell_rule() ? model_.cell_rules : model_.populations;
    const std::vector<RuleMember> members = changed.rule.parameters();
    return std::ranges::find(parts, changed.name, &RuleDescription::name)
        ->value_of(*std::ranges::find(members, name, &RuleMember::name));
  }

  /// Random draws depend on no event at another step, or for another field or population.
  uint64 next_stream(const std::string& name, int64 at) {
    return derive(derive(~hash_name(name.c_str()), at), draws_[name]++);
  }

  const ModelDescription& model_;
  std::set<std::string> subjects_;
  std::map<std::string, uint64> draws_;  ///< at the present step, by field or population
};

}  // namespace

Change change_of(const std::string& field, const Paint& paint, uint64 seed, uint64 stream) {
  int64 top = INT32_MAX;
  int64 bottom = 0;
  for (const Rectangle area : paint.shape) {
    top = min(top, area.y);
    bottom = max(bottom, area.y + area.height);
  }
  const Rows rows =
      paint.shape.empty() ? Rows{} : Rows{static_cast<int32>(top), static_cast<int32>(bottom - top)};
  return painting(field, rows, std::bind_front(paint_band, paint, seed, stream));
}

Change change_of(std::shared_ptr<const WallEdit> edit, MapSize size) {
  return new_walls([last = std::move(edit), size] { return walls_after(last.get(), size); });
}

void schedule_events(const World& world, const ModelDescription& model) {
  if (model.events.empty()) return;
  Schedule schedule{model};
  for (const EventDescription& event : model.events) schedule.add(event);
  set_events(world, std::make_shared<const std::vector<WorldEvent>>(std::move(schedule.events)));
}

}  // namespace stigmo::detail
