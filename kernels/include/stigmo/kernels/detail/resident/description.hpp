// How a small world is described to the one GPU block that runs it.
//
// The block copies the description to the start of its shared memory, and caches the arrays that fit after
// it. It then loops over the stages of a step, with a barrier after each. The other arrays stay in global
// memory, since a pointer may lead to either kind of memory.
//
// A rule's kernel holds no other rule. So a step with several rules is cut into segments: runs of stages that
// need the same kernel. Each segment takes one launch, which still serves all the worlds.
#pragma once

#include <stigmo/kernels/detail/diffusion/stencil.hpp>
#include <stigmo/kernels/detail/stages/measure_stages.hpp>

namespace stigmo::detail {

/// With more threads, each has too few registers, and every warp's overhead to begin a stage weighs more.
inline constexpr uint32 max_resident_threads = 512;

/// Bytes from the start of the description.
using Place = uint32;

struct PlacedList {
  Place first;
  uint32 count;
};

/// Divides by multiplying. The product of the dividend and the divisor must be below 2^31.
struct Divisor {
  uint32 value;
  uint32 reciprocal;

  static constexpr Divisor of(uint32 value) { return {value, ((1U << 31) - 1) / value + 1}; }
  constexpr uint32 quotient(uint32 n) const { return static_cast<uint32>(uint64{n} * reciprocal >> 31); }
};

struct ResidentField {
  float* planes[2];                ///< the current one first, as the run begins
  DepositAccumulator accumulator;  ///< one serves all steps, since a barrier lets it be flushed at once
  uint32* idle_tallies;
  Rates rates;
  int32 neighbors;
  int32 sets;   ///< 1 if a cell rule sets it
  int32 swaps;  ///< plane swaps per step: one for that cell rule, and one for diffusion

  /// The current plane after `swapped` swaps of a step, counted from the start of the run.
  float* plane(int32 step, int32 swapped = 0) const { return planes[(step * swaps + swapped) & 1]; }
};

/// A cell rule uses only the KernelParams. In the Env, each field's key is the Place of its ResidentField,
/// and each OffspringRef's that of its ResidentRule.
struct ResidentRule {
  AgentKernelParams params;
  Place env;
};

struct ResidentStop {
  double at_most;
  double at_least;
  int32 counter;
  Place scratch;  ///< a SumScratch, for a stop on a sum
};

struct ResidentMeasure {
  Measuring measuring;
  int64* counters;  ///< a cell rule's, or null
};

/// Shared memory in which a block sums a field.
struct SumScratch {
  ExactSum exact;
  float warp_sums[max_resident_threads / 32];
  float warp_magnitudes[max_resident_threads / 32];
};

struct alignas(16) BlockStage {
  enum Kind : uint32 {
    // These need their rule's kernel.
    act,
    act_on_fast_path,  ///< see KernelVariant
    serve_takes,       ///< from the StockRef in `detail`
    settle,
    settle_on_fast_path,
    list_agents,  ///< of a rule, by a Listing. The kernel is that of a rule which sees them.
    jump,         ///< by the Jumps in `detail`. The subject is a PlacedList of the rules' Places.
    admit_children,
    // Any kernel has these.
    clear_bids,
    mark_occupied,  ///< by the agents of a rule
    measure,        ///< of a rule or a field, by a ResidentMeasure
    empty_field,
    add_deposits,  ///< of a field
    add_shared_deposits,
    add_sources,  ///< of a field, from a SourceTable
    diffuse_field,
    diffuse_shared,      ///< with 8 neighbors
    diffuse_open_torus,  ///< the same, on a torus of whole quads without walls
    stop_on_sum,         ///< of a field, by a ResidentStop
    stop_on_counts,      ///< of a rule, by a ResidentStop
    stop_on_measure,     ///< of a ResidentMeasure, by a ResidentStop
  };

  Kind kind;
  Place subject;
  Place detail;

  constexpr bool needs_rule() const { return kind <= admit_children; }
};

/// An array that is cached in shared memory for the length of a launch.
struct SharedArray {
  void* global_copy;
  Place pointer;  ///< where the description holds its only pointer to the array
  Place place;
  uint32 bytes;  ///< that are copied: a multiple of 4
  bool is_written;
};

/// The head of a description.
struct ResidentWorld {
  WorldClock* clock;
  Lattice lattice;  ///< its passages replace those in the rules' KernelParams
  Bids bids;        ///< its `occupied` replaces that in the rules' AgentKernelParams
  int32 steps;
  PlacedList shared_arrays;
  Place segments;  ///< a list of the Place of each segment's first stage, and then the end of the stages
  Divisor columns;
  Divisor quads;    ///< groups of four cells in a row
  int32 band_rows;  ///< how many rows a thread diffuses; the block fills it in
};

/// One block per world. A block runs one segment of each step from `first_step` up to `end_step`, or up to
/// its world's last step if that comes first.
struct ResidentLaunch {
  const uint8* descriptions;
  const uint32* starts;  ///< byte offsets of the descriptions, and then their end: multiples of 16
  WorldClock* outcomes;
  int32 first_step;
  int32 end_step;
  int32 segment;
  int32 segments;
  uint32 worlds;
  uint32 threads;
  uint32 shared_bytes;
};

}  // namespace stigmo::detail
