#include "program/exchanges.hpp"

#include <algorithm>
#include <ranges>

#include "step/step.hpp"

namespace stigmo::detail {
namespace {

/// A stage that only calls the strip's Subdomain.
class ExchangeStage final : public Stage {
 public:
  using Call = void (*)(Subdomain&, const Step&);
  explicit ExchangeStage(Call call) : call_{call} {}

  void launch(const Step& step) const override { call_(*step.world.subdomain(), step); }

 private:
  Call call_;
};

/// Runs a stage to some depth beyond the strip. Past that depth, the halos that it writes are out of date.
class StageOnStrip final : public Stage {
 public:
  StageOnStrip(std::shared_ptr<const Stage> stage, int32 depth, bool leaves_halos_in_transit)
      : Stage{*stage},
        stage_{std::move(stage)},
        depth_{depth},
        leaves_halos_in_transit_{leaves_halos_in_transit} {}

  void begin_round(const Step& step) const override { stage_->begin_round(step); }

  void launch(const Step& step) const override {
    Step deeper = step;
    deeper.depth = depth_;
    deeper.leaves_halos_in_transit = leaves_halos_in_transit_;
    stage_->launch(deeper);
    for (const auto& [mode, array, radius] : accesses()) {
      if (mode != Access::reads && array.kind == &arrays::values && !stage_->exchanges_halos())
        step.field(array.owner).note_change(depth_);
    }
  }

 private:
  std::shared_ptr<const Stage> stage_;
  int32 depth_;
  bool leaves_halos_in_transit_;
};

/// Runs one part of a stage; see StripPart.
class PartOfStage final : public Stage {
 public:
  PartOfStage(std::shared_ptr<const Stage> stage, StripPart part)
      : Stage{*stage}, stage_{std::move(stage)}, part_{part} {}

  void begin_round(const Step& step) const override {
    if (part_ == StripPart::interior) stage_->begin_round(step);
  }

  void launch(const Step& step) const override {
    Step partial = step;
    partial.part = part_;
    stage_->launch(partial);
  }

 private:
  std::shared_ptr<const Stage> stage_;
  StripPart part_;
};

bool touches_values(const std::shared_ptr<const Stage>& stage) {
  return std::ranges::any_of(stage->accesses(),
                             [](const Access& access) { return access.array.kind == &arrays::values; });
}

bool writes_agents(const std::shared_ptr<const Stage>& stage) {
  return std::ranges::any_of(stage->accesses(), [](const Access& access) {
    return access.mode == Access::writes && access.array.kind == &arrays::agents;
  });
}

}  // namespace

// At the end of a step, only the strip's own rows must be right. Working backward from there, a stage must
// run wherever it can write something that is needed, and what it reads from there is needed in turn.
Depths insert_exchanges(StepProgram& program, const WorldPlan& plan) {
  auto& stages = program.stages;
  // The halos are needed from the first stage that touches a field. If that stage can run its interior first,
  // they may still be in transit meanwhile. A physical field exchanges its own, which must not overtake them.
  const auto first_use = std::ranges::find_if(stages, touches_values) - stages.begin();
  const bool overlaps_halos =
      first_use < std::ssize(stages) && stages[first_use]->can_run_in_parts() &&
      std::ranges::none_of(plan.fields, [](const FieldPart& part) { return bool{part.medium}; });

  std::map<Array, int32> needed;
  Depths depths{};
  for (auto& stage : std::views::reverse(stages)) {
    int32 depth = 0;
    for (const auto& [mode, array, radius] : stage->accesses()) {
      // An agent that moves is sent to its new strip, so that strip need not work out the move.
      if (mode != Access::reads)
        depth = max(depth, needed[array] + (array.kind == &arrays::agents ? 0 : radius));
    }
    for (const auto& [mode, array, radius] : stage->accesses()) {
      if (mode == Access::reads) needed[array] = max(needed[array], depth + radius);
      if (array.kind == &arrays::values) depths.halo = max(depths.halo, needed[array]);
      if (array.kind != &arrays::agents) continue;
      depths.ghosts = max(depths.ghosts, depth);
      depths.stride = max(depths.stride, radius);
    }
    stage = std::make_shared<StageOnStrip>(stage, depth, overlaps_halos);
  }
  // All populations have ghosts to one depth, and every ghost must find the fields and walls right.
  for (const RulePart& part : plan.populations) depths.halo = max(depths.halo, depths.ghosts + part.sight());

  const auto exchange = [](ExchangeStage::Call call) { return std::make_shared<ExchangeStage>(call); };
  auto refresh = stages.begin();
  if (overlaps_halos) {
    const std::shared_ptr<const Stage> whole = stages[first_use];
    stages[first_use] = std::make_shared<PartOfStage>(whole, StripPart::interior);
    refresh = stages.insert(stages.begin() + first_use + 1,
                            std::make_shared<PartOfStage>(whole, StripPart::boundary));
  }
  stages.insert(refresh,
                exchange([](Subdomain& strip, const Step& step) { strip.refresh_fields(step.device); }));
  // Agents are sent as early as they can be, and travel while the other stages run.
  stages.insert(std::find_if(stages.rbegin(), stages.rend(), writes_agents).base(),
                exchange([](Subdomain& strip, const Step& step) { strip.send_agents(step.device); }));
  stages.push_back(
      exchange([](Subdomain& strip, const Step& step) { strip.receive_agents(step.device, step.tick()); }));
  return depths;
}

}  // namespace stigmo::detail
