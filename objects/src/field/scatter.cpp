// A grid's writes at many positions.
#include <bit>
#include <stigmo/kernels/detail/field/scatter_kernels.hpp>
#include <stigmo/objects/volume.hpp>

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
    // Comparing all pairs is faster than a table for as long as launches take more time than the work does.
    const int64 short_list = strip.executor().info().kind == EngineKind::cuda ? max_short_list : 64;
    is_short_ = positions_.layout.format == PositionFormat::packed_cells &&
                positions_.count() <= short_list && !may_overflow_;
    if (is_short_) return;
    // A small table is sparser, since there the longest search sets a kernel's time.
    const int64 count = positions_.count();
    slot_count_ =
        min(2 * count + min<int64>(6 * count, 1 << 16), strip.pitch() * strip.possible_rows().count);
    slot_count_ = min<int64>(slot_count_, Scatter::no_slot);
    Scatter sized{};
    const uint64 bytes = lay_out(sized, 0);
    scratch_ = {strip.executor(), bytes, "writing at positions of " + strip.name()};
    plan.staged_bytes += bytes;
  }

  const Operand& values() const { return values_; }
  bool may_overflow() const { return may_overflow_; }

  /// Returns where the kernels leave their verdict. That may be null if the host has checked everything.
  const Verdict* issue(Device& device) const {
    strip_.note_change();
    const int64 count = positions_.count();
    // What is left of 63 bits after an amount's 24 and the carries of adding every entry to one cell.
    const auto guard_bits = static_cast<int32>(63 - 24 - std::bit_width(static_cast<uint64>(count)));
    const Rows rows = strip_.own_rows();
    const double cells = static_cast<double>(max<int64>(strip_.pitch() * rows.count, 1));
    // The kernels see only the own rows, so that a table with a slot for each of their cells has no
    // collisions.
    Lattice own = strip_.view().lattice;
    const int64 skipped = rows.count == 0 ? 0 : own.offset({0, rows.first});
    if (own.passages) own.passages += skipped;
    own.first_row = rows.first;
    own.absent_rows = own.height - rows.count;
    Scatter scatter{own,
                    strip_.values() + skipped,
                    kind_,
                    amount_,
                    guard_bits,
                    slot_count_,
                    static_cast<double>(slot_count_) / cells};
    if (is_short_) {
      device.launch(write_short_list_kernel, {round_up(count, kernel_block_threads)}, scatter,
                    positions_.list(), values_.as<float>());
      return nullptr;
    }
    lay_out(scatter, reinterpret_cast<uint64>(scratch_.as<void>()));
    device.clear(scratch_.as<void>(),
                 reinterpret_cast<std::byte*>(scatter.verdict + 1) - scratch_.as<std::byte>());
    device.launch(tally_entries_kernel, {count}, scatter, positions_.list(), values_.as<float>());
    if (kind_ == ScatterKind::deposit_amounts) device.launch(sum_amounts_kernel, {count}, scatter);
    if (may_overflow_) device.launch(count_overflows_kernel, {slot_count_}, scatter);
    device.launch(write_cells_kernel, {slot_count_}, scatter);
    return scatter.verdict;
  }

 private:
  /// Places the scratch arrays from `address` on, and returns where they end. Those that start as zeros come
  /// first, up to the verdict.
  uint64 lay_out(Scatter& scatter, uint64 address) const {
    const auto place = [&]<class T>(T*& array, int64 count) {
      array = reinterpret_cast<T*>(address);
      address += count * sizeof(T);
    };
    const bool has_sums = kind_ == ScatterKind::deposit_amounts;
    place(scatter.keys, slot_count_);
    place(scatter.sums, has_sums ? slot_count_ : 0);
    place(scatter.tallies, slot_count_);
    place(scatter.verdict, 1);
    place(scatter.values, kind_ == ScatterKind::deposit_one_amount ? 0 : positions_.count());
    place(scatter.slots, has_sums ? positions_.count() : 0);
    return address;
  }

  Field& strip_;
  PositionOperand positions_;
  Operand values_;
  ScatterKind kind_;
  float amount_;
  bool may_overflow_;
  bool is_short_;
  int64 slot_count_ = 0;
  Allocation scratch_;
};

/// A deposit from the host that overflows fails the grid, so one that might waits for the device to tell.
void issue_from_host(Device& device, const StripWrite& write) {
  const Verdict* verdict = write.issue(device);
  if (!write.may_overflow()) return;
  Verdict found{};
  device.read(&found, verdict);
  if (found.overflows != 0) throw Error{describe_overflows(found.overflows)};
}

/// The positions lie in the field's lattice.
Future<void> write_at_places(const std::shared_ptr<Field>& field, Items<Position> positions,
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
    // A wrong position has been refused by now, without a wait for the queue.
    if (strip == field) field->executor().wait_for_capacity(field.get());
    return Job{std::move(plan),
               [write = std::move(write)](Device& device) { issue_from_host(device, write); }};
  };
  return submit_on_parts_at_once(field, job_for);
}

Future<void> write_at(const std::shared_ptr<Field>& field, Items<Position> positions,
                      const Payload& payload) {
  require_plane(*field);
  return write_at_places(field, positions, payload);
}

Future<void> write_at(const std::shared_ptr<Field>& field, Items<Position3> positions,
                      const Payload& payload) {
  return write_at_places(field, places_of(field->shape(), positions), payload);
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
                             [write](Device& device) { return write.issue(device); });
}

}  // namespace
}  // namespace detail

using detail::ScatterKind;

Future<void> PheromoneGrid::set(Items<Position> positions, Items<float> values) const {
  const Floats floats{values};
  return detail::write_at(field_.lock(), positions, {ScatterKind::set, &floats});
}

Future<void> PheromoneGrid::set_from(const PositionView& positions, const Floats& values) const {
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

Future<void> Volume::set(Items<Position3> positions, Items<float> values) const {
  const Floats floats{values};
  return detail::write_at(field_.lock(), positions, {ScatterKind::set, &floats});
}

Future<void> Volume::deposit(Items<Position3> positions, Items<float> amounts) const {
  const Floats floats{amounts};
  return detail::write_at(field_.lock(), positions, {ScatterKind::deposit_amounts, &floats});
}

Future<void> Volume::deposit(Items<Position3> positions, float amount) const {
  return detail::write_at(field_.lock(), positions, {ScatterKind::deposit_one_amount, nullptr, amount});
}

}  // namespace stigmo
