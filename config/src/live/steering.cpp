#include "live/steering.hpp"

#include <fmt/format.h>

#include <stigmo/kernels/detail/field/field_view.hpp>

#include "model/model_text.hpp"
#include "model/schedule.hpp"

namespace stigmo::detail {
namespace {

/// Each change reads the model's events again, so they must stay few enough for that to be quick.
constexpr std::size_t max_live_changes = 20'000;
constexpr std::size_t max_stroke_points = 64;

Setting setting_from(const Json& value, const std::string& name) {
  Setting setting{.name = name, .origin = "the change"};
  if (value.is_array()) setting.value = Setting::List{};
  if (value.is_boolean()) setting.value = value.get<bool>();
  if (value.is_number()) setting.value = value.get<double>();
  if (value.is_number_integer()) setting.value = value.get<std::int64_t>();
  if (value.is_string()) setting.value = value.get<std::string>();
  if (!value.is_structured()) return setting;
  for (const auto& item : value.items()) setting.children.push_back(setting_from(item.value(), item.key()));
  return setting;
}

Json json_of(MemberType type, double value) {
  return type == MemberType::flag ? Json(value != 0) : Json(value);
}

}  // namespace

Steering::Steering(Registry& registry, const Model& model, const InstanceOptions& options)
    : registry_{registry},
      options_{options},
      first_model_{model},
      model_{model},
      world_{model.instantiate(registry, options)} {}

Steering::Steering(Registry& registry, World world)
    : registry_{registry}, world_{std::move(world)}, outline_{outline_of(world_)} {}

const Model& Steering::model() const {
  if (!model_) throw InputError{"this world has no model file"};
  return *model_;
}

void Steering::add_event(const char* action, const Json& content) {
  if (changes_ + content.size() > max_live_changes)
    throw InputError{fmt::format("a run takes at most {} changes and dabs of the brush; save it, or reset it",
                                 max_live_changes)};
  ModelSource source = *description().source;
  const bool had_events = bool{Key{source.settings}["events"]};
  Setting& events = find_or_add(source.settings, "events", "the change");
  if (had_events && !std::holds_alternative<Setting::List>(events.value)) events.children = {events};
  events.value = Setting::List{};
  events.children.push_back(
      setting_from({{"at", steps_of(world_)}, {action, content}}, std::to_string(events.children.size())));
  const Model next = model_from(std::move(source), {});
  schedule_events(world_, description_of(next));
  model_ = next;
  changes_ += content.size();
}

void Steering::set(const std::string& key, double value) {
  const std::vector<Tunable> all = tunables_of(world_);
  const auto found =
      std::ranges::find(all, key, [](const Tunable& next) { return next.owner + '.' + next.name; });
  if (found == all.end()) throw InputError{excerpt(key) + " is no parameter or rate of this world"};
  if (!model_) return make_changes(state_of(world_), {found->change_to(value)});
  // A model file gives an array as a whole.
  const std::string array = found->name.substr(0, found->name.find('['));
  Json given = array == found->name ? json_of(found->type, value) : Json::array();
  for (const Tunable& other : all) {
    if (other.owner == found->owner && other.name.starts_with(array + '['))
      given.push_back(json_of(other.type, &other == &*found ? value : shortest(other.value)));
  }
  add_event("set", {{found->owner + '.' + array, given}});
  values_[found->owner + '.' + array] = given;
}

void Steering::paint(const Json& stroke) {
  const bool is_volume = world_.depth() != 0;
  const bool is_walls = !stroke.contains("field");
  const Json& points = stroke.at("points");
  if (!points.is_array() || points.empty() || points.size() > max_stroke_points)
    throw InputError{fmt::format("a stroke has 1 to {} points", max_stroke_points)};
  Json items = Json::array();
  for (const Json& point : points) {
    Json shape{integer_in(point.at(0), 0, world_.width() - 1),
               integer_in(point.at(1), 0, world_.height() - 1)};
    if (is_volume) shape.push_back(integer_in(point.at(2), 0, world_.depth() - 1));
    shape.push_back(number_in(stroke.at("radius"), 0, is_volume ? 32 : 256));
    Json& item = items.emplace_back(Json{{is_volume ? "ball" : "disc", shape}});
    if (is_walls && stroke.value("open", false)) item["open"] = true;
    if (is_walls) continue;
    item["field"] = stroke.at("field").get<std::string>();
    item["value"] = number_in(stroke.at("value"), -value_limit, value_limit);
  }
  if (model_) return add_event(is_walls ? "walls" : "paint", items);

  const Setting list = setting_from(items, "");
  std::vector<Change> changes;
  auto walls = std::make_shared<const WallEdit>(WallEdit{.map = wall_map_of(world_)});
  for (const Key& item : Key{list}.items()) {
    if (is_walls) {
      walls = std::make_shared<const WallEdit>(
          WallEdit{walls, nullptr, describe_shape(item, {"open"}, outline_), bool{item["open"]}});
    } else {
      changes.push_back(change_of(item["field"].word_of(names_of(outline_.fields)),
                                  describe_paint(item, outline_, {"field"}), 0, 0));
    }
  }
  if (is_walls) changes = {change_of(walls, size_of(outline_.world)), removal_from_walls()};
  make_changes(state_of(world_), changes);
}

void Steering::reset(bool keeps_values) {
  model();
  ModelSource source = *description_of(*first_model_).source;
  for (const auto& item : values_.items()) {
    if (!keeps_values) break;
    Setting& setting = find_or_add(source.settings, item.key(), "the change");
    setting = setting_from(item.value(), setting.name);
  }
  const Model next = model_from(std::move(source), {});
  world_ = next.instantiate(registry_, options_);
  model_ = next;
  changes_ = 0;
  if (!keeps_values) values_.clear();
}

std::string Steering::model_text() const {
  ModelSource source = *description_of(model()).source;
  const WorldSummary summary = world_.summary().get();
  override_setting(source.settings, fmt::format("steps={}", summary.steps));
  return fmt::format("# Saved from a live view. `stigmo run` ends with the digest {:016x}.\n{}",
                     summary.digest, text_of(source));
}

}  // namespace stigmo::detail
