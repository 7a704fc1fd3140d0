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
  uint64 bytes = 0;       ///< about how much device memory it needs, or 0 if that is unknown
  /// The engines that were chosen for it already, but are full, retired or failed.
  std::span<const Engine* const> excluded{};

  bool is_excluded(const Engine& engine) const { return std::ranges::count(excluded, &engine) != 0; }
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
  /// may call it at once. If that engine cannot take the object, the policy is asked again. An engine that it
  /// returns for a second time gives the caller its error.
  using Policy = std::function<Engine&(const Registry& registry, const Newcomer& newcomer)>;

  /// An empty placement. In an object's options it means the registry's placement, and for a registry it
  /// means round-robin.
  Placement() = default;
  explicit Placement(Policy policy) : policy_{std::move(policy)} {}

  /// Engine (ID − 1) mod the number of engines. What that engine cannot take goes to the others in turn.
  static Placement round_robin();
  /// The engines in turn, each as often as its EngineOptions::weight says.
  static Placement weighted();
  /// The engine with the least load for its weight. Recent busy time and unfinished runs count most, and then
  /// its share of all queued tasks and of all memory in use. Ties go round-robin.
  static Placement least_loaded();
  static Placement on(Engine& engine);
  /// As `on`, and Registry::rebalance and Registry::retire leave the object there.
  static Placement pinned(Engine& engine);
  /// Where `object` is now. Registry::rebalance and Registry::retire keep the two together.
  template <class Object>
  static Placement beside(const Object& object) {
    Placement placement = on(object.engine());
    if constexpr (requires { uint64{object.id()}; }) placement.companion_ = object.id();
    return placement;
  }
  /// The placement of the first shell pattern, such as "trail*", that matches the object's name, or its kind
  /// if it has none. Round-robin if none matches.
  static Placement by_name(std::vector<std::pair<std::string, Placement>> rules);

  explicit operator bool() const { return policy_ != nullptr; }
  Engine& operator()(const Registry& registry, const Newcomer& newcomer) const;

 private:
  friend class Registry;
  using Rules = std::vector<std::pair<std::string, Placement>>;

  /// The placement that decides for an object: one that `by_name` has for it, or else this one.
  const Placement& matching(std::string_view kind, std::string_view name) const;

  Policy policy_;
  std::shared_ptr<const Rules> rules_;
  uint64 companion_ = 0;
  bool is_pinned_ = false;
};

}  // namespace stigmo
