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

/// Runs a stage, or a part of it, to some depth beyond the strip. Past that depth, the halos that it writes
/// are out of date.
class StageOnStrip final : public Stage {
 public:
  StageOnStrip(std::shared_ptr<const Stage> stage, int32 depth, StripPart part, bool leaves_halos_in_transit)
      : Stage{*stage},
        stage_{std::move(stage)},
        depth_{depth},
        part_{part},
        leaves_halos_in_transit_{leaves_halos_in_transit} {}

  void begin_round(const Step& step) const override {
    if (part_ != StripPart::boundary) stage_->begin_round(step);
  }
  void end_round(const Step& step) const override {
    if (part_ != StripPart::interior) stage_->end_round(step);
  }

  void launch(const Step& step) const override {
    Step on_strip = step;
    on_strip.depth = depth_;
    on_strip.part = part_;
    on_strip.leaves_halos_in_transit = leaves_halos_in_transit_;
    stage_->launch(on_strip);
    for (const auto& [mode, array, radius] : accesses()) {
      if (mode != Access::reads && array.kind == &arrays::values && !stage_->exchanges_halos())
        step.field(array.owner).note_change(depth_);
    }
  }

 private:
  std::shared_ptr<const Stage> stage_;
  int32 depth_;
  StripPart part_;
  bool leaves_halos_in_transit_;
};

bool touches_values(const std::shared_ptr<const Stage>& stage) {
  return std::ranges::any_of(stage->accesses(),
                             [](const Access& access) { return access.array.kind == &arrays::values; });
}

/// The halos are needed from the first stage that touches a field. Returns that stage if it can run its
/// interior while they are still in transit, and else null.
const Stage* stage_ahead_of_halos(const StepProgram& program, const WorldPlan& plan) {
  // A physical field exchanges halos of its own, which must not overtake the others.
  if (std::ranges::any_of(plan.fields, [](const FieldPart& part) { return part.medium != nullptr; }))
    return nullptr;
  const auto first = std::ranges::find_if(program.stages, touches_values);
  return first != program.stages.end() && (*first)->can_run_in_parts() ? first->get() : nullptr;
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
  const Stage* const ahead = stage_ahead_of_halos(program, plan);
  const auto exchange = [](ExchangeStage::Call call) { return std::make_shared<ExchangeStage>(call); };
  const auto refresh =
      exchange([](Subdomain& strip, const Step& step) { strip.refresh_fields(step.device); });
  std::vector<std::shared_ptr<const Stage>> stages;  // in reverse, until all are there
  std::map<Array, int32> needed;
  Depths depths{};
  for (const auto& stage : std::views::reverse(program.stages)) {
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
    const auto on_strip = [&](StripPart part) {
      return std::make_shared<StageOnStrip>(stage, depth, part, ahead != nullptr);
    };
    if (stage.get() == ahead) {
      stages.insert(stages.end(), {on_strip(StripPart::boundary), refresh, on_strip(StripPart::interior)});
    } else {
      stages.push_back(on_strip(StripPart::whole));
    }
  }
  if (!ahead) stages.push_back(refresh);
  std::ranges::reverse(stages);
  // All populations have ghosts to one depth, and every ghost must find the fields and walls right.
  for (const RulePart& part : plan.populations) depths.halo = max(depths.halo, depths.ghosts + part.sight());

  // Agents are sent as early as they can be, and travel while the other stages run.
  stages.insert(std::find_if(stages.rbegin(), stages.rend(), writes_agents).base(),
                exchange([](Subdomain& strip, const Step& step) { strip.send_agents(step.device); }));
  stages.push_back(
      exchange([](Subdomain& strip, const Step& step) { strip.receive_agents(step.device, step.tick()); }));
  program.stages = std::move(stages);
  return depths;
}

}  // namespace stigmo::detail
