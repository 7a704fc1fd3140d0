#include <fnmatch.h>

#include <stigmo/scheduler/registry.hpp>

namespace stigmo {
namespace {

Engine& least_loaded_engine(const Registry& registry, const Newcomer& newcomer) {
  struct Load {
    Engine* engine;
    double work;
    double memory;
  };
  std::vector<Load> loads;
  Load total{nullptr, 0, 0};
  for (std::size_t i = 0; i < registry.engine_count(); ++i) {
    Engine& engine = registry.engine((newcomer.id - 1 + i) % registry.engine_count());
    const Load& load = loads.emplace_back(
        Load{&engine, static_cast<double>(engine.activity().queued),
             static_cast<double>(engine.memory().in_use) / static_cast<double>(engine.info().memory_bytes)});
    total = {nullptr, total.work + load.work, total.memory + load.memory};
  }
  // A handful of tasks is what any object leaves behind when it is made, and says little about load.
  const auto score = [&](const Load& load) {
    return load.work / (total.work + 64) + (total.memory == 0 ? 0 : load.memory / total.memory);
  };
  const Load* least = loads.data();
  for (const Load& load : loads) {
    if (score(load) < score(*least)) least = &load;
  }
  return *least->engine;
}

}  // namespace

Engine& Placement::operator()(const Registry& registry, const Newcomer& newcomer) const {
  return policy_ ? policy_(registry, newcomer) : registry.engine((newcomer.id - 1) % registry.engine_count());
}

Placement Placement::round_robin() { return Placement{Policy{Placement{}}}; }

Placement Placement::least_loaded() { return Placement{least_loaded_engine}; }

Placement Placement::on(Engine& engine) {
  return Placement{[chosen = &engine](const Registry&, const Newcomer&) -> Engine& { return *chosen; }};
}

Placement Placement::by_name(std::vector<std::pair<std::string, Placement>> rules) {
  return Placement{[rules = std::move(rules)](const Registry& registry, const Newcomer& newcomer) -> Engine& {
    const std::string name{newcomer.name.empty() ? newcomer.kind : newcomer.name};
    for (const auto& [pattern, placement] : rules) {
      if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return placement(registry, newcomer);
    }
    return Placement{}(registry, newcomer);
  }};
}

}  // namespace stigmo
