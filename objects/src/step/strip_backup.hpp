#pragma once

#include "step/world_state.hpp"

namespace stigmo::detail {

/// A copy, on the device, of all of a strip's state that its stages write. It lives inside one task.
class StripBackup {
 public:
  StripBackup(Device& device, WorldState& strip, const WorldPlan& plan);

  void restore() const;

 private:
  static constexpr Extent counter_bytes{max_counters * sizeof(int64)};

  struct SavedField {
    Field* field;
    Rectangle area;
    Extent bytes;
    Allocation values;
  };
  struct SavedPopulation {
    std::size_t index;
    AgentColumns layout;
    int64 capacity;
    Allocation words;
    Allocation counts;
  };

  Allocation copy_of(Region region, Extent bytes) const;

  Device& device_;
  WorldState& strip_;
  int64 steps_;
  std::vector<SavedField> fields_;
  std::vector<SavedPopulation> populations_;
  std::vector<std::pair<int64*, Allocation>> counters_;  ///< of cell rules, and their copies
};

}  // namespace stigmo::detail
