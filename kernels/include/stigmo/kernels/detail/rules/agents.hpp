// How a population lies in memory. An agent's slot means nothing: any order gives the same results.
#pragma once

#include <stigmo/kernels/detail/field/lattice.hpp>
#include <stigmo/kernels/detail/stages/contests.hpp>
#include <stigmo/kernels/detail/stages/count_tree.hpp>
#include <stigmo/kernels/detail/stages/tallies.hpp>

namespace stigmo::detail {

inline constexpr int32 max_counters = 8;
inline constexpr int32 max_state_words = 32;
/// With fine positions, two more columns hold what the float32 x and y lack of the true position.
inline constexpr int32 remainder_columns = 2;

enum class Phase { start, step, settle };

class RuleGuard;

/// Columns of 32-bit words: the position, the ID, the rule's own struct cut into words, and any remainders.
struct AgentColumns {
  enum Column : int32 { x, y, id_low, id_high, state };
  /// In the x column. No position has these bits.
  static constexpr uint32 vacant = 0xFFFFFFFF;

  uint32* words;
  uint32 stride;
  int32 count;        ///< of columns
  bool has_wide_ids;  ///< otherwise id_high is never touched

  uint32& at(int32 column, uint32 slot) const {
    // In this order each column's address is one multiplication from the first's.
    return (words + slot)[uint64{stride} * static_cast<uint32>(column)];
  }
  /// `axis` is x or y.
  uint32& remainder(Column axis, uint32 slot) const {
#if STIGMO_ON_GPU
    asm volatile("" : "+r"(slot));  // or else every rule would keep these addresses in six more registers
#endif
    return at(count - remainder_columns + axis, slot);
  }
  constexpr int64 bytes_in_column() const { return int64{stride} * int64{sizeof(uint32)}; }
  bool is_vacant(uint32 slot) const { return at(x, slot) == vacant; }
  uint64 id(uint32 slot) const {
    return at(id_low, slot) | (has_wide_ids ? uint64{at(id_high, slot)} << 32 : 0);
  }
  Cell cell(uint32 slot) const {
    return {static_cast<int32>(float_of(at(x, slot))), static_cast<int32>(float_of(at(y, slot)))};
  }

  void copy(uint32 to, const AgentColumns& source, uint32 from) const {
    // Several loads at a time, since each store would have to wait for its own.
    for (int32 first = 0; first < count; first += 5) {
      uint32 batch[5] = {};
      const auto is_used = [&](int32 k) {
        return first + k < count && (first + k != id_high || has_wide_ids);
      };
      for (int32 k = 0; k < 5; ++k) {
        if (is_used(k)) batch[k] = source.at(first + k, from);
      }
      for (int32 k = 0; k < 5; ++k) {
        if (is_used(k)) at(first + k, to) = batch[k];
      }
    }
  }
};

/// All of a population's state beside its columns.
struct PopulationCounts {
  uint32 slots;    ///< in use
  uint32 vacated;  ///< of those, left by the dead
  uint64 born;     ///< in this step, and not yet admitted
  uint64 next_id;
  int64 counters[max_counters];
  uint64 rounded[rounded_kinds];  ///< acts that rounding has spoiled; it decides only whether a run warns

  constexpr int64 living() const { return slots - vacated; }
};

/// What agents carry from `step` to `settle`, by slot.
struct Pending {
  struct alignas(16) Claim {
    int64 cell;  ///< its offset, with all bits flipped if the slot has Progress
    uint64 bid;  ///< 0 without a claim
  };
  /// Most rules move and deposit only once they know their luck, and then this is neither written nor read.
  struct alignas(16) Progress {
    float moved_x;
    float moved_y;
    float deposited;
    int32 first_row;  ///< where the step began
  };
  static constexpr uint64 slot_bytes = sizeof(Claim) + sizeof(Progress);

  Claim* claims;  ///< followed by as many of the other

  Progress& progress(uint32 slot, uint32 slots) const {
    return reinterpret_cast<Progress*>(claims + slots)[slot];
  }
};

/// A child's place among one step's: by the row in which its parent began the step, then by the parent's
/// priority, then in the parent's order. Children are numbered so, which no layout can change.
struct Birth {
  uint64 priority;
  uint32 order;
  uint32 bucket;
  uint32 next;  ///< in the bucket, + 1
};

/// Where children wait for the end of the step. Priorities are spread evenly, so their leading bits cut each
/// row into buckets of about one child, and a count of the buckets nearly sorts them.
struct BirthBuffer {
  AgentColumns children;
  Birth* births;
  uint32* vacancies;  ///< the vacated slots, which children fill first
  uint32* heads;      ///< by bucket: its last child, + 1
  CountTree buckets;
  uint32 buckets_in_row;
  uint32 capacity;

  void record(uint32 child, int32 row, uint64 priority, uint32 order) const {
    const auto leading = static_cast<uint32>(priority >> (priority_bits - 32));
    const uint32 bucket = row * buckets_in_row + below(leading, buckets_in_row);
    atomic_add(buckets.entries[bucket], 1);
    births[child] = {priority, order, bucket, atomic_exchange(heads[bucket], child + 1)};
  }

  /// Once the buckets are summed: how many children come before this one.
  uint32 rank_of(uint32 child) const {
    const Birth own = births[child];
    uint32 rank = buckets.before(own.bucket);
    for (uint32 link = heads[own.bucket]; link != 0; link = births[link - 1].next) {
      const Birth& other = births[link - 1];
      rank += other.priority < own.priority || (other.priority == own.priority && other.order < own.order);
    }
    return rank;
  }
};

/// Where a rule runs. Its code is inlined, so this is a constant to the compiler.
struct KernelVariant {
  bool is_block =
      false;  ///< one that runs a whole world, as in residence.hpp; else a launch of the rule's own
  /// AgentKernelParams::is_fast_path holds, and in a block its arrays lodge. Code that knows this is shorter.
  bool is_fast_path = false;
  bool is_torus = false;  ///< known to be one, so that nothing lies beyond an edge
};

/// One of a lattice's two axes, as positions see it.
struct WorldAxis {
  float length;
  float period;  ///< the length if its ends are joined, and else 0

  static constexpr WorldAxis of(int32 cells, bool wraps) {
    return {static_cast<float>(cells), wraps ? static_cast<float>(cells) : 0};
  }

  /// An agent that has moved its reach one way may look as far the other, and rounding may add a little.
  constexpr int32 laps(float reach) const {
    return period == 0 ? 1 : static_cast<int32>(2 * reach / period) + 1;
  }
};

/// What any rule's launch needs.
struct KernelParams {
  Tick tick;
  Lattice lattice;
  WorldAxis across;
  WorldAxis down;
  uint32 pitch;  ///< the lattice's, in a type that spares a GPU the upper half of each product
  float reach;
  int32 laps;         ///< how often a look can go round a joined axis: 1, unless the world is tiny
  int32 rule;         ///< as in a Fault
  uint64 random_key;  ///< from the seed and the population's or cell rule's name
  Rows rows;          ///< on which a cell rule runs
  float per_width;    ///< 1 ÷ the width, since a division would cost every rule registers
  float per_height;
  RuleGuard* guard;  ///< null on a GPU
};

struct AgentKernelParams : KernelParams {
  AgentColumns agents;
  PopulationCounts* counts;
  uint32 max_slots;  ///< the launch covers these, of which the census says how many are in use
  float deposit_limit;
  float min_unchecked_deposit;  ///< a smaller one is checked for what rounding does to it
  uint32 min_ignored_remark;
  uint64 seed;
  Pending pending;  ///< null if the agents will not settle
  uint64* bids;     ///< by cell; null if no agent of the world may claim
  bool may_claim;
  bool has_fine_positions;
  BirthBuffer birth_buffer;  ///< zeroed if they may not give birth

  /// Whether the agents meet no walls and no contests, have no fine positions, and 32 bits can number the
  /// cells.
  constexpr bool is_fast_path() const {
    return !lattice.passages && !pending.claims && !bids && !has_fine_positions && laps == 1 &&
           tallied_cells(lattice.pitch, lattice.held_rows().count) >> 32 == 0;
  }
  /// Changes nothing in such a scene, but tells the compiler.
  constexpr void assume_fast_path() {
    lattice.passages = nullptr;
    pending = {};
    may_claim = false;
    has_fine_positions = false;
    bids = nullptr;
    laps = 1;
  }
};

}  // namespace stigmo::detail
