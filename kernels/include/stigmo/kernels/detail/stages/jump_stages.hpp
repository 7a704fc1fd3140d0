// The stages that move agents to random free cells anywhere in the world.
//
// A cell is free if it is open and no agent that stays stands in it. The jumpers are ranked by priority, and
// the jumper of rank r gets the r-th cell of a random permutation of the free ones. So all are placed in one
// pass, with no bids to repeat. Buckets rank the jumpers as they do children; see birth_stages.hpp.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/detail/stages/threads.hpp>

namespace stigmo::detail {

/// What all these stages work on. Cells are numbered by their offsets.
struct Jumps {
  static constexpr int32 cells_in_word = 32;

  Tick tick;
  Lattice lattice;
  uint64 seed;
  uint8* occupied;    ///< by cell
  uint32* free_bits;  ///< by cell, in words
  CountTree free;     ///< free cells by word. The last word lies beyond the grid.
  uint32* heads;      ///< by bucket: its last jumper + 1
  CountTree buckets;  ///< jumpers by bucket
  Jumper* jumpers;    ///< of all populations

  uint32 bucket_of(const Jumper& jumper) const {
    return below(~leading_bits(jumper.priority), static_cast<uint32>(buckets.size));
  }

  /// The free cell that has `number` free cells before it.
  Cell free_cell(uint32 number) const {
    uint32 word = 0;
    for (auto end = static_cast<uint32>(free.size); end - word > 1;) {
      const uint32 middle = word + (end - word) / 2;
      (free.before(middle) <= number ? word : end) = middle;
    }
    uint32 bits = free_bits[word];
    for (uint32 earlier = free.before(word); earlier < number; ++earlier) bits &= bits - 1;
    int64 offset = int64{word} * cells_in_word + lowest_bit(bits);
    const int64 row = offset / lattice.pitch;
    return {static_cast<int32>(offset - row * lattice.pitch), static_cast<int32>(row)};
  }
};

struct JumpingPopulation {
  AgentColumns agents;
  const PopulationCounts* counts;
  Jumper* jumpers;  ///< by slot; null if its rule does not jump
  int32 index;
  bool has_fine_positions;
};

inline void clear_jumps(int64 thread, int64 threads, const Jumps& jumps) {
  Thread{thread, threads}.for_each(jumps.free.size * Jumps::cells_in_word / 8,
                                   [&](int64 word) { reinterpret_cast<uint64*>(jumps.occupied)[word] = 0; });
  Thread{thread, threads}.for_each(jumps.buckets.size, [&](int64 bucket) {
    jumps.heads[bucket] = 0;
    jumps.buckets.entries[bucket] = 0;
  });
}

/// Over a population's slots: a jumper enters its bucket, and any other agent marks its cell.
inline void gather_jumpers(int64 thread, int64 threads, const Jumps& jumps, const JumpingPopulation& part) {
  if (jumps.tick.is_halted()) return;
  Thread{thread, threads}.for_each(part.counts->slots, [&](int64 slot) {
    if (part.agents.is_vacant(slot)) return;
    if (!part.jumpers || part.jumpers[slot].has_asked == 0)
      return store_racing(jumps.occupied[jumps.lattice.offset(part.agents.cell(slot))], uint8{1});
    Jumper& jumper = part.jumpers[slot];
    jumper.priority = priority_of(jumps.seed, jumps.tick.number(), part.index, part.agents.id(slot));
    const uint32 bucket = jumps.bucket_of(jumper);
    atomic_add(jumps.buckets.entries[bucket], 1);
    jumper.link = atomic_exchange(jumps.heads[bucket], static_cast<uint32>(&jumper - jumps.jumpers) + 1);
  });
}

/// Over the words: finds their free cells.
inline void find_free_cells(int64 thread, int64 threads, const Jumps& jumps) {
  const Lattice& lattice = jumps.lattice;
  Thread{thread, threads}.for_each(jumps.free.size, [&](int64 word) {
    const int64 first = word * Jumps::cells_in_word;
    const int64 cells = min<int64>(lattice.pitch * lattice.height - first, Jumps::cells_in_word);
    int64 x = first % lattice.pitch;
    uint32 bits = 0;
    for (int32 k = 0; k < cells; ++k, x = x + 1 == lattice.pitch ? 0 : x + 1) {
      const bool is_wall = lattice.passages && lattice.passages[first + k] == wall_passages;
      const bool is_empty = jumps.occupied[first + k] == 0;
      bits |= uint32{is_empty && !is_wall && x < lattice.width} << k;
    }
    jumps.free_bits[word] = bits;
    jumps.free.entries[word] = count_bits(bits);
  });
}

/// Over a population's slots, once both trees are summed: moves each jumper to the center of its new cell.
inline void place_jumpers(int64 thread, int64 threads, const Jumps& jumps, const JumpingPopulation& part) {
  if (jumps.tick.is_halted()) return;
  const AgentColumns& agents = part.agents;
  Thread{thread, threads}.for_each(part.counts->slots, [&](int64 slot) {
    Jumper& jumper = part.jumpers[slot];
    if (jumper.has_asked == 0) return;
    jumper.has_asked = 0;
    const uint32 bucket = jumps.bucket_of(jumper);
    uint32 rank = jumps.buckets.before(bucket);
    for (uint32 link = jumps.heads[bucket]; link != 0; link = jumps.jumpers[link - 1].link)
      rank += jumps.jumpers[link - 1].priority > jumper.priority;
    const uint32 free_cells = jumps.free.before(jumps.free.size - 1);
    if (rank >= free_cells) return;
    const uint64 key = derive(derive(jumps.seed, hash_name("jump")), jumps.tick.number());
    const Cell cell = jumps.free_cell(static_cast<uint32>(shuffled(rank, free_cells, key)));
    const auto center = [](int32 at) { return bits_of(static_cast<float>(at) + 0.5F); };
    const int32 layer = agents.z_column == 0 ? 0 : cell.y / agents.layer_height;
    agents.at(AgentColumns::x, slot) = center(cell.x);
    agents.at(AgentColumns::y, slot) = center(cell.y - layer * agents.layer_height);
    if (agents.z_column != 0) agents.at(agents.z_column, slot) = center(layer);
    if (!part.has_fine_positions) return;
    agents.remainder(AgentColumns::x, slot) = agents.remainder(AgentColumns::y, slot) = 0;
    if (agents.z_column != 0) agents.z_remainder(slot) = 0;
  });
}

}  // namespace stigmo::detail
