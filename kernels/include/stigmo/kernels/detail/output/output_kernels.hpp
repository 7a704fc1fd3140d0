// Kernels that reduce a world to what a picture or a record needs, so that only that much goes to the host.
#pragma once

#include <stigmo/kernels/detail/output/pixels.hpp>
#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/detail/stages/threads.hpp>
#include <stigmo/kernels/field_ref.hpp>

namespace stigmo::detail {

/// A thread for each pixel of a band that starts at `first_row`. It reads the pixel's cells, 4 bytes each.
/// Without `values`, it finds only the walls.
inline void sum_pixels(Index2 at, int32 first_row, const PixelGrid& grid, const Lattice& lattice,
                       Layers layers, Rows own, const float* values, PixelSum* sums) {
  const Cell pixel{static_cast<int32>(at.x), static_cast<int32>(at.y) + first_row};
  sums[at.y * grid.columns() + at.x] = grid.sum_of(pixel, layers, own, [&](Cell cell) {
    return lattice.is_wall(cell) ? PixelSum{0, 0, 1}
                                 : PixelSum{values ? values[lattice.offset(cell)] : 0, 1, 0};
  });
}
STIGMO_KERNEL(sum_pixels);

/// A thread for each pixel, which reads 16 bytes and writes 4.
inline void finish_sums(Index2 at, const PixelGrid& grid, const PixelSum* sums, float* values) {
  const int64 pixel = at.y * grid.columns() + at.x;
  values[pixel] = grid.value_of(sums[pixel]);
}
STIGMO_KERNEL(finish_sums);

/// Where a coordinate or a member of the state lies in the agents' columns.
struct MemberPlace {
  int32 byte;  ///< from the start of the first column, as if each column were one word long
  MemberType type;

  /// A float's bits, an int, or 0 or 1 for a flag.
  uint32 word(const AgentColumns& agents, uint32 slot) const {
    const uint32 whole = agents.at(byte / 4, slot);
    return type == MemberType::flag ? whole >> byte % 4 * 8 & 0xFF : whole;
  }
  double value_of(uint32 word) const {
    return type == MemberType::real ? double{float_of(word)} : static_cast<double>(static_cast<int32>(word));
  }
};

struct MemberRange {
  MemberPlace member;
  double low;
  double high;
};

/// An agent passes if it meets all of these conditions.
struct AgentTest {
  const MemberRange* ranges;
  int64 range_count;
  const uint64* ids;  ///< in order; null if any ID will do
  int64 id_count;
  uint64 one_in;  ///< the ID is a multiple of this

  bool passes(const AgentColumns& agents, uint32 slot) const {
    if (agents.is_vacant(slot)) return false;
    const uint64 id = agents.id(slot);
    if ((one_in > 1 && id % one_in != 0) || (ids && !is_listed(id))) return false;
    for (int64 k = 0; k < range_count; ++k) {
      const double value = ranges[k].member.value_of(ranges[k].member.word(agents, slot));
      if (value < ranges[k].low || value > ranges[k].high) return false;
    }
    return true;
  }

  bool is_listed(uint64 id) const {
    int64 first = 0;
    for (int64 end = id_count; first < end;) {
      const int64 middle = (first + end) / 2;
      if (ids[middle] < id)
        first = middle + 1;
      else
        end = middle;
    }
    return first < id_count && ids[first] == id;
  }
};

/// Rows in no fixed order. Each has the two words of an agent's ID, and a word for each member.
struct AgentRows {
  const MemberPlace* members;
  int64 member_count;
  uint32* words;
  int64 capacity;
  uint32* count;  ///< of the agents that pass, even beyond the capacity
};

/// Over the slots: copies each agent that passes the test to a row.
inline void copy_passing_agents(int64 thread, int64 threads, const AgentColumns& agents,
                                const PopulationCounts* counts, const AgentTest& test,
                                const AgentRows& rows) {
  Thread{thread, threads}.for_each(counts->slots, [&](int64 slot) {
    if (!test.passes(agents, slot)) return;
    const int64 index = atomic_add(*rows.count, 1);
    if (index >= rows.capacity) return;
    uint32* const row = rows.words + index * (2 + rows.member_count);
    row[0] = static_cast<uint32>(agents.id(slot));
    row[1] = upper_half(agents.id(slot));
    for (int64 k = 0; k < rows.member_count; ++k) row[2 + k] = rows.members[k].word(agents, slot);
  });
}
STIGMO_KERNEL(copy_passing_agents);

/// The agents under one pixel. Both members are merged in ways that do not depend on any order.
struct PixelAgents {
  uint64 count;
  /// The largest of: a hash of an agent's ID in the high word, and one of its members in the low word.
  uint64 sample;
};

/// Over the slots, with two atomics for each agent that passes the test. The test must leave out all agents
/// beyond the grid.
inline void bin_passing_agents(int64 thread, int64 threads, const AgentColumns& agents,
                               const PopulationCounts* counts, const AgentTest& test, const PixelGrid& grid,
                               MemberPlace sampled, PixelAgents* pixels) {
  Thread{thread, threads}.for_each(counts->slots, [&](int64 slot) {
    if (!test.passes(agents, slot)) return;
    const auto cell = [&](int32 axis) { return static_cast<int32>(float_of(agents.at(axis, slot))); };
    PixelAgents& pixel = pixels[(cell(AgentColumns::y) - grid.y) / grid.side * grid.columns() +
                                (cell(AgentColumns::x) - grid.x) / grid.side];
    atomic_add(pixel.count, 1);
    atomic_max(pixel.sample, derive(0, agents.id(slot)) << 32 | sampled.word(agents, slot));
  });
}
STIGMO_KERNEL(bin_passing_agents);

/// A thread for each pixel, which reads 16 bytes and writes 4 or 8. `samples` may be null.
inline void finish_densities(Index2 at, const PixelGrid& grid, MemberPlace sampled, const PixelAgents* binned,
                             float* densities, float* samples) {
  const int64 pixel = at.y * grid.columns() + at.x;
  densities[pixel] =
      grid.density_of({static_cast<int32>(at.x), static_cast<int32>(at.y)}, binned[pixel].count);
  if (samples)
    samples[pixel] = static_cast<float>(sampled.value_of(static_cast<uint32>(binned[pixel].sample)));
}
STIGMO_KERNEL(finish_densities);

}  // namespace stigmo::detail
