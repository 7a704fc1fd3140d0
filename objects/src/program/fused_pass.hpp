// The stages that fusion makes; see stigmo/kernels/detail/fused/pass.hpp.
#pragma once

#include "step/fused_work.hpp"
#include "step/step.hpp"

namespace stigmo::detail {

/// The most steps that one pass should take of this work, which is a power of two. 0 if it cannot be fused.
int32 max_fused_steps(const FusedWork& work, const WorldPlan& plan, const DeviceInfo& engine);

class FusedPass final : public Stage {
 public:
  /// Appends the bounds of the sums that it estimates to `bounds`.
  FusedPass(FusedWork work, int32 steps, const WorldPlan& plan, const DeviceInfo& engine,
            std::vector<SumBounds>& bounds);

  void launch(const Step& step) const override;

 private:
  FusedWork work_;
  FusedParams layout_;
};

/// Halts the clock for a replay, unless the passes before it surely gave what their stages would.
class CheckPasses final : public Stage {
 public:
  explicit CheckPasses(std::span<const SumBounds> bounds);

  void launch(const Step& step) const override;

 private:
  PassChecks checks_{};
};

}  // namespace stigmo::detail
