#include "physics/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stigmo/kernels/detail/physics/advection_kernels.hpp>

namespace stigmo::detail {
namespace {

constexpr double max_plain_substeps = 96;
constexpr int32 smoothing_substeps = 32;
/// The series ends where its remaining coefficients sum to about 10^-7.
constexpr double terms_per_root = 5.3;
/// Rounding changes a smaller loss in one substep by more than 0.4%.
constexpr double min_precise_loss = 0x1p-16;

// One step may take this many passes over the field, and pass over this many cells in all.
constexpr double max_passes_in_step = 0x1p20;
constexpr double max_cells_in_step = 0x1p43;

/// 1 − exp(−exponent). A library's expm1 may differ between machines in its last bit.
float loss_of(double exponent) {
  constexpr int32 halvings = 30;
  const double small = std::ldexp(std::min(exponent, 1000.0), -halvings);
  double loss = small * (1 - small / 2 * (1 - small / 3));
  for (int32 k = 0; k < halvings; ++k) loss *= 2 - loss;
  return static_cast<float>(loss);
}

/// Bounds on what a substep with a share of 1 does.
struct Coupling {
  double outflow = 0;   ///< the most that a cell gives away, in multiples of its value
  double roughest = 0;  ///< the most that any mode loses

  explicit Coupling(const Medium& medium) {
    const CellSpace space = medium.shape.space();
    for (int32 axis = 0; axis < 3; ++axis) {
      // A fixed face is half a cell away, and so conducts twice as well as a neighbor.
      const int32 fixed = medium.faces.of[axis][0].is_fixed() + medium.faces.of[axis][1].is_fixed();
      outflow += space.length(axis) == 1 ? 2 * fixed : 2 + min(fixed, 1);
      roughest += space.length(axis) == 1 ? 2 * fixed : 4;
    }
  }

  /// Whether so many substeps would leave a checkerboard a thousandth or more of its height, with its sign
  /// flipping.
  bool oscillates(double diffusion_number, int32 substeps) const {
    const double factor = 1 - roughest * diffusion_number / substeps;
    double left = 1;
    for (int32 k = 0; k < substeps; ++k) left *= -factor;
    return factor < 0 && left > 1e-3;
  }
};

/// The k-th weight is the sum of the coefficients of T(k + 1) and all later polynomials in the series of xⁿ.
std::vector<float> series_weights(int64 n) {
  const auto terms = static_cast<int64>(terms_per_root * std::sqrt(n)) + 2;
  // Only polynomials of the parity of n occur, with coefficients in proportion to C(n, (n − k) / 2).
  std::vector<double> coefficients(terms + 1);
  double binomial = 1;
  for (int64 k = n % 2; k <= terms; k += 2) {
    coefficients[k] = k == 0 ? binomial : 2 * binomial;
    binomial *= static_cast<double>(n - k) / static_cast<double>(n + k + 2);
  }
  std::partial_sum(coefficients.rbegin(), coefficients.rend(), coefficients.rbegin());
  std::vector<float> weights;
  for (int64 k = 1; k <= terms && coefficients[k] != 0; ++k)
    weights.push_back(static_cast<float>(coefficients[k] / coefficients[0]));
  return weights;
}

}  // namespace

Schedule::Schedule(const Medium& medium, const WindSpeeds& speeds) {
  const double max_passes =
      min(max_passes_in_step, max(max_cells_in_step / static_cast<double>(medium.shape.cell_count()), 128.0));
  double needed = 1;
  double furthest = 0;
  for (int32 axis = 0; axis < 3; ++axis) {
    const double constant = std::abs(medium.wind[axis].velocity) * medium.courant_per_velocity;
    const double varying = speeds[axis] * medium.courant_per_velocity;
    furthest = std::max({furthest, constant, varying});
    needed = std::max(
        {needed, std::ceil(constant / max_constant_courant), std::ceil(varying / max_varying_courant)});
  }
  if (!(4 * needed <= max_passes)) {
    throw InputError{
        fmt::format("the wind crosses {:.3g} cells in a step, which would take hours; make dt smaller or "
                    "cell_size larger",
                    furthest)};
  }
  rounds = round_up(static_cast<int64>(needed), medium.has_wind_field() ? 2 : 1);
  for (int32 axis = 0; axis < 3; ++axis) {
    const double velocity = speeds[axis] != 0 ? 1 : medium.wind[axis].velocity;
    per_wind[axis] = static_cast<float>(velocity * medium.courant_per_velocity / static_cast<double>(rounds));
  }
  plan_diffusion(medium, max_passes / static_cast<double>(rounds));
}

void Schedule::plan_diffusion(const Medium& medium, double max_passes) {
  const Coupling coupling{medium};
  const double diffusion = coupling.outflow == 0 ? 0 : medium.diffusion_number / static_cast<double>(rounds);
  const double decay = medium.decay_number / static_cast<double>(rounds);
  // A cell keeps a little of its own value, so rounding cannot make it negative. Unless the decay is very
  // fast, it takes at most half in a substep, since float32 could not tell what a loss near 1 leaves.
  double count = max(std::ceil(diffusion * coupling.outflow / 0.99), min(std::ceil(decay / 0.69), 32.0));
  if (count == 0) return;
  while (count <= max_plain_substeps && coupling.oscillates(diffusion, static_cast<int32>(count))) ++count;
  const bool is_stiff = !(count <= max_plain_substeps);
  if (is_stiff) count = max(count, std::ceil(diffusion * coupling.outflow / 0.9));
  if (!((is_stiff ? terms_per_root * std::sqrt(count) : count) <= max_passes)) {
    throw InputError{fmt::format(
        "diffusivity × dt / cell_size² is {:.3g}, which is so stiff that a step would take hours; "
        "make dt smaller or cell_size larger, and check that all three are in the same units",
        medium.diffusion_number)};
  }

  const auto share = static_cast<float>(diffusion / count);
  const int32 plain = is_stiff ? smoothing_substeps : static_cast<int32>(count);
  // Where the loss in a substep is too small to round well, the last substep or the series takes all of it.
  const bool decays_evenly = decay == 0 || decay / count >= min_precise_loss;
  substeps[0] = {decays_evenly || is_stiff ? plain : plain - 1,
                 {share, decays_evenly ? loss_of(decay / count) : 0}};
  if (is_stiff) {
    series_rates = {share, loss_of(decay / (decays_evenly ? count : count - plain))};
    weights = series_weights(static_cast<int64>(count) - plain);
  } else if (!decays_evenly) {
    substeps[1] = {1, {share, loss_of(decay)}};
  }
}

}  // namespace stigmo::detail
