#pragma once

#include <stigmo/config/model.hpp>

#include "live/message.hpp"
#include "model/describe.hpp"

namespace stigmo::detail {

/// The world of a live view, and the changes that pages make to it. In a model's world each change is an
/// event that is added to the model, and that happens just as it would in a run of that model. A method that
/// throws InputError has changed nothing. The world must be between two runs.
class Steering {
 public:
  Steering(Registry& registry, const Model& model, const InstanceOptions& options);
  Steering(Registry& registry, World world);

  const World& world() const { return world_; }
  /// The model's description, or the outline of the world.
  const ModelDescription& description() const { return model_ ? description_of(*model_) : outline_; }
  bool has_model() const { return model_.has_value(); }

  /// `key` is a Tunable's owner and name, with a dot between them.
  void set(const std::string& key, double value);
  /// Paints discs or balls into a field, or builds or opens walls there.
  void paint(const Json& stroke);
  /// Makes a new world without the changes, but if `keeps_values` is set, with the values that `set` gave.
  void reset(bool keeps_values);
  /// A model file that ends in the world's present state.
  std::string model_text() const;

 private:
  const Model& model() const;
  void add_event(const char* action, const Json& content);

  Registry& registry_;
  InstanceOptions options_;
  std::optional<Model> first_model_;
  std::optional<Model> model_;  ///< with the changes so far
  World world_;
  ModelDescription outline_;
  Json values_ = Json::object();  ///< by the model's key, as `set` gave them
  std::size_t changes_ = 0;
};

}  // namespace stigmo::detail
