#pragma once

#include "resident/description.hpp"
#include "step/fused_work.hpp"

namespace stigmo::detail {

/// Diffuses and evaporates a field.
class Diffuse final : public Stage, public BlockForm, public TileForm {
 public:
  /// With `adds_tallies`, it adds the step's usual deposits as it reads the field.
  explicit Diffuse(std::size_t field, int32 steps_in_pass = 1, bool adds_tallies = false)
      : field_{field}, adds_tallies_{adds_tallies} {
    reads(arrays::values(field), steps_in_pass);
    if (adds_tallies) reads(arrays::deposits(field), 1);
    swaps(arrays::values(field));
  }

  bool is_idle(const WorldPlan& plan) const override {
    const Rates rates = plan.fields[field_].field->rates();
    return rates.share == 0 && rates.evaporation == 0;
  }

  /// A strip steps its outer rows first, and sends them while it steps the others.
  bool exchanges_halos() const override { return true; }

  void launch(const Step& step) const override {
    StepExtras extras{.halted = &step.world.clock()->skips[step.offset],
                      .leaves_halo_in_transit = step.leaves_halos_in_transit};
    if (adds_tallies_) {
      const DepositAccumulator accumulator = accumulator_of(step.plan, field_, step.number);
      extras.tallies = accumulator.tallies;
      extras.tally_unit = &accumulator.note->unit;
    }
    step.field(field_).note_change(step.count);  // or else it would use up its halo instead of sending it
    step.field(field_).pass(step.device, step.count, extras);
  }

  void describe(Descriptions& block) const override {
    const Lattice lattice = block.plan().fields[field_].field->view().lattice;
    block.add({BlockStage::diffuse_field, block.field(field_)});
    if (lattice.neighbors != 8) return;
    const bool is_open = lattice.edges == Edges::torus && !lattice.passages && lattice.width == lattice.pitch;
    block.prefer(is_open ? BlockStage::diffuse_open_torus : BlockStage::diffuse_shared,
                 arrays::values(field_));
  }

  void join(FusedWork& work) const override { work.fields[field_].diffuses = true; }

 private:
  std::size_t field_;
  bool adds_tallies_;
};

}  // namespace stigmo::detail
