// How a strip of a split world stays consistent with the other strips, with one exchange a step.
//
// A strip does not ask its neighbors for the results of their agents' deposits and contests. It holds copies
// of those agents, its ghosts, and enough halo rows to compute the results itself. After each step the ghosts
// are discarded, and their owners send new ones, along with the agents that have migrated.
#pragma once

#include <map>

#include "partition/strip_stores.hpp"

namespace stigmo::detail {

/// Only tasks may call this class, and every strip makes the same calls.
class Subdomain {
 public:
  Subdomain(Executor& executor, EngineRank engine_rank, const Domain& domain)
      : executor_{executor}, engine_rank_{std::move(engine_rank)}, plan_{.domain = domain} {}

  /// This strip's version of the world's plan, with the strip's own fields and agents.
  const WorldPlan& localize(Device& device, const std::shared_ptr<const WorldPlan>& whole);
  Depths depths() const { return depths_; }
  const Strips& strips() const { return plan_.domain.strips; }
  /// Gives the strips other rows, between two steps. Returns false, and does nothing, in a task that was
  /// queued before a population that is here already.
  bool move_seams(Device& device, std::vector<int32> seams);
  /// Access for a task that replaces agents. The next `redistribute` then does its full work.
  StripStores& edit_agents();
  bool has_lost_children(Device& device) { return stores_.has_lost_children(device); }

  /// Gives the fields halos, and the agents ghosts, of these depths.
  void deepen(Device& device, Depths depths);
  /// Allocates the arrays that the stages declare, for the agents' storage as it is.
  void provide_scratch(Device& device);
  /// Sizes all storage and sends every agent to its strip, unless the last step has done so already.
  void redistribute(Device& device);
  /// Repeats the exchange of the last step, which a halt leaves unfinished.
  void recover_from_halt(Device& device);

  // The parts of a step, in their order.

  /// The slots of a population whose agents can take a step without the halos.
  SlotRange interior_slots(Device& device, std::size_t population) const;
  /// Receives the halos that the last step has left in transit.
  void await_halos(Device& device) const;
  /// Brings the fields' halos up to date for a step.
  void refresh_fields(Device& device) const;
  void admit_children(Device& device, Tick tick, std::size_t population) {
    stores_.admit_children(device, tick, population, sums_);
  }
  void send_agents(Device& device) { migration_.send(device, stores_.spare_slots()); }
  /// Sums `share` over all strips; see StripSums.
  template <class T>
  T* sum(Device& device, const T* share, int64 summed_bytes = sizeof(T)) {
    sums_.arrange(device, executor_, engine_rank_, sizeof(T));
    return sums_.of(device, share, summed_bytes).all;
  }
  void receive_agents(Device& device, Tick tick) { migration_.receive(device, tick); }

 private:
  Executor& executor_;
  EngineRank engine_rank_;
  std::shared_ptr<const WorldPlan> whole_;
  WorldPlan plan_;
  std::map<std::size_t, std::shared_ptr<AgentStore>>
      set_aside_;  ///< stores by population, kept while a task uses an older plan that lacks them
  Depths depths_{};
  bool is_distributed_ = false;

  Migration migration_{executor_, engine_rank_, plan_};
  StripStores stores_{executor_, engine_rank_, plan_};
  StripSums sums_;
};

}  // namespace stigmo::detail
