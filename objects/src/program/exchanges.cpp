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
  StageOnStrip(std::shared_ptr<const Stage> stage, int32 depth)
      : Stage{*stage}, stage_{std::move(stage)}, depth_{depth} {}

  void begin_round(const Step& step) const override { stage_->begin_round(step); }

  void launch(const Step& step) const override {
    Step deeper = step;
    deeper.depth = depth_;
    stage_->launch(deeper);
    for (const auto& [mode, array, radius] : accesses()) {
      if (mode != Access::reads && array.kind == &arrays::values && !stage_->exchanges_halos())
        step.field(array.owner).note_change(depth_);
    }
  }

 private:
  std::shared_ptr<const Stage> stage_;
  int32 depth_;
};

bool writes_agents(const std::shared_ptr<const Stage>& stage) {
  return std::ranges::any_of(stage->accesses(), [](const Access& access) {
    return access.mode == Access::writes && access.array.kind == &arrays::agents;
  });
}

}  // namespace

// At the end of a step, only the strip's own rows must be right. Working backward from there, a stage must
// run wherever it can write something that is needed, and what it reads from there is needed in turn.
Depths insert_exchanges(StepProgram& program, const WorldPlan& plan) {
  std::map<Array, int32> needed;
  Depths depths{};
  for (auto& stage : std::views::reverse(program.stages)) {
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
    stage = std::make_shared<StageOnStrip>(stage, depth);
  }
  // All populations have ghosts to one depth, and every ghost must find the fields and walls right.
  for (const RulePart& part : plan.populations) depths.halo = max(depths.halo, depths.ghosts + part.sight());

  const auto exchange = [](ExchangeStage::Call call) { return std::make_shared<ExchangeStage>(call); };
  auto& stages = program.stages;
  // Agents are sent as early as they can be, and travel while the other stages run.
  stages.insert(std::find_if(stages.rbegin(), stages.rend(), writes_agents).base(),
                exchange([](Subdomain& strip, const Step& step) { strip.send_agents(step.device); }));
  stages.push_back(
      exchange([](Subdomain& strip, const Step& step) { strip.receive_agents(step.device, step.tick()); }));
  stages.insert(stages.begin(),
                exchange([](Subdomain& strip, const Step& step) { strip.refresh_fields(step.device); }));
  return depths;
}

}  // namespace stigmo::detail
