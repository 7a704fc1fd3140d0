// How a strip of a split world keeps in step with the others, with one exchange a step.
//
// A strip does not ask its neighbors how their agents' deposits and contests turned out. It holds copies of
// those agents, its ghosts, and enough rows around them to work that out itself. After each step the ghosts
// are thrown away, and the owners send new ones, along with the agents that have crossed over.
#pragma once

#include <map>

#include "partition/strip_stores.hpp"

namespace stigmo::detail {

/// Whether no step changes the field, in a plan that has its scratch space.
inline bool is_fixed(const FieldPart& part) {
  return part.is_still() && !part.accumulators && !part.queues && part.sources.empty() && part.setter.empty();
}

/// For tasks. Every strip makes the same calls.
class Subdomain {
 public:
  Subdomain(Executor& executor, EngineRank engine_rank)
      : executor_{executor}, engine_rank_{std::move(engine_rank)} {}

  /// The world's plan as this strip carries it out, with its own fields and agents.
  const WorldPlan& localize(Device& device, const std::shared_ptr<const WorldPlan>& whole);
  /// For a task that replaces agents, after which they must regroup.
  StripStores& edit_agents();
  bool has_lost_children(Device& device) { return stores_.has_lost_children(device); }

  /// Unless the last step has seen to it: sizes all storage, and sends every agent where it belongs.
  void redistribute(Device& device);
  /// A halt leaves the last step's exchange undone.
  void recover_from_halt(Device& device);

  // The parts of a step, in their order.

  /// Makes the fields' halos good for a step.
  void refresh_fields(Device& device) const;
  void admit_children(Device& device, Tick tick, std::size_t population) {
    stores_.admit_children(device, tick, population, sums_);
  }
  void send_agents(Device& device) { migration_.send(device, stores_.birth_capacity()); }
  /// Before diffusion, for which what the step has changed is still right a row deep.
  void note_changes() const;
  /// Over all strips; see StripSums.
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
  std::map<std::size_t, std::shared_ptr<AgentStore>> set_aside_;  ///< while a task follows an older plan
  Strips strips_{};
  Depths depths_{};
  bool is_distributed_ = false;

  Migration migration_{executor_, engine_rank_, plan_};
  StripStores stores_{executor_, engine_rank_, plan_};
  StripSums sums_;
};

}  // namespace stigmo::detail
