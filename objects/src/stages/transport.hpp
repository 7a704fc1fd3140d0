#pragma once

#include "physics/schedule.hpp"
#include "step/step.hpp"

namespace stigmo::detail {

/// Takes a physical field through one step of wind, diffusion and decay; see physics/schedule.hpp. It needs
/// many passes over the field, and on a strip it refreshes the halo between them.
class Transport final : public Stage {
 public:
  /// `speeds` are those of any wind from fields, if they are known to stay as they are.
  Transport(const WorldPlan& plan, std::size_t field, std::optional<WindSpeeds> speeds = {});

  std::size_t field() const { return field_; }
  /// The wind's present speeds. This waits for the device, and for the other strips.
  WindSpeeds measure_wind(const Step& step) const;

  bool exchanges_halos() const override { return true; }
  void launch(const Step& step) const override;

 private:
  std::size_t field_;
  std::optional<Schedule> schedule_;  ///< none if each step must measure the wind
};

}  // namespace stigmo::detail
