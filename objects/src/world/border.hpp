// How a strip of a split world keeps in step with the others, with one exchange a step.
//
// A strip does not ask its neighbors how their agents' deposits and contests turned out. It holds copies of
// those agents, its ghosts, and enough rows around them to work that out itself. After each step the ghosts
// are thrown away, and the owners send new ones, along with the agents that have crossed over.
#pragma once

#include <map>
#include <stigmo/kernels/detail/strip_kernels.hpp>

#include "plan.hpp"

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
  /// Replaces the agents of a population by those of `all` that stand in this strip.
  void load(Device& device, std::size_t population, const WorldSnapshot::Population& all);
  /// The agents of `all` that stand in this strip.
  AgentTable own_part(const AgentTable& all) const;

  /// Makes the fields' halos good for a step.
  void refresh_fields(Device& device) const;
  /// Unless the last step has seen to it: sizes all storage, and sends every agent where it belongs.
  void regroup(Device& device);
  /// A halt leaves the last step's exchange undone.
  void recover_from_halt(Device& device);
  /// Whether any strip has had more births in a step than its storage holds, since the last call. All steps
  /// from that one on are wrong. The next regrouping makes room for such a brood.
  bool has_lost_children(Device& device);
  /// Replaces the agents of a population by copies of these, in storage with so many slots.
  void rehouse(Device& device, std::size_t population, const Crowd& crowd, int64 room);

  // In a step.

  /// AgentStore::admit_children, with the IDs and the room of the whole population.
  void admit_children(Device& device, Tick tick, std::size_t population);
  void send_agents(Device& device);
  /// Before diffusion, for which what the step has changed is still right a row deep.
  void note_changes() const;
  /// If a strip lacks room, this halts the clock of every strip instead. Between steps there is no `tick`.
  void receive_agents(Device& device, std::optional<Tick> tick);

  /// The sum over all strips of their `share`, word by word. It lasts until the next such call.
  template <class T>
  T* sum(Device& device, const T* share) {
    static_assert(sizeof(T) % sizeof(uint64) == 0 && sizeof(T) <= share_bytes);
    return static_cast<T*>(sum_words(device, share, sizeof(T)));
  }

 private:
  static constexpr int32 share_words = 32;
  static constexpr int64 share_bytes = share_words * sizeof(uint64);

  void measure_depths();
  void deepen_fields(Device& device);
  std::shared_ptr<AgentStore> new_store(std::size_t population, int64 room) const;
  std::shared_ptr<AgentStore> empty_store(Device& device, std::size_t population, const Census& census,
                                          int64 room) const;
  void size_letters(Device& device);
  void make_room(Device& device, std::size_t population);
  void connect_to_all(Device& device, Exchange& exchange, int64 bytes) const;

  /// In words. One past the last population, it is the size of all.
  int64 letter_start(std::size_t population) const;
  Letter letter(std::size_t population, std::byte* box) const;
  void post(Device& device, std::size_t population, const Letter& letter) const;

  void* sum_words(Device& device, const void* share, int64 bytes);

  Executor& executor_;
  Member member_;
  std::shared_ptr<const WorldPlan> whole_;
  WorldPlan plan_{};
  std::map<std::size_t, std::shared_ptr<AgentStore>> set_aside_;  ///< while a task follows an older plan
  Strips strips_{};
  int32 ghost_depth_ = 0;
  int32 halo_depth_ = 0;
  bool is_grouped_ = false;

  std::vector<int32> neighbors_;
  std::vector<int64> letter_room_;  ///< by population, in agents; the same on every strip
  Exchange letters_{1};  ///< each neighbor gets the same: the counts, then each population's columns
  Exchange crowding_{2};
  Exchange shares_;
  Block sums_;

  // By population.
  std::array<int64, most_populations> birth_room_{};     ///< the slots that are free before each step
  std::array<int64, most_populations> largest_brood_{};  ///< of those that were lost
  ZeroedBlock lost_broods_;
};

}  // namespace stigmo::detail
