#pragma once

#include <functional>
#include <stigmo/scheduler/registry.hpp>
#include <string>
#include <vector>

namespace stigmo::command {

/// The engine that a check is about.
struct Subject {
  Registry& registry;
  Engine& engine;
  Registry& cpu;  ///< one CPU engine, for what has no plain reference

  /// Makes an object that lives on the engine.
  template <class Object, class Options>
  Object make(const Options& options) const {
    return on_engine([&] { return Object{registry, options}; });
  }

  /// Placement is round-robin, so this calls `create` until an object lands on the engine.
  template <class Create>
  auto on_engine(const Create& create) const {
    while (true) {
      auto object = create();
      if (&object.engine() == &engine) return object;
    }
  }
};

/// A row of `stigmo verify`. It fails by throwing an Error that says what differed.
struct Check {
  std::string name;
  std::function<void(const Subject&)> run;
};

std::vector<Check> checks_for(const Registry& registry);

}  // namespace stigmo::command
