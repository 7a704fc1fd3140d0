// What a rule sees of other agents. They appear as they were when the step began.
#pragma once

#include <stigmo/kernels/detail/neighbors/scan.hpp>
#include <stigmo/kernels/detail/rules/agent_traits.hpp>
#include <stigmo/kernels/population_ref.hpp>

namespace stigmo {

class Observer;
class Self;

namespace detail {

template <class Agent, class Area, class Filter>
class Neighbors;

/// The type of a search without `where`.
struct Everyone {
  template <class Other>
  bool operator()(const Other& /*other*/) const {
    return true;
  }
};

/// What a Neighbor holds, whatever its rule.
struct Sighting {
  AgentColumns agents;
  uint64* capture_bids;
  int64* inboxes;
  uint32 entry;
  float dx;
  float dy;
  bool exists;

  uint32 word(int32 column) const { return exists ? agents.at(column, entry) : 0; }
};

/// A scan, with what turns its hits into sightings.
template <class Area>
struct Search {
  Scan<Area> scan;
  uint64* capture_bids;
  int64* inboxes;
  Direction origin;    ///< from which offsets are measured
  bool is_off_center;  ///< so an offset may cross an edge even if the area does not

  Sighting first_hit() const {
    const AgentColumns& agents = scan.agents();
    const uint32 entry = scan.entry();
    float dx = float_of(agents.at(AgentColumns::x, entry)) - origin.x;
    float dy = float_of(agents.at(AgentColumns::y, entry)) - origin.y;
    if (is_off_center || scan.crosses_edge()) {
      dx = folded(scan.across(), dx);
      dy = folded(scan.down(), dy);
    }
    return {agents, capture_bids, inboxes, entry, dx, dy, true};
  }
};

}  // namespace detail

/// Another agent. `other->energy` reads its state. A search that finds nobody gives a Neighbor that is false,
/// and all of whose values are 0.
template <class Agent = void>
class Neighbor {
 public:
  Neighbor() = default;

  explicit operator bool() const { return seen_.exists; }

  uint64 id() const { return seen_.exists ? seen_.agents.id(seen_.entry) : 0; }
  float x() const { return detail::float_of(seen_.word(detail::AgentColumns::x)); }
  float y() const { return detail::float_of(seen_.word(detail::AgentColumns::y)); }
  Cell cell() const { return {static_cast<int32>(x()), static_cast<int32>(y())}; }

  // The way to the neighbor from where the observer began the step, the shorter way round.

  float dx() const { return seen_.dx; }
  float dy() const { return seen_.dy; }
  float distance_squared() const { return dx() * dx() + dy() * dy(); }
  float distance() const { return sqrt(distance_squared()); }
  float heading() const { return heading_of(dx(), dy()); }

  /// A copy of its state. Only the members that the rule uses are loaded.
  Agent operator*() const {
    detail::Words<Agent> state{};
    for (int32 k = 0; k < state.count; ++k) state.words[k] = seen_.word(detail::AgentColumns::state + k);
    Agent agent;
    detail::copy_bytes(agent, state, sizeof agent);
    return agent;
  }
  auto operator->() const {
    struct Arrow {
      Agent agent;
      const Agent* operator->() const { return &agent; }
    };
    return Arrow{**this};
  }

 private:
  friend class Observer;
  friend class Self;
  template <class, class, class>
  friend class detail::Neighbors;

  explicit Neighbor(const detail::Sighting& seen) : seen_{seen} {}

  detail::Sighting seen_{};
};

namespace detail {

/// The result of a search for neighbors: a range of Neighbor<Agent>, in the order of the cell list. It holds
/// no agents, and searches again each time that it is used.
template <class Agent, class Area, class Filter = Everyone>
class Neighbors {
 public:
  struct End {};

  class Iterator {
   public:
    Iterator(const Search<Area>& search, const Filter& filter) : search_{search}, filter_{filter} {
      search_.scan.find_hits();
      skip_unwanted();
    }

    Neighbor<Agent> operator*() const { return Neighbor<Agent>{search_.first_hit()}; }
    Iterator& operator++() {
      advance();
      skip_unwanted();
      return *this;
    }
    bool operator!=(End /*end*/) const { return search_.scan.hits != 0; }

   private:
    void advance() {
      Scan<Area>& scan = search_.scan;
      scan.hits &= scan.hits - 1;
      if (scan.hits == 0) scan.find_hits();
    }
    void skip_unwanted() {
      while (*this != End{} && !filter_(**this)) advance();
    }

    Search<Area> search_;
    Filter filter_;
  };

  explicit Neighbors(const Search<Area>& search, const Filter& filter = {})
      : search_{search}, filter_{filter} {}

  Iterator begin() const { return {search_, filter_}; }
  End end() const { return {}; }

  bool empty() const { return !(begin() != end()); }
  int32 count() const {
    int32 count = 0;
    if constexpr (is_same<Filter, Everyone>) {
      for (Scan<Area> scan = search_.scan; scan.find_hits();)
        count += static_cast<int32>(count_bits(scan.hits));
    } else {
      for (Iterator at = begin(); at != end(); ++at) ++count;
    }
    return count;
  }

  /// Of several at the same distance, the first.
  Neighbor<Agent> nearest() const {
    Neighbor<Agent> best;
    for (const Neighbor<Agent>& other : *this) {
      if (!best || other.distance_squared() < best.distance_squared()) best = other;
    }
    return best;
  }

  /// Those for which `is_wanted(other)` is true.
  template <class Test>
  auto where(const Test& is_wanted) const {
    const auto both = [filter = filter_, is_wanted](const Neighbor<Agent>& other) -> bool {
      return filter(other) && is_wanted(other);
    };
    return Neighbors<Agent, Area, decltype(both)>{search_, both};
  }

 private:
  Search<Area> search_;
  Filter filter_;
};

}  // namespace detail
}  // namespace stigmo
