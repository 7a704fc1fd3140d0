#include "live/reports.hpp"

#include <charconv>

#include "run/statistics.hpp"

namespace stigmo::detail {
namespace {

constexpr std::size_t max_history_rows = 400;

/// Reaches from 0 to a round number a few times the value, and as far below 0 if the value may be negative.
std::vector<double> default_range(const Tunable& tunable) {
  if (tunable.owner.starts_with("fields.") && (tunable.name == "diffusion" || tunable.name == "evaporation"))
    return {0, 1};
  const double rough = tunable.value != 0                    ? 3 * std::abs(tunable.value)
                       : tunable.type == MemberType::integer ? 10
                                                             : 1;
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double high = shortest(static_cast<float>(std::ceil(rough / unit - 1e-6) * unit));
  return {tunable.value < 0 || tunable.name.starts_with("wind.") ? -high : 0, high};
}

Json json_of_member(MemberType type, double value) {
  return type == MemberType::flag ? Json(value != 0) : Json(shortest(value));
}

}  // namespace

Json controls_of(const World& world, const OutputDescription& output) {
  Json controls = Json::array();
  for (const Tunable& tunable : tunables_of(world)) {
    const auto given =
        output.controls.find(tunable.owner + '.' + tunable.name.substr(0, tunable.name.find_first_of(".[")));
    controls.push_back({{"owner", tunable.owner},
                        {"name", tunable.name},
                        {"value", json_of_member(tunable.type, tunable.value)},
                        {"is_whole", tunable.type == MemberType::integer},
                        {"range", given == output.controls.end() ? default_range(tunable) : given->second}});
  }
  return controls;
}

Json values_at(const World& world, const Json& cell) {
  const PixelGrid grid{integer_in(cell.at(0), 0, world.width() - 1),
                       integer_in(cell.at(1), 0, world.height() - 1),
                       integer_in(cell.at(2), 0, max(world.depth(), 1) - 1),
                       1,
                       1,
                       1,
                       1,
                       false};
  Json values = Json::array();
  for (const WorldField& field : world.fields()) {
    const float value = reduce_field(world, field.name(), grid)()[0];
    values.push_back(Json::array({field.name(), std::isnan(value) ? Json("wall") : Json(shortest(value))}));
  }
  return values;
}

Json agent_near(const World& world, const Json& point, double radius) {
  const double x = number_in(point.at(0), 0, world.width());
  const double y = number_in(point.at(1), 0, world.height());
  AgentChoice choice{{{"x", x - radius, x + radius}, {"y", y - radius, y + radius}}};
  if (world.depth() != 0 && point.size() > 2) {
    const double z = integer_in(point[2], 0, world.depth() - 1);
    choice.where.push_back({"z", z, z + 1});
  }
  Json nearest;
  for (const Population& population : world.populations()) {
    const ChosenAgents agents = choose_agents(world, population.name(), choice, {"x", "y"}, 4096)();
    for (std::size_t row = 0; row < agents.size(); ++row) {
      const double distance = std::hypot(agents.value(row, 0) - x, agents.value(row, 1) - y);
      if (distance > radius) continue;
      radius = distance;
      // An ID may have more digits than a number of JavaScript.
      nearest = {{"population", population.name()}, {"id", std::to_string(agents.id(row))}};
    }
  }
  return nearest;
}

Json state_of_agent(const World& world, const Json& agent) {
  const Population population = world.population(agent.at("population"));
  const std::string digits = agent.at("id");
  uint64 id = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), id);
  const Names members = names_of(columns_of(options_of(world), population.rule()));
  const ChosenAgents found = choose_agents(world, population.name(), {.ids = std::vector{id}}, members, 1)();
  Json state;
  for (std::size_t member = 0; member < members.size() * found.size(); ++member)
    state.push_back(
        Json::array({members[member], json_of_member(found.types[member], found.value(0, member))}));
  return state;
}

Json engines_of(const Registry& registry) {
  Json engines;
  const std::vector<ObjectInfo> objects = registry.objects();
  for (std::size_t index = 0; index < registry.engine_count(); ++index) {
    const Engine& engine = registry.engine(index);
    Json& entry = engines.emplace_back(Json{{"name", engine.name()},
                                            {"model", engine.info().model},
                                            {"queued", engine.activity().queued},
                                            {"busy", engine.activity().load},
                                            {"bytes", engine.memory().in_use},
                                            {"total_bytes", engine.info().memory_bytes},
                                            {"objects", Json::array()}});
    entry["object_count"] = std::ranges::count(objects, &engine, &ObjectInfo::engine);
    for (const ObjectInfo& object : objects) {
      if (object.engine == &engine && entry["objects"].size() < 8)
        entry["objects"].push_back(
            {{"kind", object.kind}, {"id", object.id}, {"name", object.name}, {"bytes", object.bytes}});
    }
  }
  return engines;
}

void History::add(const WorldSummary& summary) {
  const auto step = static_cast<double>(summary.steps);
  if (Names names = statistics_of(summary); names != names_ || (!rows_.empty() && step < rows_.back()[0])) {
    *this = {};
    names_ = std::move(names);
  }
  // The last row is always the latest, and it stays once it is far enough from the one before.
  if (!rows_.empty() &&
      (rows_.back()[0] == step || (rows_.size() > 1 && rows_.back()[0] - rows_.end()[-2][0] < min_gap_)))
    rows_.pop_back();
  std::vector<double>& row = rows_.emplace_back(1, step);
  for_each_statistic(
      summary, [&](const std::string& /*name*/, auto value) { row.push_back(static_cast<double>(value)); });
  if (rows_.size() < max_history_rows) return;
  min_gap_ = 2 * (step - rows_[0][0]) / max_history_rows;
  std::vector<std::vector<double>> kept;
  for (std::vector<double>& next : rows_) {
    if (kept.empty() || next[0] - kept.back()[0] >= min_gap_ || next[0] == step)
      kept.push_back(std::move(next));
  }
  rows_ = std::move(kept);
}

}  // namespace stigmo::detail
