// How a strip of a split world stays consistent with the other strips, with one exchange a step.
//
// A strip does not ask its neighbors for the results of their agents' deposits and contests. It holds copies
// of those agents, its ghosts, and enough halo rows to compute the results itself. After each step the ghosts
// are discarded, and their owners send new ones, along with the agents that have migrated.
#pragma once

#include <map>

#include "partition/strip_stores.hpp"

namespace stigmo::detail {

/// Whether no step changes the field. The plan's scratch space must have been allocated.
inline bool is_fixed(const FieldPart& part) {
  return part.is_still() && !part.accumulators && !part.queues && part.sources.empty() && part.setter.empty();
}

/// Only tasks may call this class, and every strip makes the same calls.
class Subdomain {
 public:
  Subdomain(Executor& executor, EngineRank engine_rank)
      : executor_{executor}, engine_rank_{std::move(engine_rank)} {}

  /// This strip's version of the world's plan, with the strip's own fields and agents.
  const WorldPlan& localize(Device& device, const std::shared_ptr<const WorldPlan>& whole);
  /// Access for a task that replaces agents. The next `redistribute` then does its full work.
  StripStores& edit_agents();
  bool has_lost_children(Device& device) { return stores_.has_lost_children(device); }

  /// Sizes all storage and sends every agent to its strip, unless the last step has done so already.
  void redistribute(Device& device);
  /// Repeats the exchange of the last step, which a halt leaves unfinished.
  void recover_from_halt(Device& device);

  // The parts of a step, in their order.

  /// Brings the fields' halos up to date for a step.
  void refresh_fields(Device& device) const;
  void admit_children(Device& device, Tick tick, std::size_t population) {
    stores_.admit_children(device, tick, population, sums_);
  }
  void send_agents(Device& device) { migration_.send(device, stores_.birth_capacity()); }
  /// Call this before diffusion. It records that the halos of changed fields are now valid for one row only.
  void note_changes() const;
  /// Sums `share` over all strips; see StripSums.
  template <class T>
  T* sum(Device& device, const T* share) {
    return sums_.of(device, share).all;
  }
  void receive_agents(Device& device, Tick tick) { migration_.receive(device, tick); }

 private:
  void deepen_fields(Device& device);

  Executor& executor_;
  EngineRank engine_rank_;
  std::shared_ptr<const WorldPlan> whole_;
  WorldPlan plan_{};
  std::map<std::size_t, std::shared_ptr<AgentStore>>
      set_aside_;  ///< stores by population, kept while a task uses an older plan that lacks them
  Strips strips_{};
  Depths depths_{};
  bool is_distributed_ = false;

  Migration migration_{executor_, engine_rank_, plan_};
  StripStores stores_{executor_, engine_rank_, plan_};
  StripSums sums_;
};

}  // namespace stigmo::detail
