#include "resident/description.hpp"

#include <algorithm>
#include <cstring>
#include <stigmo/kernels/detail/stages/deposits.hpp>
#include <utility>

#include "step/stages.hpp"

namespace stigmo::detail {
namespace {

constexpr int64 record_alignment = 16;

bool is_free(const Lattice& lattice) {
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
  visits_.assign(1, 0);
  visitors_.clear();
  lodgers_.clear();
  most_steps_ = max(most_steps_, steps);
  useful_threads_ = max(useful_threads_, max(plan.padded_cells() / 8, plan.room()));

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
    populations_.push_back(add_rule(part, launch.scene, launch.env));
  }
  for (const RulePart& part : plan.cell_rules) {
    const auto launch = stepper.cell_launch(cell_rules_.size());
    cell_rules_.push_back(add_rule(part, {launch.scene}, launch.env));
  }

  add_stages(plan);
  visits_.push_back(stages_.size());
  stage_list_ = append_all(stages_);
  for (Place& visit : visits_) visit = stage_list_.first + visit * sizeof(Stage);
  const Place visits = append_all(visits_).first;

  // The list of lodgers ends the description, and the block's own memory begins past the longest such list.
  const uint64 most_lodgers = 2 + 5 * fields_.size() + 3 * populations_.size();
  const Place scratch = bytes_.size() - starts_.back() +
                        round_up(static_cast<int64>(most_lodgers * sizeof(Lodger)), record_alignment);
  const bool sums =
      std::any_of(plan.stops.begin(), plan.stops.end(), [](const StopPart& stop) { return stop.field; });
  free_place_ = scratch + (sums ? sizeof(SumScratch) : 0);
  shared_bytes_ = max<uint32>(shared_bytes_, free_place_);
  if (visitors_.size() == 1) lodge_arrays(plan);  // a visit is too short to pay for moving in
  const PlacedList lodgers = append_all(lodgers_);

  auto& head = at<ResidentWorld>(0);
  head.lodgers = lodgers;
  head.visits = visits;
  head.sum_scratch = scratch;
  starts_.push_back(bytes_.size());
}

void Descriptions::add_field(const FieldPart& part, int64 step) {
  const Field& field = *part.field;
  const int32 sets = part.setter.empty() ? 0 : 1;
  fields_.push_back(append(ResidentField{{field.values(), field.spare()},
                                         part.tray(step),
                                         part.tray(step + 1).tallies,
                                         field.rates(),
                                         field.shape().neighbors,
                                         sets,
                                         part.swaps_in_step()}));
}

Place Descriptions::add_rule(const RulePart& part, const AgentScene& scene, const StructImage& env) {
  const Place env_place = append(env.bytes, part.code->env_bytes);
  for (const FieldBinding& binding : part.bindings) {
    at<ConstFieldRef>(env_place + binding.member.offset).key_.index =
        static_cast<int32>(fields_[binding.field]);
  }
  return append(ResidentRule{scene, env_place});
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
                             : Stage{Stage::stop_on_census, all.populations_[stop.population], record});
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
  if (rule && (visitors_.empty() || visitors_.back() != rule->code)) {
    if (!visitors_.empty()) visits_.push_back(stages_.size());
    visitors_.push_back(rule->code);
  }
  stages_.push_back(stage);
}

/// In the order of what they gain. Once one does not fit, the rest of the memory does more good as a cache.
void Descriptions::lodge_arrays(const WorldPlan& plan) {
  auto& head = at<ResidentWorld>(0);
  const uint64 cells = head.lattice.pitch * head.lattice.height;
  lodge(head.clock, sizeof(WorldClock));
  for (const Place rule : populations_) lodge(at<ResidentRule>(rule).scene.census, sizeof(Census));
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    DepositTray& tray = at<ResidentField>(fields_[i]).tray;
    lodge(tray.note, sizeof(DepositNote));
    lodge(tray.marks, plan.fields[i].padded_cells() / patch_cells);
    lodge(tray.tallies, plan.fields[i].padded_cells());
  }
  for (const Place place : fields_) {
    auto& field = at<ResidentField>(place);
    const uint64 planes = field.swaps == 0 ? 1 : 2;
    if (free_place_ + planes * cells * sizeof(float) > shared_limit_) return;
    for (uint64 plane = 0; plane < planes; ++plane) lodge(field.planes[plane], cells * sizeof(float));
    shorten(Stage::add_deposits, place, Stage::add_lodged_deposits);
    if (field.neighbors == 8)
      shorten(Stage::diffuse_field, place,
              is_free(head.lattice) ? Stage::diffuse_freely : Stage::diffuse_lodged);
  }
  for (const Place place : populations_) {
    AgentScene& scene = at<ResidentRule>(place).scene;
    if (lodge(scene.agents.words, scene.agents.count * scene.agents.bytes_in_column()) && scene.is_snug())
      shorten(Stage::act, place, Stage::act_snugly);
  }
  lodge(head.lattice.passages, cells);
  for (const Place place : populations_) {
    AgentScene& scene = at<ResidentRule>(place).scene;
    lodge(scene.pending.claims, scene.most_slots * Pending::slot_bytes);
  }
}

void Descriptions::shorten(Stage::Kind kind, Place subject, Stage::Kind shorter) {
  for (Stage& stage : std::span{&at<Stage>(stage_list_.first), stage_list_.count}) {
    if (stage.kind == kind && stage.subject == subject) stage.kind = shorter;
  }
}

template <class T>
bool Descriptions::lodge(T*& pointer, uint64 bytes) {
  if (!pointer) return false;
  const uint64 place =
      std::exchange(free_place_, free_place_ + round_up(static_cast<int64>(bytes), record_alignment));
  if (free_place_ > shared_limit_) return false;
  const auto pointer_place = static_cast<Place>(reinterpret_cast<uint8*>(&pointer) - &at<uint8>(0));
  lodgers_.push_back({const_cast<std::remove_const_t<T>*>(pointer), pointer_place, static_cast<Place>(place),
                      static_cast<uint32>(bytes), !std::is_const_v<T>});
  shared_bytes_ = max<uint32>(shared_bytes_, free_place_);
  return true;
}

}  // namespace stigmo::detail
