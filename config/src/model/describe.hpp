// Turns a model's settings into its description, one table at a time.
#pragma once

#include <stigmo/config/detail/model_description.hpp>

#include "model/model_files.hpp"

namespace stigmo::detail {

ModelDescription describe_model(std::shared_ptr<const ModelSource> source);

/// The world's first walls: a map, or a list of maps and shapes.
std::shared_ptr<const StoredMap> describe_walls(const Key& key, ModelDescription& model);
/// One item of such a list.
std::shared_ptr<const WallEdit> describe_wall_edit(const Key& item, std::shared_ptr<const WallEdit> earlier,
                                                   ModelDescription& model);
std::shared_ptr<const StoredMap> walls_after(const WallEdit* edit, MapSize size);

/// As much of a description as views and records refer to. It has no source.
ModelDescription outline_of(const World& world);

/// Refuses a name that would not do for a file on every system.
void check_plain_name(const Key& key, const std::string& name);

FieldDescription describe_field(const Key& table, ModelDescription& model);
/// Reads a map that must fit the world, and that gives the world any side it still lacks.
std::shared_ptr<const StoredMap> describe_map(const Key& key, ModelDescription& model, MapUse use);
/// Reads the keys of a physical field, if the table has any.
void describe_physics(const Key& table, ModelDescription& model, FieldDescription& field);
/// Checks a physical field against the whole model.
void check_physics(const Key& table, const ModelDescription& model, const FieldDescription& field);

// These functions need the world's size to be known.

Rectangle describe_rectangle(const Key& key, const WorldOptions& world);
Box describe_box(const Key& key, const WorldOptions& world);
/// Reads the shape from a table that may hold `other_keys` too. With no shape given, it is the whole world.
Shape describe_shape(const Key& table, Names other_keys, const ModelDescription& model);
Paint describe_paint(const Key& table, const ModelDescription& model, Names other_keys = {});
ShapedSource describe_source(const Key& table, const ModelDescription& model);

// These functions need the fields as well.

RuleDescription describe_population(const Key& table, const ModelDescription& model);
RuleDescription describe_cell_rule(const Key& table, const ModelDescription& model);
/// The keys for a rule's members. An array has one key.
Names key_names(const std::vector<RuleMember>& members);
Parameters describe_parameters(const Key& table, const Rule& rule, const ModelDescription& model);
/// Reads `count`, `region`, `centered`, `from` and `state`. In a table that also `has_parameters` of the
/// rule, a parameter keeps its name.
void describe_new_agents(const Key& table, bool has_parameters, const ModelDescription& model,
                         RuleDescription& part);

// These functions need the rules as well.

/// What a stop condition or a rule may name. The measures of members come last.
Names quantities_of(const ModelDescription& model);
/// Checks the populations and quantities that a rule's table names.
void check_names_in(const Key& table, const RuleDescription& part, const ModelDescription& model);
const RuleDescription& population_named(const Key& key, const ModelDescription& model);
/// The coordinate or member of the state that `key` names.
RuleMember member_named(const Key& key, const RuleDescription& population, const ModelDescription& model);
/// Reads the keys `where`, `ids` and `one_in`.
AgentChoice describe_choice(const Key& table, const RuleDescription& population,
                            const ModelDescription& model);

void describe_events(const Key& list, ModelDescription& model);
void describe_output(const Key& root, ModelDescription& model);
/// Reads `slice` or `projection`, if the table has either.
void describe_depth(const Key& table, const WorldOptions& world, Viewport& viewport);
RecordDescription describe_record(const Key& table, int64 every, const ModelDescription& model);
/// The view that a table gives, or the default one for an empty table.
ViewDescription describe_view(const Key& table, const ModelDescription& model);

}  // namespace stigmo::detail
