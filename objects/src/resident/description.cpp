#include "resident/description.hpp"

#include <algorithm>
#include <cstring>
#include <stigmo/kernels/detail/stages/deposits.hpp>
#include <stigmo/kernels/population_ref.hpp>

namespace stigmo::detail {
namespace {

constexpr int64 record_alignment = 16;

uint64 aligned(uint64 bytes) { return round_up(static_cast<int64>(bytes), record_alignment); }

}  // namespace

Descriptions::Descriptions(int64 shared_limit, int64 worlds)
    : shared_limit_{static_cast<uint32>(shared_limit)} {
  bytes_.reserve(worlds * 1536);
  starts_.reserve(worlds + 1);
}

Place Descriptions::append(const void* data, uint64 bytes) {
  const std::size_t start = bytes_.size();
  bytes_.resize(start + aligned(bytes));
  if (bytes != 0) std::memcpy(bytes_.data() + start, data, bytes);
  return static_cast<Place>(start - starts_.back());
}

template <class T>
PlacedList Descriptions::append_all(const std::vector<T>& records) {
  return {append(records.data(), records.size() * sizeof(T)), static_cast<uint32>(records.size())};
}

Place Descriptions::all_populations() { return append(append_all(populations_)); }

void Descriptions::add_world(const Step& step) {
  const WorldPlan& plan = *(plan_ = &step.plan);
  [](auto&... list) { (list.clear(), ...); }(fields_, populations_, cell_rules_, stages_, segments_,
                                             segment_rules_, candidates_, preferences_, shared_arrays_,
                                             gaps_);
  sum_scratch_ = 0;
  max_steps_ = max(max_steps_, step.count);
  useful_threads_ = max(useful_threads_, max(plan.domain.held_cells() / 8, plan.capacity()));

  const Lattice lattice = plan.domain.lattice();
  append(ResidentWorld{.clock = step.world.clock(),
                       .lattice = lattice,
                       .bids = bids_of(plan),
                       .steps = step.count,
                       .columns = Divisor::of(lattice.width),
                       .quads = Divisor::of(lattice.pitch / 4)});
  offer(at<ResidentWorld>(0).clock, sizeof(WorldClock), Benefit::small);
  offer(at<ResidentWorld>(0).lattice.passages, plan.domain.held_cells(), Benefit::walls);
  offer(at<ResidentWorld>(0).bids.occupied, tallied_cells(lattice.pitch, lattice.height), Benefit::occupied);
  add_fields(step);
  for (std::size_t index = 0; index < plan.populations.size(); ++index) {
    const auto launch = agent_launch(step, {plan, index});
    populations_.push_back(add_rule(plan.populations[index], launch.params, launch.env));
    AgentKernelParams& params = at<ResidentRule>(populations_.back()).params;
    offer(params.counts, sizeof(PopulationCounts), Benefit::small);
    const auto column = static_cast<uint32>(params.agents.bytes_in_column());
    offer(params.agents.words, params.agents.count * params.agents.bytes_in_column(), Benefit::agents,
          arrays::agents(index), {AgentColumns::id_high * column, params.agents.has_wide_ids ? 0 : column});
    offer(params.pending.claims, plan.bytes(arrays::pending(index)), Benefit::contests);
  }
  for (std::size_t index = 0; index < plan.populations.size(); ++index) {
    plan.populations[index].for_each_linked(MemberType::offspring, [&](const NamedBinding& binding) {
      at<Named>(at<ResidentRule>(populations_[index]).env + binding.member.offset).key_.index =
          static_cast<int32>(populations_[binding.index]);
    });
  }
  for (std::size_t index = 0; index < plan.cell_rules.size(); ++index) {
    const auto launch = cell_launch(step, index);
    cell_rules_.push_back(add_rule(plan.cell_rules[index], {launch.params}, launch.env));
  }
  add_stages();

  // With several segments a launch runs only part of a step, too little to pay for the copy to shared memory.
  if (segment_rules_.size() > 1) candidates_.clear();
  // Three lists end the description, and the cached arrays follow it. An array with a gap has two entries.
  assign_shared_memory(bytes_.size() - starts_.back() + aligned(stages_.size() * sizeof(BlockStage)) +
                       aligned(segments_.size() * sizeof(Place)) +
                       aligned((candidates_.size() + populations_.size()) * sizeof(SharedArray)));
  const Place first_stage = append_all(stages_).first;
  for (Place& segment : segments_) segment = first_stage + segment * sizeof(BlockStage);
  const Place segments = append_all(segments_).first;
  const PlacedList shared_arrays = append_all(shared_arrays_);
  at<ResidentWorld>(0).segments = segments;
  at<ResidentWorld>(0).shared_arrays = shared_arrays;
  starts_.push_back(bytes_.size());
}

void Descriptions::add_fields(const Step& step) {
  for (std::size_t index = 0; index < plan_->fields.size(); ++index) {
    const Field& field = step.field(index);
    fields_.push_back(append(ResidentField{{field.values(), field.spare()},
                                           accumulator_of(*plan_, index, step.number),
                                           accumulator_of(*plan_, index, step.number + 1).tallies,
                                           field.rates(),
                                           field.shape().neighbors}));
  }
  plan_->program->for_each_access(*plan_, [&](const Access& access) {
    if (access.mode == Access::swaps) ++at<ResidentField>(fields_[access.array.owner]).swaps;
    if (access.array.kind == &arrays::next_values) at<ResidentField>(fields_[access.array.owner]).sets = 1;
  });
  const int64 tallies = accumulated_cells(plan_->domain);
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    auto& field = at<ResidentField>(fields_[index]);
    offer(field.accumulator.note, sizeof(DepositNote), Benefit::small);
    offer(field.accumulator.marks, tallies / patch_cells, Benefit::small);
    offer(field.accumulator.tallies, tallies, Benefit::small);
    for (float*& plane : std::span{field.planes}.first(field.swaps == 0 ? 1 : 2))
      offer(plane, plan_->domain.held_cells() * sizeof(float), Benefit::plane, arrays::values(index));
  }
}

Place Descriptions::add_rule(const RulePart& part, const AgentKernelParams& params, const StructImage& env) {
  const Place env_place = append(env.bytes, part.code->env_bytes);
  for (const FieldBinding& binding : part.bindings) {
    at<ConstFieldRef>(env_place + binding.member.offset).key_.index =
        static_cast<int32>(fields_[binding.field]);
  }
  return append(ResidentRule{params, env_place});
}

void Descriptions::add_stages() {
  segments_.push_back(0);
  for (const auto& stage : plan_->program->stages) {
    if (stage->is_idle(*plan_)) continue;
    const auto& form = dynamic_cast<const BlockForm&>(*stage);
    const RuleCode* const kernel = form.kernel(*plan_);
    if (kernel && (segment_rules_.empty() || segment_rules_.back() != kernel)) {
      if (!segment_rules_.empty()) segments_.push_back(stages_.size());
      segment_rules_.push_back(kernel);
    }
    form.describe(*this);
  }
  segments_.push_back(stages_.size());
}

template <class T>
void Descriptions::offer(T*& pointer, uint64 bytes, Benefit benefit, Array array, Gap gap) {
  if (!pointer) return;
  const SharedArray shared{const_cast<std::remove_const_t<T>*>(pointer), place_of(pointer), 0,
                           static_cast<uint32>(bytes), !std::is_const_v<T>};
  candidates_.insert(std::ranges::upper_bound(candidates_, benefit, {}, &Candidate::benefit),
                     {benefit, array, shared, gap});
}

// Once an array does not fit, the remaining memory is more useful as L1 cache. So whatever is cached has all
// arrays of more benefit cached too, which the faster kinds of stage rely on. The exception is the marks of
// occupied cells, which each agent writes and reads at scattered places.
void Descriptions::assign_shared_memory(uint64 free_place) {
  const auto occupied = std::ranges::equal_range(candidates_, Benefit::occupied, {}, &Candidate::benefit);
  const bool all_fit = cache_in_order({candidates_.begin(), occupied.begin()}, free_place);
  cache_in_order(occupied, free_place);
  if (all_fit) cache_in_order({occupied.end(), candidates_.end()}, free_place);
  shared_bytes_ = max<uint32>(shared_bytes_, free_place);
}

bool Descriptions::cache_in_order(std::span<const Candidate> candidates, uint64& free_place) {
  for (auto candidate = candidates.begin(); candidate != candidates.end();) {
    // The two planes of a field are cached together or not at all.
    const auto end = std::find_if(candidate + 1, candidates.end(), [&](const Candidate& next) {
      return !next.array.kind || next.array != candidate->array;
    });
    const uint64 each = aligned(candidate->shared.bytes);
    const uint64 bytes = (end - candidate) * each;
    uint64 place = free_place;
    if (const auto gap = std::ranges::find_if(gaps_, [&](Gap free) { return bytes <= free.bytes; });
        gap != gaps_.end()) {
      place = gap->first;
      gaps_.erase(gap);
    } else if (free_place + bytes <= shared_limit_) {
      free_place += bytes;
    } else {
      return false;
    }
    for (const Preference& preference : preferences_) {
      if (preference.array == candidate->array) stages_[preference.stage].kind = preference.faster;
    }
    for (; candidate != end; ++candidate, place += each) cache(*candidate, place);
  }
  return true;
}

void Descriptions::cache(const Candidate& candidate, uint64 place) {
  SharedArray head = candidate.shared;
  head.place = static_cast<Place>(place);
  if (const Gap gap = candidate.gap; gap.bytes != 0) {
    // The part after the gap goes first, since the last entry decides where the description's pointer points.
    const uint32 skipped = gap.first + gap.bytes;
    shared_arrays_.push_back({static_cast<uint8*>(head.global_copy) + skipped, head.pointer,
                              head.place + skipped, head.bytes - skipped, head.is_written});
    gaps_.push_back({head.place + gap.first, gap.bytes});
    head.bytes = gap.first;
  }
  shared_arrays_.push_back(head);
}

}  // namespace stigmo::detail
