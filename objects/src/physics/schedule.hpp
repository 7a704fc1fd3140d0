// How a physical field takes one step. All of it follows from the model by + − × ÷ and square roots, so every
// machine works out the same numbers.
//
// The step is cut into rounds in which the wind crosses at most one cell. In each, the wind sweeps along one
// axis after another, and the field then diffuses and decays in explicit substeps. Those are so short that a
// cell's new value is a weighted mean of old ones.
//
// With P for one substep, a stiff round needs Pⁿ for a large n. The Chebyshev series of xⁿ has the binomial
// distribution for its coefficients, so its first 5.3·√n terms give Pⁿ to float32's precision. A few plain
// substeps come first and smooth the field, which keeps the series' rounding errors small.
#pragma once

#include "physics/medium.hpp"

namespace stigmo::detail {

/// By axis: the largest size of the wind from a field, and 0 for any other.
using WindSpeeds = std::array<double, 3>;

struct Schedule {
  struct Substeps {
    int32 count = 0;
    Rates rates{};
  };

  /// Throws InputError if a step would take hours.
  Schedule(const Medium& medium, const WindSpeeds& speeds);

  /// With wind from a field this is even, so the plane in which a step ends does not depend on the wind.
  int64 rounds = 1;
  std::array<float, 3> per_wind{};  ///< as in an Advection, and 0 where there is no wind
  std::array<Substeps, 2> substeps{};
  Rates series_rates{};
  std::vector<float> weights;  ///< of the series' terms, as in a SeriesTerm; none unless a round is stiff

 private:
  void plan_diffusion(const Medium& medium, double max_passes);
};

}  // namespace stigmo::detail
