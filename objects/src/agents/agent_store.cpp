#include "agents/agent_store.hpp"

#include <algorithm>
#include <stigmo/kernels/detail/stages/strip_kernels.hpp>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "agents/agent_tables.hpp"

namespace stigmo::detail {
namespace {

/// Sorting pays where a field outgrows the nearest cache, and there are agents enough to share its lines.
bool is_worth_sorting(int64 agents, int64 cells) {
  return cells >= 256 * 256 && agents >= std::max<int64>(4096, cells / 1024);
}

/// Columns start on a cache line.
int64 column_stride(int64 room) { return round_up(std::max<int64>(room, 1), 32); }

int64 buckets_in_row(int64 room, int32 height) { return room / height + 1; }

void sum_levels(Device& device, CountTree level) {
  do {
    device.launch(sum_counts_kernel, {level.groups()}, level);
    level = level.parent();
  } while (level.size > 1);
}

}  // namespace

AgentStore::AgentStore(Executor& executor, std::string name, const Rule& rule, int64 room,
                       const FieldShape& shape, Rows rows, bool has_fine_positions)
    : name_{std::move(name)},
      counters_{rule.counters()},
      room_{room},
      width_{shape.width},
      height_{shape.height},
      rows_{rows},
      gives_birth_{code_of(rule).gives_birth} {
  const StructLayout layout = code_of(rule).state();
  members_ = members_of(layout);
  default_state_.resize(divide_up(layout.bytes, 4));
  for (const PlacedMember& member : members_) member.write(default_state_.data(), member.initial);
  for (const char* remainder :
       std::span{remainder_names}.first(has_fine_positions ? remainder_columns : 0)) {
    members_.push_back({{remainder}, static_cast<int32>(4 * default_state_.size())});
    default_state_.push_back(0);
  }

  const std::string purpose = "population \"" + name_ + '"';
  const uint64 column_bytes = column_stride(room) * sizeof(uint32);
  const uint64 bytes = (AgentColumns::state + default_state_.size()) * column_bytes;
  const bool is_sorted = is_worth_sorting(room, int64{width_} * rows.count);
  ledger_ = {executor, sizeof(Ledger), purpose};
  columns_ = {executor, bytes, purpose};
  if (is_sorted || gives_birth_) {
    spare_columns_ = {executor, bytes, purpose};
    slot_list_ = {executor, column_bytes, purpose};
  }
  if (is_sorted)
    bins_ = {executor, CountTree::entries_for(Bins::over(width_, rows, nullptr).counts.size) * sizeof(uint32),
             purpose};
  if (gives_birth_) {
    const int64 buckets = height_ * buckets_in_row(room, height_);
    births_ = {executor, column_stride(room) * sizeof(Birth), purpose};
    buckets_ = {executor, (round_up(buckets, 4) + CountTree::entries_for(buckets)) * sizeof(uint32), purpose};
  }
}

AgentColumns AgentStore::columns_in(const Block& block) const {
  const auto count = static_cast<int32>(AgentColumns::state + default_state_.size());
  return {block.as<uint32>(), static_cast<uint32>(column_stride(room_)), count, has_wide_ids_};
}

Nursery AgentStore::nursery() const {
  if (!gives_birth_) return {};
  const int64 in_row = buckets_in_row(room_, height_);
  auto* const heads = buckets_.as<uint32>();
  return {columns_in(spare_columns_),
          births_.as<Birth>(),
          slot_list_.as<uint32>(),
          heads,
          {heads + round_up(height_ * in_row, 4), height_ * in_row},
          static_cast<uint32>(in_row),
          static_cast<uint32>(room_)};
}

StateMasks AgentStore::state_masks() const {
  StateMasks masks{};
  for (const PlacedMember& state : members_) {
    masks.words[state.offset / 4] |= state.type == MemberType::flag ? 0xFFU << state.offset % 4 * 8 : ~0U;
  }
  return masks;
}

PopulationSummary AgentStore::summarize(Device& device, const Member& member) const {
  auto* const ledger = ledger_.as<Ledger>();
  const int64 threads = digest_threads();
  device.clear(&ledger->digest, sizeof(uint64));
  device.launch(digest_agents_kernel, {threads}, threads, columns(), census(), state_masks(),
                &ledger->digest);
  Ledger own{};
  device.read(&own, ledger);
  Ledger now{{.next_id = own.census.next_id}};
  for (const auto& [census, digest] : member.all_gather(own)) {
    now.census.slots += census.living();
    for (int32 k = 0; k < most_counters; ++k)
      now.census.counters[k] = wrapping_sum(now.census.counters[k], census.counters[k]);
    now.digest += digest;
  }
  return summary_of(now.census, now.digest);
}

PopulationSummary AgentStore::summary_of(const Census& census, uint64 digest) const {
  PopulationSummary summary{name_, census.living(), counters_of(census), derive(digest, census.next_id)};
  for (const CounterValue& counter : summary.counters) summary.digest = derive(summary.digest, counter.value);
  return summary;
}

void AgentStore::tidy(Device& device, int64 steps) {
  if (bins_ && unsorted_steps_ + steps > steps_in_round) {
    const Bins bins = Bins::over(width_, rows_, bins_.as<uint32>());
    bins_.clear(device);
    device.launch(count_bins_kernel, {room_}, columns(), census(), bins, slot_list_.as<uint32>());
    sum_levels(device, bins.counts);
    device.launch(move_to_bins_kernel, {room_}, columns(), census(), bins, slot_list_.as<uint32>(),
                  columns_in(spare_columns_));
    device.launch(forget_vacancies_kernel, {1}, census());
    std::swap(columns_, spare_columns_);
    unsorted_steps_ = 0;
    knows_sort_ = !gives_birth_;  // children fill vacancies anywhere
  }
  unsorted_steps_ += steps;
}

SortedSlots AgentStore::surely_within(Rows core, int32 stride) const {
  const int64 strayed = unsorted_steps_ * stride;
  const int64 first = divide_up(core.first - rows_.first + strayed, Bins::band_rows);
  const int64 end = (core.end() - rows_.first - strayed) / Bins::band_rows;
  if (!knows_sort_ || first >= end) return {};
  const Bins bins = Bins::over(width_, rows_, bins_.as<uint32>());
  return {bins.counts, bins.first_of_band(first), bins.first_of_band(end),
          static_cast<int32>((end - first) * Bins::band_rows)};
}

void AgentStore::admit_children(Device& device, Tick tick, int32 population) const {
  sum_levels(device, nursery().buckets);
  device.launch(admit_children_kernel, {room_}, tick, nursery(), columns(), census());
  device.launch(count_children_kernel, {1}, tick, population, nursery(), census());
  buckets_.clear(device);
}

}  // namespace stigmo::detail
