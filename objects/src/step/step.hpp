#pragma once

#include "plan/stage.hpp"
#include "step/world_state.hpp"

namespace stigmo::detail {

/// A strip may run a stage in two parts: its interior, which needs no halo, and later the rest.
enum class StripPart { whole, interior, boundary };

/// What a stage needs in order to launch its part of one step, or of one pass of several steps.
struct Step {
  Device& device;
  WorldState& world;
  const WorldPlan& plan;
  RuleGuard& guard;
  int64 number;      ///< the steps before this one, unless the world has halted
  int32 count = 1;   ///< the steps to take
  int32 offset = 0;  ///< the first one's place in its round
  int32 round = 1;   ///< the steps in that round
  int32 depth = 0;   ///< on a strip: how many rows beyond its own the stage's results must be right
  StripPart part = StripPart::whole;
  /// On a strip: no later stage of this step needs the halos that diffusion sends.
  bool leaves_halos_in_transit = false;

  Tick tick() const { return {world.clock(), offset}; }
  Field& field(std::size_t index) const { return *plan.fields[index].field; }

  /// Sums a struct of 64-bit integers on the device over all strips; see StripSums.
  template <class T>
  const T* over_all_strips(const T* share, int64 summed_bytes = sizeof(T)) const {
    return world.subdomain() ? world.subdomain()->sum(device, share, summed_bytes) : share;
  }
};

}  // namespace stigmo::detail
