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
  return part.is_still() && !part.trays && !part.queues && part.sources.empty() && part.setter.empty();
}

/// For tasks. Every strip makes the same calls.
class Border {
 public:
  Border(Executor& executor, Member member) : executor_{executor}, member_{std::move(member)} {}

  /// The world's plan as this strip carries it out, with its own fields and agents.
  const WorldPlan& localize(Device& device, const std::shared_ptr<const WorldPlan>& whole);
  /// For a task that replaces agents, after which they must regroup.
  Housing& disturb_agents();
  bool has_lost_children(Device& device) { return housing_.has_lost_children(device); }

  /// Unless the last step has seen to it: sizes all storage, and sends every agent where it belongs.
  void regroup(Device& device);
  /// A halt leaves the last step's exchange undone.
  void recover_from_halt(Device& device);

  // The parts of a step, in their order.

  /// Makes the fields' halos good for a step.
  void refresh_fields(Device& device) const;
  void admit_children(Device& device, Tick tick, std::size_t population) {
    housing_.admit_children(device, tick, population, sums_);
  }
  void send_agents(Device& device) { migration_.send(device, housing_.birth_room()); }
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
  Member member_;
  std::shared_ptr<const WorldPlan> whole_;
  WorldPlan plan_{};
  std::map<std::size_t, std::shared_ptr<AgentStore>> set_aside_;  ///< while a task follows an older plan
  Strips strips_{};
  Depths depths_{};
  bool is_grouped_ = false;

  Migration migration_{executor_, member_, plan_};
  Housing housing_{executor_, member_, plan_};
  StripSums sums_;
};

}  // namespace stigmo::detail
