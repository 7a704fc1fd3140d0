#include "program/fusion.hpp"

#include <algorithm>
#include <numeric>

#include "program/fused_pass.hpp"
#include "stages/agent_rule.hpp"
#include "stages/cell_lists.hpp"
#include "stages/claims.hpp"
#include "stages/deposits.hpp"
#include "stages/diffusion.hpp"

namespace stigmo::detail {
namespace {

using StagePointer = std::shared_ptr<const Stage>;

/// Stages that share fields with each other and with no others.
struct StageGroup {
  FusedWork work;
  bool is_fusable = true;
  std::vector<std::size_t> stages;  ///< indices in the program
};

std::vector<StageGroup> groups_from(std::size_t first, const StepProgram& program, std::size_t fields) {
  // A union-find forest, with a node for each stage and then for each field.
  const std::size_t count = program.stages.size();
  std::vector<std::size_t> parents(count + fields);
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::size_t node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  for (std::size_t stage = first; stage < count; ++stage) {
    for (const Access& access : program.stages[stage]->accesses()) {
      if (access.array.kind->owner == ArrayKind::field)
        parents[root(stage)] = root(count + access.array.owner);
    }
  }
  std::map<std::size_t, StageGroup> by_root;
  for (std::size_t stage = first; stage < count; ++stage) {
    StageGroup& group = by_root[root(stage)];
    const auto* const form = dynamic_cast<const TileForm*>(program.stages[stage].get());
    if (form) form->join(group.work);
    group.is_fusable &= form != nullptr && program.stages[stage]->every() == 1;
    group.stages.push_back(stage);
  }
  std::vector<StageGroup> groups;
  groups.reserve(by_root.size());
  for (auto& [node, group] : by_root) groups.push_back(std::move(group));
  return groups;
}

/// A group without a rule or a sum cannot end a run, and has kernels of its own for several steps.
bool needs_check(const FusedWork& work) { return !work.cell_rules.empty() || work.sums() != 0; }

/// A volume has no fused passes. But if its fields only diffuse, they take two steps a pass, which divides a
/// round.
void pair_diffusion_steps(StepProgram& program) {
  const auto diffuses = [](const StagePointer& stage) {
    return dynamic_cast<const Diffuse*>(stage.get()) != nullptr;
  };
  if (!std::ranges::all_of(program.stages, diffuses)) return;
  program.steps_in_pass = 2;
  for (StagePointer& stage : program.stages)
    stage = std::make_shared<Diffuse>(stage->accesses()[0].array.owner, 2);
}

}  // namespace

std::size_t first_fusable_stage(const StepProgram& program) {
  const auto has_tile_form = [](const StagePointer& stage) {
    return dynamic_cast<const TileForm*>(stage.get());
  };
  return std::ranges::find_if(program.stages, has_tile_form) - program.stages.begin();
}

void fuse_fields(StepProgram& program, const WorldPlan& plan, const DeviceInfo& engine) {
  if (plan.domain.shape.is_volume()) pair_diffusion_steps(program);
  if (!plan.domain.shape.is_square()) return;
  const std::size_t first = first_fusable_stage(program);
  std::vector<StageGroup> groups = groups_from(first, program, plan.fields.size());
  int32 steps = first == 0 ? steps_in_pass(plan.domain.lattice(), max_steps_in_pass) : 1;
  for (int32 sums = 0; StageGroup & group : groups) {
    const int32 allowed = group.is_fusable ? max_fused_steps(group.work, plan, engine) : 0;
    group.is_fusable = allowed != 0 && (sums += group.work.sums()) <= max_estimated_sums;
    steps = min(steps, group.is_fusable ? allowed : 1);
  }
  // A strip that exchanges halos in every step hides that behind diffusion, which a fused pass cannot do.
  if (steps == 1 && plan.domain.strips.count > 1) return;

  // Stages that cannot be taken again must wait for the check of the passes.
  std::vector<StagePointer> checked;
  std::vector<SumBounds> bounds;
  for (const StageGroup& group : groups) {
    if (!group.is_fusable) continue;
    const auto& [field, work] = *group.work.fields.begin();
    StagePointer& last = program.stages[group.stages.back()];
    if (needs_check(group.work)) {
      checked.push_back(std::make_shared<FusedPass>(group.work, steps, plan, engine, bounds));
      last = nullptr;
    } else if (steps > 1 && work.diffuses) {
      last = work.has_sources
                 ? StagePointer{std::make_shared<FusedPass>(group.work, steps, plan, engine, bounds)}
                 : std::make_shared<Diffuse>(field, steps);
    } else {
      continue;
    }
    program.is_fused |= needs_check(group.work) || work.has_sources;
    for (const std::size_t stage : std::span{group.stages}.first(group.stages.size() - 1))
      program.stages[stage] = nullptr;
  }
  if (!checked.empty()) checked.push_back(std::make_shared<CheckPasses>(bounds));
  program.stages.insert(program.stages.begin() + static_cast<int64>(first), checked.begin(), checked.end());
  std::erase(program.stages, nullptr);
  program.steps_in_pass = steps;
}

void fuse_deposits(StepProgram& program) {
  for (auto stage = program.stages.begin(); stage != program.stages.end(); ++stage) {
    const auto* const deposits = dynamic_cast<const AddDeposits*>(stage->get());
    if (!deposits) continue;
    const std::size_t field = deposits->field();
    const auto next = std::find_if(stage + 1, program.stages.end(), [&](const StagePointer& later) {
      return later->touches(arrays::values(field));
    });
    if (next == program.stages.end() || !dynamic_cast<const Diffuse*>(next->get())) continue;
    *stage = std::make_shared<AddDeposits>(field, true);
    *next = std::make_shared<Diffuse>(field, 1, true);
  }
}

void fuse_preparations(StepProgram& program, const WorldPlan& plan) {
  auto& stages = program.stages;
  PrepareClaims::Populations marked;
  for (std::size_t population = 0; population < plan.populations.size(); ++population) {
    const RulePart& part = plan.populations[population];
    // The population's last writer is its own rule, or else a stage for births or jumps.
    StagePointer& last = *std::find_if(stages.rbegin(), stages.rend(), [&](const StagePointer& stage) {
      return stage->changes(arrays::agents(population));
    });
    if (part.every != 1 || !dynamic_cast<const RunAgents*>(last.get())) continue;
    Preparations preparations{.marks_cells = part.claims};
    // A rule that sees its own population has that list's bins. In `settle`, counting would cost registers.
    part.for_each_linked(MemberType::population, [&](const NamedBinding& binding) {
      preparations.counts_into_bins |= binding.index == population && !part.settles();
    });
    last = std::make_shared<RunAgents>(plan, population, part.settles() ? Phase::settle : Phase::step,
                                       preparations);
    marked[population] = preparations.marks_cells;
    if (!preparations.counts_into_bins) continue;
    *std::ranges::find_if(stages, [&](const StagePointer& stage) {
      return stage->changes(arrays::cell_list(population));
    }) = std::make_shared<ListAgents>(plan, population, true);
  }
  for (StagePointer& stage : stages) {
    if (dynamic_cast<const PrepareClaims*>(stage.get()))
      stage = std::make_shared<PrepareClaims>(plan, marked);
  }
}

}  // namespace stigmo::detail
