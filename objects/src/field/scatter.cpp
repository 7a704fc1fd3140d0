// A grid's writes at many positions.
#include <bit>
#include <stigmo/kernels/detail/field/scatter_kernels.hpp>
#include <stigmo/objects/pheromone_grid.hpp>

#include "field/arguments.hpp"
#include "field/verdict.hpp"

namespace stigmo {
namespace detail {
namespace {

/// What is written at each position.
struct Payload {
  ScatterKind kind;
  const Floats* values;  ///< null for one amount
  float amount = 0;

  const std::span<const float>* on_host() const {
    return values ? std::get_if<std::span<const float>>(&source_of(*values)) : nullptr;
  }
  bool is_in_view() const { return values && !on_host(); }
  /// For a view, this is the most that the device accepts.
  float largest() const {
    return is_in_view() ? value_limit : values ? largest_magnitude(*on_host()) : stigmo::abs(amount);
  }
  /// Not for a view.
  float operator[](int64 i) const { return values ? (*on_host())[i] : amount; }
};

/// One call's work on one strip.
class StripWrite {
 public:
  /// `largest` is `payload.largest()`. Adds what the work holds to `plan`, which must keep `strip` alive.
  StripWrite(Field& strip, PositionOperand positions, const Payload& payload, float largest, TaskPlan& plan)
      : strip_{strip}, positions_{std::move(positions)}, kind_{payload.kind}, amount_{payload.amount} {
    if (payload.is_in_view()) {
      values_ =
          bind_view(strip, raw_view_of(std::get<View<const float>>(source_of(*payload.values))), false, plan);
    } else if (payload.values) {
      values_ = stage_values(strip, *payload.on_host(), plan);
    }
    may_overflow_ = kind_ != ScatterKind::set &&
                    double{largest} * static_cast<double>(positions_.count()) > harmless_deposit;
    Scatter sized{};
    const uint64 bytes = lay_out(sized, 0);
    scratch_ = {strip.executor(), bytes, "writing at positions of " + strip.name()};
    plan.staged_bytes += bytes;
  }

  const Operand& values() const { return values_; }
  bool may_overflow() const { return may_overflow_; }

  /// `verdict` may be null if the host has checked the arguments and they cannot overflow.
  void issue(Device& device, Verdict* verdict) const {
    strip_.note_change();
    const int64 count = positions_.count();
    // What is left of 63 bits after an amount's 24 and the carries of adding every entry to one cell.
    const auto guard_bits = static_cast<int32>(63 - 24 - std::bit_width(static_cast<uint64>(count)));
    Scatter scatter{
        strip_.view().lattice, strip_.own_rows(), strip_.values(), kind_, amount_, guard_bits, verdict};
    lay_out(scatter, reinterpret_cast<uint64>(scratch_.as<void>()));
    device.launch(load_entries_kernel, {count}, scatter, positions_.list(), values_.as<float>());
    device.launch(elect_leaders_kernel, {count}, scatter);
    if (kind_ == ScatterKind::deposit_amounts) device.launch(sum_followers_kernel, {count}, scatter);
    if (may_overflow_) device.launch(count_overflows_kernel, {count}, scatter);
    device.launch(write_cells_kernel, {count}, scatter);
  }

 private:
  /// Places the scratch arrays from `address` on, and returns where they end.
  uint64 lay_out(Scatter& scatter, uint64 address) const {
    scatter.count = positions_.count();
    const auto place = [&]<class T>(T*& array, int64 per_entry) {
      array = reinterpret_cast<T*>(address);
      address += per_entry * scatter.count * sizeof(T);
    };
    place(scatter.offsets, 1);
    place(scatter.sums, kind_ == ScatterKind::deposit_amounts ? 1 : 0);
    place(scatter.tallies, 1);
    place(scatter.values, kind_ == ScatterKind::deposit_one_amount ? 0 : 1);
    place(scatter.slots, slots_per_entry);
    return address;
  }

  Field& strip_;
  PositionOperand positions_;
  Operand values_;
  ScatterKind kind_;
  float amount_;
  bool may_overflow_;
  Allocation scratch_;
};

/// A deposit from the host that overflows fails the grid, so it waits for the device to tell.
void issue_and_check_overflows(Device& device, const StripWrite& write, const Allocation& verdict) {
  device.clear(verdict.as<void>(), sizeof(Verdict));
  write.issue(device, verdict.as<Verdict>());
  Verdict found{};
  device.read(&found, verdict.as<Verdict>());
  if (found.overflows != 0) throw Error{describe_overflows(found.overflows)};
}

Future<void> write_at(const std::shared_ptr<Field>& field, Items<Position> positions,
                      const Payload& payload) {
  if (payload.values) check_one_each(payload.values->size(), "values", std::ssize(positions));
  check_position_count(positions.size());
  const float largest = payload.largest();
  if (!is_allowed_value(largest)) {
    for (int64 i = 0; i < std::ssize(positions); ++i)
      check_entry(field->shape(), positions[i], payload[i], i);
  }
  const auto job_for = [&](const std::shared_ptr<Field>& strip) {
    TaskPlan plan{{writes(strip)}};
    StripWrite write{*strip, stage_positions(*strip, positions, plan), payload, largest, plan};
    const Allocation verdict{strip->executor(), write.may_overflow() ? sizeof(Verdict) : 0,
                             "checking a deposit"};
    // A wrong position has been refused by now, without a wait for the queue.
    if (strip == field) field->executor().wait_for_capacity();
    return Job{std::move(plan), [write = std::move(write), verdict](Device& device) {
                 write.may_overflow() ? issue_and_check_overflows(device, write, verdict)
                                      : write.issue(device, nullptr);
               }};
  };
  return submit_on_parts_at_once(field, job_for);
}

Future<void> write_at(const std::shared_ptr<Field>& field, const PositionView& positions,
                      const Payload& payload) {
  TaskPlan plan{{writes(field)}};
  const PositionOperand bound = bind_positions(*field, positions, plan);
  if (payload.values) check_one_each(payload.values->size(), "values", bound.count());
  const float largest = payload.largest();
  if (!is_allowed_value(largest)) {
    for (int64 i = 0; i < bound.count(); ++i) check_entry(field->shape(), {}, payload[i], i);
  }
  const StripWrite write{*field, bound, payload, largest, plan};
  return submit_with_verdict(*field, std::move(plan), bound, write.values(),
                             [write](Device& device, Verdict* verdict) { write.issue(device, verdict); });
}

}  // namespace
}  // namespace detail

using detail::ScatterKind;

Future<void> PheromoneGrid::set(Items<Position> positions, Items<float> values) const {
  const Floats floats{values};
  return detail::write_at(field_.lock(), positions, {ScatterKind::set, &floats});
}

Future<void> PheromoneGrid::set(const PositionView& positions, const Floats& values) const {
  return detail::write_at(field_.lock(), positions, {ScatterKind::set, &values});
}

Future<void> PheromoneGrid::deposit(Items<Position> positions, Items<float> amounts) const {
  const Floats floats{amounts};
  return detail::write_at(field_.lock(), positions, {ScatterKind::deposit_amounts, &floats});
}

Future<void> PheromoneGrid::deposit(const PositionView& positions, const Floats& amounts) const {
  return detail::write_at(field_.lock(), positions, {ScatterKind::deposit_amounts, &amounts});
}

Future<void> PheromoneGrid::deposit(Items<Position> positions, float amount) const {
  return detail::write_at(field_.lock(), positions, {ScatterKind::deposit_one_amount, nullptr, amount});
}

Future<void> PheromoneGrid::deposit(const PositionView& positions, float amount) const {
  return detail::write_at(field_.lock(), positions, {ScatterKind::deposit_one_amount, nullptr, amount});
}

}  // namespace stigmo
