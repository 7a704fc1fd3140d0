#include "stages/transport.hpp"

#include <fmt/format.h>

#include <stigmo/kernels/detail/physics/advection_kernels.hpp>
#include <stigmo/kernels/detail/physics/diffusion_kernels.hpp>

namespace stigmo::detail {
namespace {

/// The map passes through the host a few rows at a time.
void upload_diffusivities(Device& device, const WorldPlan& plan, Array array) {
  const Medium& medium = *plan.fields[array.owner].medium;
  const Lattice lattice = plan.domain.lattice();
  std::vector<float> piece;
  float* target = nullptr;
  const auto flush = [&] {
    device.write(target, piece.data(), std::ssize(piece));
    device.synchronize(Stream::compute);
    piece.clear();
  };
  medium.map->for_each_row(plan.domain.held_rows, [&](int32 y, MapRow row) {
    float* const place = plan.data<float>(array) + lattice.offset({0, y});
    if (!piece.empty() && (piece.size() >= 1 << 18 || place != target + piece.size())) flush();
    if (piece.empty()) target = place;
    for (const uint32 bits : row)
      piece.push_back(bits == 0 ? 0 : float_of(bits) / static_cast<float>(medium.largest_diffusivity));
    piece.resize(round_up(std::ssize(piece), lattice.pitch));
    return true;
  });
  flush();
}

uint64 bytes_of_plane(const WorldPlan& plan, Array /*array*/) {
  return plan.domain.held_cells() * sizeof(float);
}

/// Each cell's share of the largest diffusivity.
constexpr ArrayKind diffusivities{"diffusivities", ArrayKind::field, ArrayKind::constant, bytes_of_plane,
                                  upload_diffusivities};
/// The differences and sums of a SeriesTerm. All fields share them.
constexpr ArrayKind series_planes{"solver for stiff steps", ArrayKind::world, ArrayKind::scratch,
                                  bytes_of_plane, nullptr};
constexpr ArrayKind negatives{"solver for stiff steps", ArrayKind::world, ArrayKind::scratch,
                              [](const WorldPlan&, Array) -> uint64 { return sizeof(uint64); }};

/// The most substeps in one pass. It is the same on every strip.
int32 substeps_in_pass(const Medium& medium) {
  if (medium.map) return 1;
  return medium.shape.is_volume() || medium.has_fixed_face()
             ? max_steps_in_volume_pass
             : steps_in_pass(medium.shape.space().lattice, max_steps_in_pass);
}

/// The launches of one step.
class TransportLaunches {
 public:
  TransportLaunches(const Step& step, std::size_t field, const Schedule& schedule)
      : step_{step},
        field_{step.field(field)},
        medium_{*step.plan.fields[field].medium},
        schedule_{schedule},
        map_{step.plan.data<float>(diffusivities(field))} {}

  void take_round(int64 round) const {
    // Reversing the order of the axes in every other round cancels the leading error of taking them in turn.
    for (int32 turn = 0; turn < 3; ++turn) advect(round % 2 == 0 ? turn : 2 - turn);
    for (const Schedule::Substeps& substeps : schedule_.substeps) diffuse(substeps);
    if (!schedule_.weights.empty()) sum_series();
  }

 private:
  const uint32* halted() const { return &step_.world.clock()->skips[step_.offset]; }

  template <class Function, class... Argument>
  void sweep(const Kernel<Function>& kernel, int32 reach, const Argument&... arguments) const {
    field_.sweep(step_.device, reach, [&] {
      const Rows rows = field_.own_rows();
      const Sweep over{{field_.view().lattice, medium_.shape.layers},
                       medium_.faces,
                       field_.values(),
                       field_.spare(),
                       rows.first,
                       halted()};
      step_.device.launch(
          kernel, {Sweep::indexes_in_row(medium_.shape.width, step_.device.cuda() != nullptr), rows.count},
          over, arguments...);
    });
  }

  void advect(int32 axis) const {
    if (schedule_.per_wind[axis] == 0) return;
    const Medium::Wind& wind = medium_.wind[axis];
    Field* const velocities = wind.field_name.empty() ? nullptr : &step_.field(wind.field);
    if (velocities) velocities->refresh(step_.device, 1);
    const bool crosses_strips = axis == (medium_.shape.is_volume() ? 2 : 1);
    sweep(advect_kernel, crosses_strips ? 2 : 0,
          Advection{axis, velocities ? velocities->values() : nullptr, schedule_.per_wind[axis]});
  }

  void diffuse(const Schedule::Substeps& substeps) const {
    const StepExtras extras{
        .halted = halted(),
        .substep = {{substeps.rates, medium_.has_fixed_face() ? &medium_.faces : nullptr}}};
    const int32 most = substeps_in_pass(medium_);
    for (int32 left = substeps.count; left > 0; left -= most)
      map_ ? sweep(conduct_kernel, 1, Conduction{map_, substeps.rates})
           : field_.pass(step_.device, min(left, most), extras);
  }

  void sum_series() const {
    const WorldPlan& plan = step_.plan;
    const auto has_negative = [](const auto& pair) { return pair[0].value() < 0 || pair[1].value() < 0; };
    const uint64* const found =
        std::ranges::any_of(medium_.faces.of, has_negative) ? nullptr : find_negatives();
    fill_with_zeros(step_.device, plan, series_planes(0, 0));
    for (const float& weight : schedule_.weights) {
      const SeriesTerm term{
          plan.data<float>(series_planes(0, 0)), plan.data<float>(series_planes(0, 1)), weight,
          &weight == &schedule_.weights.front(), &weight == &schedule_.weights.back(),  found};
      sweep(add_series_term_kernel, 1, Conduction{map_, schedule_.series_rates}, term);
    }
  }

  /// On all strips.
  const uint64* find_negatives() const {
    auto* const found = step_.plan.data<uint64>(negatives());
    const Rows rows = field_.own_rows();
    step_.device.clear(found, sizeof(uint64));
    step_.device.launch(find_negative_kernel, {medium_.shape.width, rows.count},
                        field_.values() + field_.view().lattice.offset({0, rows.first}), field_.pitch(),
                        found);
    return step_.over_all_strips(found);
  }

  const Step& step_;
  Field& field_;
  const Medium& medium_;
  const Schedule& schedule_;
  const float* map_;
};

int64 passes_in_step(const Medium& medium, const Schedule& schedule) {
  int64 passes = 3 - std::ranges::count(schedule.per_wind, 0.0F) + std::ssize(schedule.weights);
  for (const Schedule::Substeps& substeps : schedule.substeps)
    passes += divide_up(substeps.count, substeps_in_pass(medium));
  return passes * schedule.rounds;
}

/// Only wind from a field can be too fast by now.
Schedule schedule_in_run(const FieldPart& part, const WindSpeeds& speeds) try {
  return {*part.medium, speeds};
} catch (const InputError& error) {
  throw RuleError{fmt::format("in field \"{}\", {}", part.name, error.what())};
}

}  // namespace

Transport::Transport(const WorldPlan& plan, std::size_t field, std::optional<WindSpeeds> speeds)
    : field_{field} {
  const Medium& medium = *plan.fields[field].medium;
  if (speeds || !medium.has_wind_field())
    schedule_ = schedule_in_run(plan.fields[field], speeds.value_or(WindSpeeds{}));
  // Without wind the rounds are longest, so no other schedule is stiffer than this.
  const Schedule calm{medium, {}};
  reads(arrays::values(field), max(min(calm.substeps[0].count, substeps_in_pass(medium)), 2));
  passes_in_step(medium, calm) % 2 == 0 ? writes(arrays::values(field)) : swaps(arrays::values(field));
  if (medium.map) reads(diffusivities(field));
  for (const Medium::Wind& wind : medium.wind) {
    if (!wind.field_name.empty()) reads(arrays::values(wind.field), 1);
  }
  if (calm.weights.empty()) return;
  for (const Array array : {series_planes(0, 0), series_planes(0, 1), negatives()}) writes(array);
}

WindSpeeds Transport::measure_wind(const Step& step) const {
  WindSpeeds speeds{};
  for (int32 axis = 0; const Medium::Wind& wind : step.plan.fields[field_].medium->wind) {
    if (!wind.field_name.empty()) {
      const FieldSummary summary = step.field(wind.field).summarize(step.device, step.world.totals());
      speeds[axis] = max(-summary.min, summary.max);
    }
    ++axis;
  }
  return speeds;
}

void Transport::launch(const Step& step) const {
  const std::optional<Schedule> measured =
      schedule_ ? std::nullopt : std::optional{schedule_in_run(step.plan.fields[field_], measure_wind(step))};
  const Schedule& schedule = measured ? *measured : *schedule_;
  const TransportLaunches launches{step, field_, schedule};
  for (int64 round = 0; round < schedule.rounds; ++round) launches.take_round(round);
}

}  // namespace stigmo::detail
