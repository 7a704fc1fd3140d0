#pragma once

#include <stigmo/engine/engine.hpp>
#include <string_view>

namespace stigmo {

class Registry;

/// An object that is about to be placed.
struct Newcomer {
  uint64 id;
  std::string_view kind;  ///< "grid", "world", or what was given to Registry::create
  std::string_view name;  ///< from its options; may be empty
};

/// Chooses an engine for a new object. Set one for a registry, or in an object's options. No result ever
/// depends on it.
///
///   registry.set_placement(stigmo::Placement::least_loaded());
///   const auto beside_trail = stigmo::Placement::beside(trail);
///   stigmo::PheromoneGrid food{registry, {.width = 64, .height = 64, .placement = beside_trail}};
class Placement {
 public:
  /// Returns one of the registry's engines. It runs on the thread that makes the object, so several threads
  /// may call it at once.
  using Policy = std::function<Engine&(const Registry& registry, const Newcomer& newcomer)>;

  /// An empty placement. In an object's options it means the registry's placement, and for a registry it
  /// means round-robin.
  Placement() = default;
  explicit Placement(Policy policy) : policy_{std::move(policy)} {}

  /// Engine (ID − 1) mod the number of engines.
  static Placement round_robin();
  /// The engine with the lowest load: its share of all queued tasks plus its share of all memory in use. Each
  /// engine's memory in use counts as a fraction of its own total. Ties go round-robin.
  static Placement least_loaded();
  static Placement on(Engine& engine);
  /// Where `object` is now.
  template <class Object>
  static Placement beside(const Object& object) {
    return on(object.engine());
  }
  /// The placement of the first shell pattern, such as "trail*", that matches the object's name, or its kind
  /// if it has none. Round-robin if none matches.
  static Placement by_name(std::vector<std::pair<std::string, Placement>> rules);

  explicit operator bool() const { return policy_ != nullptr; }
  Engine& operator()(const Registry& registry, const Newcomer& newcomer) const;

 private:
  Policy policy_;
};

}  // namespace stigmo
