// Reading a part of a world, or a reduction of it, for pictures and records. The device does the choosing and
// the reducing. Every rank makes the same calls, which follow the world's queued work.
#pragma once

#include <functional>
#include <stigmo/kernels/detail/output/pixels.hpp>
#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

/// A member of the state, or x, y or z, lies from `low` to `high`.
struct Condition {
  std::string member;
  double low = 0;
  double high = 0;
};

/// The agents that meet all of these conditions.
struct AgentChoice {
  std::vector<Condition> where{};
  std::optional<std::vector<uint64>> ids{};  ///< in order
  uint64 one_in = 1;                         ///< the ID is a multiple of this

  /// Adds the conditions for standing within the grid's cells.
  AgentChoice within(const PixelGrid& grid, bool is_volume) const;
};

/// Some members of some agents, with a row of words for each agent: two for its ID, and one for each member.
struct ChosenAgents {
  std::vector<MemberType> types;  ///< of the members
  std::vector<uint32> words;

  std::size_t row_words() const { return 2 + types.size(); }
  std::size_t size() const { return words.size() / row_words(); }
  uint64 id(std::size_t row) const {
    return words[row * row_words()] | uint64{words[row * row_words() + 1]} << 32;
  }
  /// A float's bits, an int, or 0 or 1 for a flag.
  uint32 word(std::size_t row, std::size_t member) const { return words[row * row_words() + 2 + member]; }
  double value(std::size_t row, std::size_t member) const;
  void sort_by_id();
};

/// x, y, in a volume z, and then the columns of the state that `download` gives.
std::vector<RuleMember> columns_of(const WorldOptions& world, const Rule& rule);

/// The chosen agents of this process's strips, in no fixed order.
ChosenAgents choose_agents_here(const World& world, const std::string& population, const AgentChoice& choice,
                                const std::vector<std::string>& members);
/// Copies a field's cells in `rows_here` to `cells`, which has space for exactly those.
void read_rows_here(const World& world, const std::string& field, std::span<float> cells);

/// Waits for work that has been queued, and does the host's share of it. Call it once, on any thread. Only
/// rank 0 gets a result that is not empty.
template <class T>
using Readout = std::function<T()>;

/// As `choose_agents_here`, for all strips. Each strip gives at most `max_agents`, and any of them if it has
/// more.
Readout<ChosenAgents> choose_agents(const World& world, const std::string& population,
                                    const AgentChoice& choice, const std::vector<std::string>& members,
                                    uint32 max_agents);

/// The value of each pixel, with NaN for walls. If `field` is empty, open cells count as 0.
Readout<std::vector<float>> reduce_field(const World& world, const std::string& field, const PixelGrid& grid);

struct Density {
  std::vector<float> agents;   ///< by pixel, for each of its cells
  std::vector<float> samples;  ///< by pixel, the member of one of its agents, if a member is named
};
Readout<Density> bin_agents(const World& world, const std::string& population, const AgentChoice& choice,
                            const PixelGrid& grid, const std::string& sampled_member);

}  // namespace stigmo::detail
