// How a population lies in memory. An agent's slot means nothing: any order gives the same results.
#pragma once

#include <stigmo/kernels/detail/field/layers.hpp>
#include <stigmo/kernels/detail/stages/contests.hpp>
#include <stigmo/kernels/detail/stages/count_tree.hpp>
#include <stigmo/kernels/detail/stages/tallies.hpp>

namespace stigmo::detail {

inline constexpr int32 max_counters = 8;
inline constexpr int32 max_state_words = 32;
/// With fine positions, two more columns hold what the float32 x and y lack of the true position.
inline constexpr int32 remainder_columns = 2;
inline constexpr int32 max_exchange_refs = 8;
/// The state, two rates for each ExchangeRef, z with its remainder, and the other remainders.
inline constexpr int32 max_words_after_id = max_state_words + 2 * max_exchange_refs + 2 + remainder_columns;

enum class Phase { start, step, settle };

class RuleGuard;

inline constexpr int32 lane_group_size = 256;

/// Runs the agents of up to `lane_group_size` slots in SIMD lanes; see agent_lanes.hpp. It lists in `left`
/// the slots that it has left as they were, and returns their number. If the rule traps, it has changed
/// nothing.
using RunGroup = int32 (*)(const void* launch, uint32 first, int32 count, uint32* left);

/// Columns of 32-bit words: x and y, the ID, and the rule's own struct cut into words. Then come, where a
/// population has them, its rates of exchange, z and its remainder, and the remainders of x and y.
struct AgentColumns {
  enum Column : int32 { x, y, id_low, id_high, state };
  /// Marks a vacant slot in the x column. No position has these bits.
  static constexpr uint32 vacant = 0xFFFFFFFF;

  uint32* words;
  uint32 stride;
  int32 count;        ///< of columns
  bool has_wide_ids;  ///< otherwise id_high means nothing
  uint8 z_column;     ///< this and the next are 0 in a plane
  int32 layer_height;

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
  uint32& z_remainder(uint32 slot) const { return at(z_column + 1, slot); }
  constexpr int64 bytes_in_column() const { return int64{stride} * int64{sizeof(uint32)}; }
  constexpr bool is_used(int32 column) const { return column != id_high || has_wide_ids; }
  bool is_vacant(uint32 slot) const { return at(x, slot) == vacant; }
  uint64 id(uint32 slot) const {
    return at(id_low, slot) | (has_wide_ids ? uint64{at(id_high, slot)} << 32 : 0);
  }
  /// The agent's cell in the lattice; see layers.hpp.
  Cell cell(uint32 slot) const {
    return cell_from([&](int32 column) { return at(column, slot); });
  }
  /// The same for an agent whose words are `word_in(column)`.
  template <class WordIn>
  Cell cell_from(const WordIn& word_in) const {
    const auto whole = [&](int32 column) { return static_cast<int32>(float_of(word_in(column))); };
    return {whole(x), whole(y) + (z_column == 0 ? 0 : whole(z_column) * layer_height)};
  }
  /// The coordinate along which the world is split.
  constexpr int32 outermost_column() const { return z_column == 0 ? int32{y} : z_column; }

  /// Calls `visit(column, word)` for a slot's used columns from `first` on.
  template <class Visit>
  void for_each_column(uint32 slot, int32 first, const Visit& visit) const {
    // A GPU makes several loads at a time, since each store would have to wait for its own.
    constexpr int32 at_once = STIGMO_ON_GPU ? 5 : 1;
    for (; first < count; first += at_once) {
      uint32 batch[at_once] = {};
      const auto is_wanted = [&](int32 k) { return first + k < count && is_used(first + k); };
      for (int32 k = 0; k < at_once; ++k) {
        if (is_wanted(k)) batch[k] = at(first + k, slot);
      }
      for (int32 k = 0; k < at_once; ++k) {
        if (is_wanted(k)) visit(first + k, batch[k]);
      }
    }
  }
  void copy(uint32 to, const AgentColumns& source, uint32 from) const {
    source.for_each_column(from, 0, [&](int32 column, uint32 word) { at(column, to) = word; });
  }
};

/// All of a population's state beside its columns.
struct PopulationCounts {
  uint32 slots;    ///< in use
  uint32 vacated;  ///< of those, left by the dead
  uint64 born;     ///< in this step, and not yet admitted
  uint64 next_id;
  int64 counters[max_counters];
  uint64 rounded[rounded_kinds];  ///< imprecise moves and deposits, which only decide whether a run warns

  constexpr int64 living() const { return slots - vacated; }
  /// Counts a slot that has become vacant, and lists it for children unless `vacancies` is null.
  void add_vacancy(uint32 slot, uint32* vacancies) {
    const uint32 earlier = atomic_add(vacated, 1);
    if (vacancies) vacancies[earlier] = slot;
  }
};

/// What agents carry from `step` to `settle`, by slot.
struct Pending {
  /// The bid itself is worked out again, which costs less than moving it through memory.
  struct Claim {
    static constexpr int32 cell_bits = 30;

    uint32 cell : cell_bits;  ///< the low bits of its index in Bids
    uint32 has_bid : 1;
    uint32 has_progress : 1;
  };
  /// Most rules move and deposit only after contests are settled, and then this is neither written nor read.
  struct alignas(16) Progress {
    float moved_x;
    float moved_y;
    float deposited;
    uint32 first_row : 21;  ///< where the step began
    uint32 cell_high : 11;  ///< the other bits of the claimed cell's index
  };
  static constexpr uint64 slot_bytes = sizeof(Claim) + sizeof(Progress);

  /// So many slots keep the Progress of a population, and the claims of its ghosts, aligned.
  static constexpr int64 padded(int64 slots) { return (slots + 3) & -4; }

  Claim* claims;  ///< followed in memory by a Progress for each slot

  Progress& progress(uint32 slot, uint32 slots) const {
    return reinterpret_cast<Progress*>(claims + padded(slots))[slot];
  }
};

/// What an agent in a volume carries from `step` to `settle` besides, by slot.
struct ProgressInDepth {
  float start_z;
  float moved_z;
  int32 first_row;
};

/// A litter is the children that one call of a parent's `step` or `settle` gives birth to. The record of its
/// first child stands for the whole litter.
struct Birth {
  uint64 key;     ///< twice the parent's priority, plus 1 in `settle`
  uint32 bucket;  ///< until the rows are summed, the row in which the parent began the step
  uint32 size;
  uint32 order;  ///< in the litter, from 0. A later child has only this and `link`.
  uint32 link;   ///< of a first child, the next litter in the bucket + 1; of a later one, its first child
};

/// Where children wait for the end of the step. birth_stages.hpp numbers and admits them.
struct BirthBuffer {
  AgentColumns children;
  Birth* births;
  uint32* vacancies;  ///< the vacated slots, which children fill first
  CountTree rows;     ///< children by their parent's row; zero between steps
  uint32* heads;      ///< by bucket: its last litter + 1
  CountTree buckets;  ///< children by bucket
  uint32 capacity;

  void record(uint32 child, uint32 first_child, uint32 order, int32 row, uint64 key) const {
    atomic_add(rows.entries[row], 1);
    births[child] = {key, static_cast<uint32>(row), 1, order, first_child};
    if (order != 0) births[first_child].size = order + 1;
  }
};

/// What an agent that sees others carries from `step` to `settle`, by slot.
struct alignas(16) Lookout {
  float x;  ///< where it began the step
  float y;
  const uint64* target_bid;  ///< the winning bid for the agent that it tries to capture, or null
};

/// By slot, for a rule that jumps; see jump_stages.hpp.
struct Jumper {
  uint64 priority;
  uint32 link;       ///< the next jumper in the bucket + 1
  uint32 has_asked;  ///< 0 between steps
};

/// The arrays through which a population meets other agents. Each is null where nothing needs it.
struct Encounters {
  const uint32* entries;       ///< by slot, for ghosts. Any other agent's entry in the cell list is its slot.
  const uint64* capture_bids;  ///< by entry: the highest bid of those who try to capture the agent, or 0
  const int64* inboxes;        ///< by entry: the units that have been sent to the agent
  Lookout* lookouts;
  Jumper* jumpers;
  /// If given, `step` counts each agent into its bin of the next step's cell list. It must see its own
  /// population.
  uint32* bin_counts;
};

/// Which form of a rule's kernel is running. The rule is inlined, so this is a constant to the compiler.
struct KernelVariant {
  bool is_block = false;  ///< one block runs a resident world; otherwise the launch runs only this rule
  /// AgentKernelParams::is_fast_path holds, and a resident world's arrays are in shared memory. In a lane it
  /// means only that there are no walls.
  bool is_fast_path = false;
  bool has_contests = true;  ///< false only if AgentKernelParams::has_contests is
  bool is_torus = false;     ///< so nothing lies beyond an edge
  /// A cell rule runs in a fused pass, and the lattice of its KernelParams is the tile.
  bool is_tile = false;
  bool is_volume = false;
  bool is_lane = false;  ///< the agent is one of several in a CPU's vector registers; see agent_lanes.hpp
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
  Rows rows;          ///< on which the rule's results must be right
  float per_width;    ///< 1 ÷ the width, since a division would cost every rule registers
  float per_height;
  RuleGuard* guard;  ///< null on a GPU
  int64* counters;   ///< a cell rule's
  Rows own_rows;     ///< those whose cells count
  Layers layers;
  WorldAxis inward;  ///< along z
  float per_depth;
  float cell_size;
  float dt;
  float interval;  ///< the time from one step in which the rule acts to the next
};

struct SlotRange {
  uint32 first;
  uint32 end;

  constexpr uint32 count() const { return end - first; }
};

struct AgentKernelParams : KernelParams {
  AgentColumns agents;
  PopulationCounts* counts;
  uint32 max_slots;  ///< the capacity; `counts` says how many slots are in use
  float max_move;
  float deposit_limit;
  float min_unchecked_deposit;  ///< a smaller one is checked for what rounding does to it
  uint32 min_ignored_remark;
  uint64 seed;
  Pending pending;  ///< null if the agents will not settle
  Bids bids;        ///< null if they may not claim
  bool has_fine_positions;
  bool is_resting;   ///< the rule does not act in this step, and only meets what others do to its agents
  bool is_alone;     ///< one thread of a CPU runs the whole launch
  bool marks_cells;  ///< `settle` marks each agent's cell as occupied in the next step
  BirthBuffer birth_buffer;  ///< zeroed if they may not give birth
  Encounters encounters;
  ProgressInDepth* progress_in_depth;
  /// The slots that this launch covers, in multiples of `rule_block_threads`. They are all of the slots,
  /// except in the `step` of a rule without births, where they may begin at any slot that is in use.
  SlotRange launched;
  RunGroup run_group;  ///< null unless the agents can run in SIMD lanes

  constexpr Updater updater() const { return {!STIGMO_ON_GPU && is_alone}; }
  constexpr bool has_contests() const { return pending.claims != nullptr; }
  constexpr bool may_claim() const { return bids.highest != nullptr; }
  /// Whether the agents act in a plane without walls and fine positions, and a word can number the cells.
  constexpr bool is_fast_path() const {
    return !lattice.passages && !is_resting && !layers.is_volume() && !has_fine_positions && laps == 1 &&
           tallied_cells(lattice.pitch, lattice.held_rows().count) >>
                   (pending.claims ? Pending::Claim::cell_bits : 32) ==
               0;
  }
  /// Whether this launch can use SIMD lanes, if the world allows them. They index memory with 31 bits.
  constexpr bool suits_lanes() const {
    return !is_resting && laps == 1 && lattice.pitch * lattice.held_rows().count >> 31 == 0;
  }
  /// Changes nothing where the variant fits, but lets the compiler drop the code for all other cases.
  constexpr void assume(KernelVariant variant) {
    if (variant.is_fast_path) lattice.passages = nullptr;
    if (variant.is_lane) encounters = {};
    if (variant.is_fast_path || variant.is_lane) {
      has_fine_positions = false;
      is_resting = false;
      laps = 1;
    }
    if (variant.has_contests) return;
    pending = {};
    bids = {};
  }
};

}  // namespace stigmo::detail
