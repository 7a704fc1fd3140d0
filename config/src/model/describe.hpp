// Turns a model's settings into its description, one table at a time.
#pragma once

#include <map>
#include <mutex>
#include <stigmo/config/detail/model_description.hpp>

#include "model/key.hpp"

namespace stigmo::detail {

/// The files that a model names. Each is read once for all variations of the model. Thread-safe.
class ModelFiles {
 public:
  explicit ModelFiles(const std::filesystem::path& model_file);

  /// The file that `key` names, relative to the model file or, in an override, to the working folder.
  std::filesystem::path find(const Key& key) const;

  /// The cached result of `make()`, which runs once for each `purpose`. Its errors are reported at `key`.
  template <class Make, class T = std::invoke_result_t<Make>>
  std::shared_ptr<const T> once(const Key& key, const std::string& purpose, Make make) {
    const std::lock_guard lock{mutex_};
    std::shared_ptr<const void>& kept = kept_[purpose];
    if (!kept) {
      kept = at_place(key.place(), [&] {
        if (key.is<std::string>()) check_file_name(key.text());
        auto made = std::make_shared<const T>(make());
        if (key.is<std::string>()) note_read(key, std::is_same_v<T, Rule>);
        return made;
      });
    }
    return std::static_pointer_cast<const T>(kept);
  }

  /// The files that `once` has read for a key with this setting's text, if any.
  std::vector<std::filesystem::path> read_for(const Setting& setting);
  /// Throws InputError, with a short message, for a name that is longer than any file's.
  static void check_file_name(const std::string& name);

 private:
  void note_read(const Key& key, bool is_rule);

  std::filesystem::path folder_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const void>> kept_;
  /// By whether the key is an override, and its text.
  std::map<std::pair<bool, std::string>, std::vector<std::filesystem::path>> read_;
};

struct ModelSource {
  Setting settings;
  std::shared_ptr<ModelFiles> files;
  std::filesystem::path file{};  ///< of the model, as an absolute path
};

/// Reads a model file, and checks no more than its syntax.
ModelSource read_model_source(const std::filesystem::path& file);

ModelDescription describe_model(std::shared_ptr<const ModelSource> source);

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
/// Reads `count`, `region` and `state`, and `from` if `takes_file` is set.
void describe_new_agents(const Key& table, bool takes_file, const ModelDescription& model,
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
