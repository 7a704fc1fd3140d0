#pragma once

#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "resident/description.hpp"
#include "step/encounter_arrays.hpp"

namespace stigmo::detail {

/// Works out a value of the whole world; see stigmo/kernels/detail/stages/measure_stages.hpp.
class TakeMeasure : public Stage, public BlockForm {
 public:
  /// The value goes to `arrays::measure(index)`.
  TakeMeasure(const QuantityPart& quantity, std::size_t index) : quantity_{quantity}, index_{index} {
    const ArrayKind& source = is_of_field()          ? arrays::values
                              : quantity.is_of_cells ? arrays::cell_counters
                                                     : arrays::agents;
    reads(source(quantity.owner));
    writes(arrays::measure(index));
  }

  void launch(const Step& step) const override {
    Device& device = step.device;
    const Measuring measure = measuring(step.plan);
    MeasureTotals* const totals = &measure.state->totals;
    if (is_of_field()) {
      FieldTotals* const of_field = step.world.totals();
      step.field(quantity_.owner).total(device, of_field);
      device.launch(total_field_sum_kernel, {1}, measure, &of_field->sum);
    } else if (quantity_.is_of_cells) {
      device.launch(total_counts_kernel, {1}, measure, nullptr, step.world.cell_counters(quantity_.owner));
    } else {
      const AgentStore& agents = *step.plan.populations[quantity_.owner].agents;
      const int64 threads = measuring_threads(agents.capacity());
      if (measure.reads_members())
        device.launch(total_members_kernel, {threads}, threads, measure, agents.columns(), agents.counts());
      device.launch(total_counts_kernel, {1}, measure, agents.counts(), agents.counts()->counters);
    }
    device.launch(finish_measure_kernel, {1}, step.tick(), measure,
                  step.over_all_strips(totals, offsetof(MeasureTotals, extreme)));
  }

  void describe(Descriptions& block) const override { describe_measure(block); }

 protected:
  Measuring measuring(const WorldPlan& plan) const {
    return quantity_.measuring(plan.data<MeasureState>(arrays::measure(index_)));
  }

  /// Returns the Place of the ResidentMeasure.
  Place describe_measure(Descriptions& block) const {
    const Place subject = is_of_field()           ? block.field(quantity_.owner)
                          : quantity_.is_of_cells ? block.cell_rule(quantity_.owner)
                                                  : block.population(quantity_.owner);
    int64* const counters = quantity_.is_of_cells ? block.at<ResidentRule>(subject).params.counters : nullptr;
    const Place measure = block.append(ResidentMeasure{measuring(block.plan()), counters});
    block.add({BlockStage::measure, subject, measure});
    return measure;
  }

 private:
  bool is_of_field() const { return quantity_.statistic == Statistic::field_sum; }

  QuantityPart quantity_;
  std::size_t index_;
};

}  // namespace stigmo::detail
