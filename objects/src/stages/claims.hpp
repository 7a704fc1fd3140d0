#pragma once

#include "resident/description.hpp"

namespace stigmo::detail {

/// Clears the bids for cells. Once a round is enough, since a later step's bids are the larger.
class ClearBids final : public Stage, public BlockForm {
 public:
  ClearBids() { writes(arrays::bids()); }

  void begin_round(const Step& step) const override {
    fill_with_zeros(step.device, step.plan, arrays::bids());
  }
  void launch(const Step& /*step*/) const override {}
  void describe(Descriptions& block) const override { block.add({BlockStage::clear_bids}); }
};

}  // namespace stigmo::detail
