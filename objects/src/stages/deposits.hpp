#pragma once

#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "resident/description.hpp"

namespace stigmo::detail {

/// Sets a transient field to 0, ahead of the step's deposits.
class EmptyField final : public Stage, public BlockForm {
 public:
  explicit EmptyField(std::size_t field) : field_{field} { writes(arrays::values(field)); }

  void launch(const Step& step) const override {
    step.device.launch(empty_field_kernel, {step.plan.domain.held_cells() / 4}, step.tick(),
                       step.field(field_).values());
  }

  void describe(Descriptions& block) const override {
    block.add({BlockStage::empty_field, block.field(field_)});
  }

 private:
  std::size_t field_;
};

/// Adds a step's deposits to a field; see stigmo/kernels/detail/stages/deposits.hpp.
class AddDeposits final : public Stage, public BlockForm {
 public:
  /// With `leaves_tallies`, the field's diffusion must come next and add the tallies.
  explicit AddDeposits(std::size_t field, bool leaves_tallies = false)
      : field_{field}, leaves_tallies_{leaves_tallies} {
    reads(arrays::deposits(field));
    reads(arrays::values(field));
    writes(arrays::values(field));
  }

  std::size_t field() const { return field_; }

  void launch(const Step& step) const override {
    const WorldPlan& plan = step.plan;
    step.device.launch(add_deposits_kernel, {accumulated_cells(plan.domain) / patch_cells}, step.tick(),
                       accumulator_of(plan, field_, step.number),
                       accumulator_of(plan, field_, step.number + 1), step.field(field_).values(),
                       plan.domain.pitch(), leaves_tallies_);
  }

  void describe(Descriptions& block) const override {
    block.add({BlockStage::add_deposits, block.field(field_)});
    block.prefer(BlockStage::add_shared_deposits, arrays::values(field_));
  }

 private:
  std::size_t field_;
  bool leaves_tallies_;
};

}  // namespace stigmo::detail
