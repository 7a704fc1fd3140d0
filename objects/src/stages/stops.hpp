// Stop conditions, which halt the clock.
#pragma once

#include <stigmo/kernels/detail/field/totals.hpp>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "resident/description.hpp"
#include "step/fused_work.hpp"

namespace stigmo::detail {

class StopOnSum final : public Stage, public BlockForm, public TileForm {
 public:
  StopOnSum(const StopPart& stop, std::size_t field) : stop_{stop}, field_{field} {
    reads(arrays::values(field));
    writes(arrays::clock());
  }

  void launch(const Step& step) const override {
    auto* const totals = static_cast<FieldTotals*>(step.world.totals());
    step.field(field_).total(step.device, totals);
    step.device.launch(test_stop_kernel, {1}, step.tick(), {step.over_all_strips(&totals->sum)},
                       stop_.at_most, stop_.at_least);
  }

  void describe(Descriptions& block) const override {
    const ResidentStop stop{stop_.at_most, stop_.at_least, 0, block.sum_scratch()};
    block.add({BlockStage::stop_on_sum, block.field(field_), block.append(stop)});
  }

  void join(FusedWork& work) const override {
    std::optional<SumBounds>& bounds = work.fields[field_].stop;
    const SumBounds other = bounds.value_or(SumBounds{stop_.at_most, stop_.at_least});
    bounds = {max(other.at_most, stop_.at_most), min(other.at_least, stop_.at_least)};
  }

 private:
  StopPart stop_;
  std::size_t field_;
};

/// On a population's size or one of its counters.
class StopOnCount final : public Stage, public BlockForm {
 public:
  explicit StopOnCount(const StopPart& stop) : stop_{stop} {
    reads(arrays::agents(stop.population));
    writes(arrays::clock());
  }

  void launch(const Step& step) const override {
    const auto* const counts = step.over_all_strips(step.plan.populations[stop_.population].agents->counts());
    step.device.launch(test_stop_kernel, {1}, step.tick(), {nullptr, counts, stop_.counter}, stop_.at_most,
                       stop_.at_least);
  }

  void describe(Descriptions& block) const override {
    block.add({BlockStage::stop_on_counts, block.population(stop_.population),
               block.append(ResidentStop{stop_.at_most, stop_.at_least, stop_.counter})});
  }

 private:
  StopPart stop_;
};

}  // namespace stigmo::detail
