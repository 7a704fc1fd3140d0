#include "resident/description.hpp"

#include <algorithm>
#include <cstring>
#include <stigmo/kernels/detail/stages/deposits.hpp>
#include <utility>

#include "step/stages.hpp"

namespace stigmo::detail {
namespace {

constexpr int64 record_alignment = 16;

bool is_open_torus(const Lattice& lattice) {
  return lattice.edges == Edges::torus && !lattice.passages && lattice.width == lattice.pitch;
}

}  // namespace

Descriptions::Descriptions(int64 shared_limit, int64 worlds)
    : shared_limit_{static_cast<uint32>(shared_limit)} {
  bytes_.reserve(worlds * 1536);
  starts_.reserve(worlds + 1);
}

Place Descriptions::append(const void* data, uint64 bytes) {
  const std::size_t start = bytes_.size();
  bytes_.resize(start + round_up(static_cast<int64>(bytes), record_alignment));
  if (bytes != 0) std::memcpy(bytes_.data() + start, data, bytes);
  return static_cast<Place>(start - starts_.back());
}

template <class T>
Place Descriptions::append(const T& record) {
  return append(&record, sizeof record);
}

template <class T>
PlacedList Descriptions::append_all(const std::vector<T>& records) {
  return {append(records.data(), records.size() * sizeof(T)), static_cast<uint32>(records.size())};
}

template <class T>
T& Descriptions::at(Place place) {
  return *reinterpret_cast<T*>(bytes_.data() + starts_.back() + place);
}

void Descriptions::add(const Stepper& stepper, const WorldState& world, const WorldPlan& plan, int32 steps) {
  for (auto* list : {&fields_, &populations_, &cell_rules_}) list->clear();
  stages_.clear();
  segments_.assign(1, 0);
  segment_rules_.clear();
  shared_arrays_.clear();
  max_steps_ = max(max_steps_, steps);
  useful_threads_ = max(useful_threads_, max(plan.padded_cells() / 8, plan.capacity()));

  const Lattice lattice = plan.lattice();
  append(ResidentWorld{.clock = world.clock(),
                       .lattice = lattice,
                       .bids = plan.bids.as<uint64>(),
                       .steps = steps,
                       .columns = Divisor::of(lattice.width),
                       .quads = Divisor::of(lattice.pitch / 4)});
  for (const FieldPart& part : plan.fields) add_field(part, world.time().steps);
  for (const RulePart& part : plan.populations) {
    const auto launch = stepper.agent_launch(populations_.size());
    populations_.push_back(add_rule(part, launch.params, launch.env));
  }
  for (const RulePart& part : plan.cell_rules) {
    const auto launch = stepper.cell_launch(cell_rules_.size());
    cell_rules_.push_back(add_rule(part, {launch.params}, launch.env));
  }

  add_stages(plan);
  segments_.push_back(stages_.size());
  stage_list_ = append_all(stages_);
  for (Place& segment : segments_) segment = stage_list_.first + segment * sizeof(Stage);
  const Place segments = append_all(segments_).first;

  // The list of shared arrays ends the description. The block's own memory begins past its longest size.
  const uint64 max_shared_arrays = 2 + 5 * fields_.size() + 3 * populations_.size();
  const Place scratch =
      bytes_.size() - starts_.back() +
      round_up(static_cast<int64>(max_shared_arrays * sizeof(SharedArray)), record_alignment);
  const bool sums =
      std::any_of(plan.stops.begin(), plan.stops.end(), [](const StopPart& stop) { return stop.field; });
  free_place_ = scratch + (sums ? sizeof(SumScratch) : 0);
  shared_bytes_ = max<uint32>(shared_bytes_, free_place_);
  // With several segments a launch runs only part of a step, too little to pay for the copy to shared memory.
  if (segment_rules_.size() == 1) assign_shared_memory(plan);
  const PlacedList shared_arrays = append_all(shared_arrays_);

  auto& head = at<ResidentWorld>(0);
  head.shared_arrays = shared_arrays;
  head.segments = segments;
  head.sum_scratch = scratch;
  starts_.push_back(bytes_.size());
}

void Descriptions::add_field(const FieldPart& part, int64 step) {
  const Field& field = *part.field;
  const int32 sets = part.setter.empty() ? 0 : 1;
  fields_.push_back(append(ResidentField{{field.values(), field.spare()},
                                         part.accumulator(step),
                                         part.accumulator(step + 1).tallies,
                                         field.rates(),
                                         field.shape().neighbors,
                                         sets,
                                         part.swaps_in_step()}));
}

Place Descriptions::add_rule(const RulePart& part, const AgentKernelParams& params, const StructImage& env) {
  const Place env_place = append(env.bytes, part.code->env_bytes);
  for (const FieldBinding& binding : part.bindings) {
    at<ConstFieldRef>(env_place + binding.member.offset).key_.index =
        static_cast<int32>(fields_[binding.field]);
  }
  return append(ResidentRule{params, env_place});
}

/// Lists the stages that StepOrder names.
struct Descriptions::StageLister {
  Descriptions& all;

  void act(const RulePart& part, std::size_t population) const {
    all.add_stage({Stage::act, all.populations_[population]}, &part);
  }
  void serve_takes(const RulePart& part, std::size_t population, const FieldBinding& binding) const {
    const Place rule = all.populations_[population];
    all.add_stage({Stage::serve_takes, rule, all.at<ResidentRule>(rule).env + binding.member.offset}, &part);
  }
  // In a block, one thread serves each cell however many take from it.
  void link_crowds(const RulePart& /*part*/, const FieldBinding& /*binding*/) const {}
  void serve_crowds(const FieldPart& /*part*/) const {}
  void settle(const RulePart& part, std::size_t population) const {
    all.add_stage({Stage::settle, all.populations_[population]}, &part);
  }
  void admit_children(const RulePart& part, std::size_t population) const {
    all.add_stage({Stage::admit_children, all.populations_[population]}, &part);
  }
  void add_deposits(std::size_t field) const { all.add_stage({Stage::add_deposits, all.fields_[field]}); }
  void feed_source(std::size_t field, const SourcePart& source) const {
    const ResidentSource record{source.cells.as<Cell>(), static_cast<uint32>(source.count), source.value,
                                source.holds};
    all.add_stage({Stage::feed_source, all.fields_[field], all.append(record)});
  }
  void rule_cells(const RulePart& part, std::size_t rule) const {
    all.add_stage({Stage::act, all.cell_rules_[rule]}, &part);
  }
  void diffuse(std::size_t field) const { all.add_stage({Stage::diffuse_field, all.fields_[field]}); }
  void test_stop(const StopPart& stop) const {
    const Place record = all.append(ResidentStop{stop.at_most, stop.at_least, stop.counter});
    all.add_stage(stop.field ? Stage{Stage::stop_on_sum, all.fields_[*stop.field], record}
                             : Stage{Stage::stop_on_counts, all.populations_[stop.population], record});
  }
};

void Descriptions::add_stages(const WorldPlan& plan) {
  if (plan.bids) add_stage({Stage::clear_bids});
  const StageLister lister{*this};
  StepOrder::agents(plan, lister);
  StepOrder::cells(plan, lister);
  StepOrder::ending(plan, lister);
}

void Descriptions::add_stage(const Stage& stage, const RulePart* rule) {
  if (rule && (segment_rules_.empty() || segment_rules_.back() != rule->code)) {
    if (!segment_rules_.empty()) segments_.push_back(stages_.size());
    segment_rules_.push_back(rule->code);
  }
  stages_.push_back(stage);
}

/// Caches arrays in order of benefit. Once one does not fit, the remaining memory is more useful as L1 cache.
void Descriptions::assign_shared_memory(const WorldPlan& plan) {
  auto& head = at<ResidentWorld>(0);
  const uint64 cells = head.lattice.pitch * head.lattice.height;
  cache_in_shared(head.clock, sizeof(WorldClock));
  for (const Place rule : populations_)
    cache_in_shared(at<ResidentRule>(rule).params.counts, sizeof(PopulationCounts));
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    DepositAccumulator& accumulator = at<ResidentField>(fields_[i]).accumulator;
    cache_in_shared(accumulator.note, sizeof(DepositNote));
    cache_in_shared(accumulator.marks, plan.fields[i].padded_cells() / patch_cells);
    cache_in_shared(accumulator.tallies, plan.fields[i].padded_cells());
  }
  for (const Place place : fields_) {
    auto& field = at<ResidentField>(place);
    const uint64 planes = field.swaps == 0 ? 1 : 2;
    if (free_place_ + planes * cells * sizeof(float) > shared_limit_) return;
    for (uint64 plane = 0; plane < planes; ++plane)
      cache_in_shared(field.planes[plane], cells * sizeof(float));
    specialize(Stage::add_deposits, place, Stage::add_shared_deposits);
    if (field.neighbors == 8)
      specialize(Stage::diffuse_field, place,
                 is_open_torus(head.lattice) ? Stage::diffuse_open_torus : Stage::diffuse_shared);
  }
  for (const Place place : populations_) {
    AgentKernelParams& params = at<ResidentRule>(place).params;
    if (cache_in_shared(params.agents.words, params.agents.count * params.agents.bytes_in_column()) &&
        params.is_fast_path())
      specialize(Stage::act, place, Stage::act_on_fast_path);
  }
  cache_in_shared(head.lattice.passages, cells);
  for (const Place place : populations_) {
    AgentKernelParams& params = at<ResidentRule>(place).params;
    cache_in_shared(params.pending.claims, params.max_slots * Pending::slot_bytes);
  }
}

void Descriptions::specialize(Stage::Kind kind, Place subject, Stage::Kind faster) {
  for (Stage& stage : std::span{&at<Stage>(stage_list_.first), stage_list_.count}) {
    if (stage.kind == kind && stage.subject == subject) stage.kind = faster;
  }
}

template <class T>
bool Descriptions::cache_in_shared(T*& pointer, uint64 bytes) {
  if (!pointer) return false;
  const uint64 place =
      std::exchange(free_place_, free_place_ + round_up(static_cast<int64>(bytes), record_alignment));
  if (free_place_ > shared_limit_) return false;
  const auto pointer_place = static_cast<Place>(reinterpret_cast<uint8*>(&pointer) - &at<uint8>(0));
  shared_arrays_.push_back({const_cast<std::remove_const_t<T>*>(pointer), pointer_place,
                            static_cast<Place>(place), static_cast<uint32>(bytes), !std::is_const_v<T>});
  shared_bytes_ = max<uint32>(shared_bytes_, free_place_);
  return true;
}

}  // namespace stigmo::detail
