// What a model file says, checked and with its files read. No engine is involved until it is instantiated.
#pragma once

#include <stigmo/config/detail/output_description.hpp>
#include <stigmo/objects/detail/changes.hpp>
#include <stigmo/objects/detail/stored_map.hpp>
#include <stigmo/objects/detail/world_share.hpp>

namespace stigmo::detail {

struct ModelSource;

/// Cells of the world, as rectangles that may overlap. In a volume, rows count through the layers.
using Shape = std::vector<Rectangle>;

struct Paint {
  Shape shape;
  /// Each cell gets one of these values at random or, if `is_range`, a random value between the two.
  std::vector<float> values;
  bool is_range = false;
  float chance = 1;  ///< that a cell of the shape is painted
};

struct FieldDescription {
  std::string name;
  FieldOptions options;
  float initial = 0;
  std::shared_ptr<const StoredMap> initial_map;    ///< in place of `initial`
  std::shared_ptr<const StoredMap> diffusivities;  ///< in place of a physical field's one diffusivity
  std::vector<Paint> paints;
  std::vector<ShapedSource> sources;
};

/// A population or a cell rule.
struct RuleDescription {
  std::string name;
  Rule rule;
  Parameters parameters;
  SpawnOptions spawn;  ///< of a cell rule, only `every` counts

  /// The start of its keys and statistics, such as "agents.ants.".
  std::string key_prefix() const { return (rule.is_cell_rule() ? "cells." : "agents.") + name + '.'; }

  /// The given value of one of the rule's parameters, or else its default.
  Parameter value_of(const RuleMember& member) const {
    if (parameters.contains(member.name)) return parameters.at(member.name);
    if (member.type == MemberType::flag) return member.initial != 0;
    return member.takes_name() ? Parameter{member.initial_name} : Parameter{member.initial};
  }
};

/// New values for some keys of a field.
struct FieldSetting {
  enum Part { diffusion, evaporation, physics, sources };
  Part part;
  FieldDescription field;  ///< of which only the name and that part count
};

/// An edit of the walls that `earlier` leaves. With no `earlier`, the walls are those of `map`, or none.
struct WallEdit {
  std::shared_ptr<const WallEdit> earlier{};
  std::shared_ptr<const StoredMap> map{};
  Shape shape{};
  bool opens = false;
};

/// The changes happen in the order of the members.
struct EventDescription {
  int64 at = 0;
  std::string title{};
  std::vector<FieldSetting> fields{};
  std::vector<RuleDescription> rules{};  ///< with only the parameters that change
  std::vector<std::shared_ptr<const WallEdit>> walls{};
  std::vector<std::pair<std::string, Paint>> paints{};      ///< by field
  std::vector<std::pair<std::string, Removal>> removals{};  ///< by population
  std::vector<RuleDescription> spawns{};
};

/// Fields and rules are in order of name, so that the order of a file's tables changes no result.
struct ModelDescription {
  std::shared_ptr<const ModelSource> source;
  int64 steps = 0;
  WorldOptions world;
  bool is_hexagonal = false;
  std::shared_ptr<const StoredMap> walls;
  std::shared_ptr<const Graph> graph;
  std::vector<FieldDescription> fields;
  std::vector<RuleDescription> populations;
  std::vector<RuleDescription> cell_rules;
  std::vector<StopCondition> stop;
  std::vector<EventDescription> events;  ///< in the order in which they happen
  OutputDescription output;
};

inline MapSize size_of(const WorldOptions& world) {
  return {static_cast<int32>(world.width), static_cast<int32>(world.height), static_cast<int32>(world.depth)};
}
inline int64 rows_of(const WorldOptions& world) { return world.height * max<int64>(world.depth, 1); }

/// A world's memory to within a small factor.
double rough_bytes(const ModelDescription& model);

}  // namespace stigmo::detail
