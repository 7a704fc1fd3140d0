// What a rule sees of other agents. They appear as they were when the step began.
#pragma once

#include <stigmo/kernels/detail/neighbors/hits.hpp>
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
  CellList list;
  uint64* capture_bids;
  int64* inboxes;
  uint32 entry;
  Vector<float> way;
  bool is_in_volume;
  bool exists;
};

/// What turns the hits of a scan into sightings.
struct Viewpoint {
  uint64* capture_bids;
  int64* inboxes;
  Vector<float> origin;  ///< from which offsets are measured
  SpareQueues* spare_queues;

  template <class Area>
  Sighting sighting(const Hits<Area>& hits) const {
    const Scan<Area>& scan = hits.scan();
    const uint32 entry = hits.entry();
    const WorldAxes& axes = scan.axes();
    const Vector<float> way = Area::is_centered_on_observer
                                  ? hits.offset()
                                  : axes.shorter(axes.way(origin, scan.position_of(entry)));
    return {scan.list(), capture_bids, inboxes, entry, way, axes.is_volume, true};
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

  uint64 id() const { return seen_.exists ? seen_.list.id(seen_.entry) : 0; }
  float x() const { return seen_.exists ? seen_.list.points[seen_.entry].x : 0; }
  float y() const { return seen_.exists ? seen_.list.points[seen_.entry].y : 0; }
  float z() const { return seen_.is_in_volume ? seen_.list.zs[seen_.entry] : 0; }
  Cell cell() const { return {static_cast<int32>(x()), static_cast<int32>(y())}; }

  // The way to the neighbor from where the observer began the step, the shorter way round.

  float dx() const { return seen_.way.x; }
  float dy() const { return seen_.way.y; }
  float dz() const { return seen_.way.z; }
  float distance_squared() const { return detail::squared_length(seen_.way, seen_.is_in_volume); }
  float distance() const { return sqrt(distance_squared()); }
  float heading() const { return heading_of(dx(), dy()); }

  /// A copy of its state. Only the members that the rule uses are loaded.
  Agent operator*() const {
    return detail::state_from<Agent>([&](uint32 word) {
      return seen_.exists ? seen_.list.template state<detail::Words<Agent>::count>(seen_.entry)[word] : 0;
    });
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
    Iterator(const Scan<Area>& scan, const Viewpoint& viewpoint, const Filter& filter)
        : hits_{scan, *viewpoint.spare_queues}, viewpoint_{viewpoint}, filter_{filter} {
      skip_unwanted();
    }

    Neighbor<Agent> operator*() const { return Neighbor<Agent>{viewpoint_.sighting(hits_)}; }
    Iterator& operator++() {
      hits_.advance();
      skip_unwanted();
      return *this;
    }
    bool operator!=(End /*end*/) const { return !hits_.is_done(); }

   private:
    void skip_unwanted() {
      while (!hits_.is_done() && !filter_(**this)) hits_.advance();
    }

    Hits<Area> hits_;
    Viewpoint viewpoint_;
    Filter filter_;
  };

  Neighbors(const Scan<Area>& scan, const Viewpoint& viewpoint, const Filter& filter = {})
      : scan_{scan}, viewpoint_{viewpoint}, filter_{filter} {}

  Iterator begin() const { return {scan_, viewpoint_, filter_}; }
  End end() const { return {}; }

  bool empty() const {
    if constexpr (is_same<Filter, Everyone>) return Scan<Area>{scan_}.next_with_hits().hits == 0;
    return !(begin() != end());
  }
  int32 count() const {
    int32 count = 0;
    if constexpr (is_same<Filter, Everyone>) {
      Scan<Area> scan = scan_;
      while (scan.has_more()) count += static_cast<int32>(count_bits(scan.test_batch().hits));
    } else {
      for (Hits<Area> hits{scan_, *viewpoint_.spare_queues}; !hits.is_done(); hits.advance())
        count += filter_(Neighbor<Agent>{viewpoint_.sighting(hits)});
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
    return Neighbors<Agent, Area, decltype(both)>{scan_, viewpoint_, both};
  }

 private:
  Scan<Area> scan_;
  Viewpoint viewpoint_;
  Filter filter_;
};

}  // namespace detail
}  // namespace stigmo
