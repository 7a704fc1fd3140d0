#include <fnmatch.h>

#include <stigmo/scheduler/registry.hpp>

namespace stigmo {
namespace {

/// The engines that the newcomer has not passed over, from the one whose turn it is. All of them if none is
/// left.
std::vector<std::size_t> candidates(const Registry& registry, const Newcomer& newcomer) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < registry.engine_count(); ++i) {
    const std::size_t index = (newcomer.id - 1 + i) % registry.engine_count();
    if (!newcomer.is_excluded(registry.engine(index))) indices.push_back(index);
  }
  return indices.empty() ? candidates(registry, {newcomer.id}) : indices;
}

Engine& next_in_turn(const Registry& registry, const Newcomer& newcomer) {
  const std::size_t count = registry.engine_count();
  if (newcomer.excluded.empty()) return registry.engine((newcomer.id - 1) % count);
  const std::vector<std::size_t> others = candidates(registry, newcomer);
  return registry.engine(others[(newcomer.id - 1) / count % others.size()]);
}

Engine& least_loaded_engine(const Registry& registry, const Newcomer& newcomer) {
  struct Load {
    Engine* engine;
    EngineActivity activity;
    double memory;
  };
  std::vector<Load> loads;
  double all_queued = 0;
  double all_memory = 0;
  for (const std::size_t index : candidates(registry, newcomer)) {
    Engine& engine = registry.engine(index);
    const auto in_use = static_cast<double>(executor_of(engine).bytes_in_use());
    const Load& load = loads.emplace_back(
        Load{&engine, engine.activity(), in_use / static_cast<double>(engine.info().memory_bytes)});
    all_queued += static_cast<double>(load.activity.queued);
    all_memory += load.memory;
  }
  // Making an object leaves a handful of tasks and a little busy time behind, which say little about load.
  const auto score = [&](const Load& load) {
    const double work = 2 * max(load.activity.load - 0.05, 0.0) + (load.activity.runs != 0 ? 1 : 0) +
                        static_cast<double>(load.activity.queued) / (all_queued + 64);
    return (work + (all_memory == 0 ? 0 : load.memory / all_memory)) / load.engine->info().weight;
  };
  return *std::ranges::min_element(loads, {}, score)->engine;
}

/// Gives each newcomer to the engine that will then have the fewest for its weight.
class WeightedTurns {
 public:
  Engine& operator()(const Registry& registry, const Newcomer& newcomer) {
    const std::lock_guard lock{mutex_};
    placed_.resize(max(placed_.size(), registry.engine_count()));
    const std::size_t chosen = std::ranges::min(candidates(registry, newcomer), {}, [&](std::size_t index) {
      return (placed_[index] + 0.5) / registry.engine(index).info().weight;
    });
    ++placed_[chosen];
    return registry.engine(chosen);
  }

 private:
  std::mutex mutex_;
  std::vector<double> placed_;
};

}  // namespace

Engine& Placement::operator()(const Registry& registry, const Newcomer& newcomer) const {
  const Policy& policy = matching(newcomer.kind, newcomer.name).policy_;
  return policy ? policy(registry, newcomer) : next_in_turn(registry, newcomer);
}

const Placement& Placement::matching(std::string_view kind, std::string_view name) const {
  if (!rules_) return *this;
  const std::string subject{name.empty() ? kind : name};
  for (const auto& [pattern, placement] : *rules_) {
    if (fnmatch(pattern.c_str(), subject.c_str(), 0) == 0) return placement.matching(kind, name);
  }
  return *this;
}

Placement Placement::round_robin() { return Placement{next_in_turn}; }

Placement Placement::weighted() {
  return Placement{[turns = std::make_shared<WeightedTurns>()](const Registry& registry,
                                                               const Newcomer& newcomer) -> Engine& {
    return (*turns)(registry, newcomer);
  }};
}

Placement Placement::least_loaded() { return Placement{least_loaded_engine}; }

Placement Placement::on(Engine& engine) {
  return Placement{[chosen = &engine](const Registry&, const Newcomer&) -> Engine& { return *chosen; }};
}

Placement Placement::pinned(Engine& engine) {
  Placement placement = on(engine);
  placement.is_pinned_ = true;
  return placement;
}

Placement Placement::by_name(std::vector<std::pair<std::string, Placement>> rules) {
  Placement placement = round_robin();
  placement.rules_ = std::make_shared<const Rules>(std::move(rules));
  return placement;
}

}  // namespace stigmo
