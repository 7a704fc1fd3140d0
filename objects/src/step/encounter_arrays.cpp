#include "step/encounter_arrays.hpp"

#include <utility>

namespace stigmo::detail {
namespace {

constexpr int64 max_bins = 1 << 30;  ///< so that their numbers fit a word

/// Cuts one allocation into arrays. Without memory, it only adds up their sizes.
class ArrayCutter {
 public:
  explicit ArrayCutter(void* memory) : memory_{static_cast<uint8*>(memory)} {}

  template <class T>
  T* take(int64 count) {
    const uint64 start = std::exchange(bytes, bytes + round_up(count * int64{sizeof(T)}, 128));
    return memory_ && count != 0 ? reinterpret_cast<T*>(memory_ + start) : nullptr;
  }
  CountTree take_tree(int64 size) { return {take<uint32>(CountTree::entries_for(size)), size}; }

  uint64 bytes = 0;

 private:
  uint8* memory_;
};

/// The bands along the outermost axis that a strip's held rows touch.
Rows bands_held(const Domain& domain, int32 band_rows, int32 all_bands) {
  const int32 layer_rows = domain.strips.layer_rows;
  const int32 length = domain.shape.height / layer_rows;
  const Rows layers{domain.held_rows.first / layer_rows, domain.held_rows.count / layer_rows};
  const int32 first = layers.first / band_rows;
  const int32 last_layer = max(layers.end() - 1, layers.first);
  const int32 last =
      last_layer < length ? last_layer / band_rows : all_bands + (last_layer - length) / band_rows;
  return last - first + 1 >= all_bands ? Rows{0, all_bands} : Rows{first, last - first + 1};
}

/// Narrow bins leave few agents to test beyond the radius, but each bin costs time. Up to 16 bins to a
/// band's height pay where they have an agent each. Square bins are kept up to 8 for an agent, since agents
/// may crowd into a small part of the world. Both numbers are halved for bins that no cache would hold.
CellList empty_list(const WorldPlan& plan, const RulePart& part) {
  constexpr int64 cached_bins = 1 << 21;
  const FieldShape& shape = plan.domain.shape;
  const int32 band_rows = part.exposure.band_rows;
  CellList list{
      .per_band = 1 / static_cast<float>(band_rows),
      .inner_bands = static_cast<int32>(divide_up(plan.domain.strips.layer_rows, band_rows)),
      .all_bands = static_cast<int32>(divide_up(shape.height / plan.domain.strips.layer_rows, band_rows))};
  list.bands = bands_held(plan.domain, band_rows, list.all_bands);
  const int64 squares = divide_up(shape.width, band_rows);
  const int64 bands = int64{list.bands.count} * list.inner_bands;
  const int64 capacity = part.agents->capacity();
  const int64 slots = std::clamp(cached_bins, capacity / 2, capacity) / bands + 1;
  const int64 columns = min(max(min(slots, 16 * squares), min(8 * slots, squares)), max_bins / bands);
  list.per_bin = static_cast<float>(columns) / static_cast<float>(shape.width);
  list.columns = list.column_of(static_cast<float>(shape.width)) + 1;
  return list;
}

/// This also sizes the array while a caller edits the plan, so it must not read a store's pointers.
Listing cut_listing(const WorldPlan& plan, std::size_t population, ArrayCutter& cutter) {
  const RulePart& part = plan.populations[population];
  const AgentColumns own = part.agents->layout();
  const int64 words = int64{own.stride} * own.count;
  Listing listing{.list = empty_list(plan, part),
                  .binned = own,
                  .capture_bids = plan.data<uint64>(arrays::capture_bids(population)),
                  .inboxes = plan.data<int64>(arrays::inboxes(population))};
  CellList& list = listing.list;
  listing.state_words = part.agents->state_words();
  list.points = cutter.take<Point>(own.stride);
  list.zs = cutter.take<float>(own.z_column == 0 ? 0 : own.stride);
  list.states = cutter.take<uint32>(int64{own.stride} * listing.state_words);
  list.low_ids = cutter.take<uint32>(own.stride);
  list.high_ids = cutter.take<uint32>(own.stride);
  listing.bins = BinCounts::sized_for(list.bins());
  listing.bins.counts = plan.data<uint32>(arrays::bin_counts(population));
  listing.bins.chunk_sums = cutter.take<uint32>(listing.bins.chunks);
  // The second start is aligned, since the starts after the first are written four at a time.
  uint32* const starts = cutter.take<uint32>(listing.bins.padded_bins() + 4);
  list.starts = starts ? starts + 3 : nullptr;
  listing.binned.words = cutter.take<uint32>(words);
  if (!part.ghosts) return listing;
  listing.ghost_slots = cutter.take<uint32>(own.stride);
  listing.ghost_entries = cutter.take<uint32>(max<int64>(part.ghosts->capacity(), 1));
  return listing;
}

/// The slots of the populations before `end` that jump.
int64 jumping_slots(const WorldPlan& plan, std::size_t end) {
  int64 slots = 0;
  for (const RulePart& part : std::span{plan.populations}.first(end))
    slots += part.code->jumps ? part.agents->capacity() : 0;
  return slots;
}

Jumps cut_jumps(const WorldPlan& plan, ArrayCutter& cutter) {
  const int64 words = divide_up(plan.domain.held_cells(), Jumps::cells_in_word) + 1;
  const int64 buckets = jumping_slots(plan, plan.populations.size()) / 4 + 1;
  return {.seed = plan.options.seed,
          .occupied = cutter.take<uint8>(words * Jumps::cells_in_word),
          .free_bits = cutter.take<uint32>(words),
          .free = cutter.take_tree(words),
          .heads = cutter.take<uint32>(buckets),
          .buckets = cutter.take_tree(buckets),
          .jumpers = plan.data<Jumper>(arrays::jumpers())};
}

uint64 bytes_of_cell_list(const WorldPlan& plan, Array array) {
  ArrayCutter cutter{nullptr};
  cut_listing(plan, array.owner, cutter);
  return cutter.bytes;
}

uint64 bytes_of_bin_counts(const WorldPlan& plan, Array array) {
  return BinCounts::sized_for(empty_list(plan, plan.populations[array.owner]).bins()).padded_bins() *
         sizeof(uint32);
}

uint64 bytes_of_jumpers(const WorldPlan& plan, Array /*array*/) {
  return (jumping_slots(plan, plan.populations.size()) + 1) * sizeof(Jumper);
}

uint64 bytes_of_free_cells(const WorldPlan& plan, Array /*array*/) {
  ArrayCutter cutter{nullptr};
  cut_jumps(plan, cutter);
  return cutter.bytes;
}

}  // namespace

namespace arrays {

constinit const ArrayKind cell_list{"cell list", ArrayKind::population, ArrayKind::scratch,
                                    bytes_of_cell_list};
constinit const ArrayKind bin_counts{"cell list", ArrayKind::population, ArrayKind::scratch,
                                     bytes_of_bin_counts};
constinit const ArrayKind capture_bids{"captures", ArrayKind::population, ArrayKind::scratch,
                                       bytes_by_slot<sizeof(uint64)>, nullptr};
constinit const ArrayKind inboxes{"inboxes", ArrayKind::population, ArrayKind::scratch,
                                  bytes_by_slot<sizeof(int64)>, nullptr};
constinit const ArrayKind lookouts{"contests", ArrayKind::population, ArrayKind::scratch,
                                   bytes_by_slot<sizeof(Lookout)>, nullptr};
constinit const ArrayKind jumpers{"jumps", ArrayKind::world, ArrayKind::scratch, bytes_of_jumpers};
constinit const ArrayKind free_cells{"jumps", ArrayKind::world, ArrayKind::scratch, bytes_of_free_cells};
constinit const ArrayKind measure{"measures", ArrayKind::world, ArrayKind::scratch,
                                  [](const WorldPlan&, Array) -> uint64 { return sizeof(MeasureState); }};

}  // namespace arrays

Listing listing_of(const WorldPlan& plan, std::size_t population) {
  ArrayCutter cutter{plan.data<void>(arrays::cell_list(population))};
  Listing listing = cut_listing(plan, population, cutter);
  const AgentStore& store = *plan.populations[population].agents;
  listing.own = store.columns();
  listing.own_counts = store.counts();
  listing.vacancies = store.birth_buffer().vacancies;
  listing.binned.has_wide_ids = listing.own.has_wide_ids;
  if (!listing.own.has_wide_ids) listing.list.high_ids = nullptr;
  return listing;
}

Jumps jumps_of(const WorldPlan& plan) {
  ArrayCutter cutter{plan.data<void>(arrays::free_cells())};
  Jumps jumps = cut_jumps(plan, cutter);
  jumps.lattice = plan.domain.lattice();
  return jumps;
}

Jumper* jumpers_of(const WorldPlan& plan, std::size_t population) {
  if (!plan.populations[population].code->jumps) return nullptr;
  return plan.data<Jumper>(arrays::jumpers()) + jumping_slots(plan, population);
}

}  // namespace stigmo::detail
