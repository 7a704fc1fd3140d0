// Stop conditions, which halt the clock.
#pragma once

#include <stigmo/kernels/detail/field/totals.hpp>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "stages/measures.hpp"
#include "step/fused_work.hpp"

namespace stigmo::detail {

class StopOnSum final : public Stage, public BlockForm, public TileForm {
 public:
  explicit StopOnSum(const StopPart& stop) : stop_{stop}, field_{stop.quantity.owner} {
    reads(arrays::values(field_));
    writes(arrays::clock());
  }

  void launch(const Step& step) const override {
    FieldTotals* const totals = step.world.totals();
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
  explicit StopOnCount(const StopPart& stop)
      : stop_{stop}, counter_{stop.quantity.statistic == Statistic::count ? -1 : stop.quantity.offset} {
    reads(arrays::agents(stop.quantity.owner));
    writes(arrays::clock());
  }

  void launch(const Step& step) const override {
    const auto* const counts =
        step.over_all_strips(step.plan.populations[stop_.quantity.owner].agents->counts());
    step.device.launch(test_stop_kernel, {1}, step.tick(), {nullptr, counts, counter_}, stop_.at_most,
                       stop_.at_least);
  }

  void describe(Descriptions& block) const override {
    block.add({BlockStage::stop_on_counts, block.population(stop_.quantity.owner),
               block.append(ResidentStop{stop_.at_most, stop_.at_least, counter_})});
  }

 private:
  StopPart stop_;
  int32 counter_;  ///< as in a Quantity
};

/// On any other quantity, which it measures first.
class StopOnMeasure final : public TakeMeasure {
 public:
  StopOnMeasure(const StopPart& stop, std::size_t index) : TakeMeasure{stop.quantity, index}, stop_{stop} {
    writes(arrays::clock());
  }

  void launch(const Step& step) const override {
    TakeMeasure::launch(step);
    step.device.launch(test_stop_kernel, {1}, step.tick(), {.measured = &measuring(step.plan).state->value},
                       stop_.at_most, stop_.at_least);
  }

  void describe(Descriptions& block) const override {
    const Place measure = describe_measure(block);
    block.add(
        {BlockStage::stop_on_measure, measure, block.append(ResidentStop{stop_.at_most, stop_.at_least})});
  }

 private:
  StopPart stop_;
};

}  // namespace stigmo::detail
