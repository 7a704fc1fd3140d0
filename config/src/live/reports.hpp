// What a page shows beside the picture.
#pragma once

#include "live/message.hpp"

namespace stigmo::detail {

/// The sliders of a world, in the order of `tunables_of`.
Json controls_of(const World& world, const OutputDescription& output);
/// Each field's value in the cell [x, y, z].
Json values_at(const World& world, const Json& cell);
/// The population and ID of an agent near the point [x, y, z], or null.
Json agent_near(const World& world, const Json& point, double radius);
/// The position and state of such an agent, or null if it has died.
Json state_of_agent(const World& world, const Json& agent);
Json engines_of(const Registry& registry);

/// A run's statistics, with ever fewer rows for each step as the run goes on.
class History {
 public:
  void add(const WorldSummary& summary);
  /// The names of the columns after the step, and the rows.
  Json to_json() const { return {{"names", names_}, {"rows", rows_}}; }

 private:
  Names names_;
  std::vector<std::vector<double>> rows_;
  double min_gap_ = 1;
};

}  // namespace stigmo::detail
