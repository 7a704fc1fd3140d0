#include "agents/agent_store.hpp"

#include <algorithm>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>
#include <stigmo/objects/detail/readout.hpp>

#include "agents/agent_tables.hpp"
#include "agents/launch_threads.hpp"

namespace stigmo::detail {
namespace {

/// Sorting pays where a field outgrows the nearest cache, and there are agents enough to share its lines.
bool is_worth_sorting(int64 agents, int64 cells) {
  return cells >= 256 * 256 && agents >= std::max<int64>(4096, cells / 1024);
}

/// Columns start on a cache line.
int64 column_stride(int64 capacity) { return round_up(std::max<int64>(capacity, 1), 32); }

/// The words of a CountTree, rounded up so that whatever follows it is aligned as a tree must be.
int64 tree_words(int64 counts) { return round_up(CountTree::entries_for(counts), 4); }

struct StateLayout {
  std::vector<PlacedMember> members;
  int32 words;
  uint8 z_column = 0;
};

StateLayout state_layout(const Rule& rule, bool is_volume, bool has_fine_positions) {
  const StructLayout own = code_of(rule).state();
  StateLayout layout{members_of(own), static_cast<int32>(divide_up(own.bytes, 4))};
  std::vector<PlacedMember>& members = layout.members;
  const auto add_column = [&] { return 4 * layout.words++; };
  for (const RuleMember& parameter : rule.parameters()) {
    if (parameter.type != MemberType::exchange) continue;
    for (const char* sum : {".rate", ".supply"}) members.push_back({{parameter.name + sum}, add_column()});
  }
  if (is_volume) layout.z_column = static_cast<uint8>(AgentColumns::state + add_column() / 4);
  if (has_fine_positions) {
    const int32 z_remainder = is_volume ? add_column() : 0;
    for (int32 axis = 0; axis < remainder_columns; ++axis)
      members.push_back({{remainder_names[axis]}, add_column()});
    if (is_volume) members.push_back({{remainder_names[2]}, z_remainder});
  }
  return layout;
}

}  // namespace

std::vector<RuleMember> columns_of(const WorldOptions& world, const Rule& rule) {
  std::vector<RuleMember> columns{{"x"}, {"y"}};
  if (world.depth != 0) columns.push_back({"z"});
  const std::vector<PlacedMember> state = state_layout(rule, world.depth != 0, world.fine_positions).members;
  columns.insert(columns.end(), state.begin(), state.end());
  return columns;
}

AgentStore::AgentStore(Executor& executor, std::string name, const Rule& rule, int64 capacity,
                       const FieldShape& shape, Rows rows, bool has_fine_positions)
    : name_{std::move(name)},
      counters_{rule.counters()},
      state_words_{static_cast<int32>(divide_up(code_of(rule).state().bytes, 4))},
      capacity_{capacity},
      width_{shape.width},
      height_{shape.height},
      layer_height_{shape.layers.height},
      rows_{rows},
      gives_birth_{code_of(rule).gives_birth} {
  StateLayout layout = state_layout(rule, shape.is_volume(), has_fine_positions);
  members_ = std::move(layout.members);
  z_column_ = layout.z_column;
  default_state_.resize(layout.words);
  for (const PlacedMember& member : members_) member.write(default_state_.data(), member.initial);

  const std::string purpose = "population \"" + name_ + '"';
  const uint64 column_bytes = column_stride(capacity) * sizeof(uint32);
  const uint64 bytes = (AgentColumns::state + default_state_.size()) * column_bytes;
  const bool is_sorted = is_worth_sorting(capacity, int64{width_} * rows.count);
  totals_ = {executor, sizeof(Totals), purpose};
  columns_ = {executor, bytes, purpose};
  if (is_sorted || gives_birth_) {
    spare_columns_ = {executor, bytes, purpose};
    slot_list_ = {executor, column_bytes, purpose};
  }
  if (is_sorted) {
    bins_ = {executor, CountTree::entries_for(Bins::over(width_, rows, nullptr).counts.size) * sizeof(uint32),
             purpose};
    band_starts_on_device_ = {executor, Bins::bands_in(rows) * sizeof(uint32), purpose};
  }
  if (gives_birth_) {
    const int64 stride = column_stride(capacity);
    births_ = {executor, stride * sizeof(Birth), purpose};
    birth_rows_ = {executor, tree_words(height_) * sizeof(uint32), purpose};
    buckets_ = {executor, (stride + tree_words(stride)) * sizeof(uint32), purpose};
  }
}

AgentColumns AgentStore::layout() const {
  return {nullptr,
          static_cast<uint32>(column_stride(capacity_)),
          static_cast<int32>(AgentColumns::state + default_state_.size()),
          false,
          z_column_,
          layer_height_};
}

AgentColumns AgentStore::columns_in(const Allocation& memory) const {
  AgentColumns columns = layout();
  columns.words = memory.as<uint32>();
  columns.has_wide_ids = has_wide_ids_;
  return columns;
}

BirthBuffer AgentStore::birth_buffer() const {
  if (!gives_birth_) return {};
  const int64 stride = column_stride(capacity_);
  return {columns_in(spare_columns_),    births_.as<Birth>(),
          slot_list_.as<uint32>(),       {birth_rows_.as<uint32>(), height_},
          buckets_.as<uint32>(),         {buckets_.as<uint32>() + stride, stride},
          static_cast<uint32>(capacity_)};
}

StateMasks AgentStore::state_masks() const {
  StateMasks masks{};
  for (const PlacedMember& state : members_) {
    masks.words[state.offset / 4] |= state.type == MemberType::flag ? 0xFFU << state.offset % 4 * 8 : ~0U;
  }
  if (z_column_ != 0) masks.words[z_column_ - AgentColumns::state] = ~0U;
  return masks;
}

PopulationSummary AgentStore::summarize(Device& device, const EngineRank& engine_rank) const {
  auto* const totals = totals_.as<Totals>();
  const int64 threads = digest_threads();
  device.clear(&totals->digest, sizeof(uint64));
  device.launch(digest_agents_kernel, {threads}, threads, columns(), counts(), state_masks(),
                &totals->digest);
  Totals own{};
  device.read(&own, totals);
  Totals now{{.next_id = own.counts.next_id}};
  for (const auto& [counts, digest] : engine_rank.all_gather(own)) {
    now.counts.slots += counts.living();
    for (int32 k = 0; k < max_counters; ++k)
      now.counts.counters[k] = wrapping_sum(now.counts.counters[k], counts.counters[k]);
    now.digest += digest;
  }
  return summary_of(now.counts, now.digest);
}

PopulationSummary AgentStore::summary_of(const PopulationCounts& counts, uint64 digest) const {
  PopulationSummary summary{name_, counts.living(), counters_of(counts), derive(digest, counts.next_id)};
  for (const CounterValue& counter : summary.counters) summary.digest = derive(summary.digest, counter.value);
  return summary;
}

bool AgentStore::sort_spatially(Device& device, int64 steps) {
  const bool is_due = bins_ && unsorted_steps_ + steps > steps_in_round;
  if (is_due) {
    const Bins bins = Bins::over(width_, rows_, bins_.as<uint32>());
    bins_.clear(device);
    device.launch(count_bins_kernel, {capacity_}, columns(), counts(), bins, slot_list_.as<uint32>());
    sum_levels(device, bins.counts);
    device.launch(move_to_bins_kernel, {capacity_}, columns(), counts(), bins, slot_list_.as<uint32>(),
                  columns_in(spare_columns_));
    device.launch(forget_vacancies_kernel, {1}, counts());
    std::swap(columns_, spare_columns_);
    unsorted_steps_ = 0;
    band_starts_.clear();
    knows_sort_ = !gives_birth_;  // children fill vacancies anywhere
  }
  unsorted_steps_ += steps;
  return is_due;
}

SlotRange AgentStore::interior_slots(Device& device, int32 depth, int32 stride) {
  // In a volume an agent may also cross its layer from top to bottom.
  const int64 layer_rows = max(layer_height_, 1);
  const int64 margin = depth * layer_rows + unsorted_steps_ * ((stride + int64{1}) * layer_rows - 1);
  const int64 bands = Bins::bands_in(rows_);
  const int64 first_band = divide_up(margin, Bins::band_rows);
  const int64 end_band = min((rows_.count - margin) / Bins::band_rows, bands - 1);
  if (!knows_sort_ || first_band >= end_band) return {};
  if (band_starts_.empty()) {
    const Bins bins = Bins::over(width_, rows_, bins_.as<uint32>());
    device.launch(find_band_starts_kernel, {bands}, bins, band_starts_on_device_.as<uint32>());
    band_starts_.resize(bands);
    device.read(band_starts_.data(), band_starts_on_device_.as<uint32>(), bands);
  }
  const auto first = static_cast<uint32>(round_up(band_starts_[first_band], rule_block_threads));
  const uint32 end = band_starts_[end_band] / rule_block_threads * rule_block_threads;
  return first < end ? SlotRange{first, end} : SlotRange{};
}

void AgentStore::admit_children(Device& device, Tick tick, int32 population) const {
  const Births births{tick, birth_buffer(), columns(), counts()};
  births.buffer.rows.for_each_level([&](const CountTree& level, int64 rows) {
    const bool clears_buckets = rows == CountTree::group;
    launch_over(device, sum_birth_rows_kernel, max(level.groups(), clears_buckets ? capacity_ : 0), births,
                level);
  });
  launch_over(device, bucket_litters_kernel, capacity_, births);
  births.buffer.buckets.for_each_level([&](const CountTree& level, int64 buckets) {
    launch_over(device, sum_birth_buckets_kernel, level.groups(), births, level, buckets);
  });
  launch_over(device, admit_children_kernel, max<int64>(capacity_, height_), births);
  device.launch(count_children_kernel, {1}, births, population);
}

}  // namespace stigmo::detail
