// A grid's writes at many positions.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stigmo/kernels/detail/field/scatter_kernels.hpp>
#include <stigmo/objects/pheromone_grid.hpp>

#include "field/arguments.hpp"

namespace stigmo {
namespace detail {
namespace {

template <class ValueAt>
std::vector<Entry> checked_entries(const FieldShape& shape, Items<Position> positions,
                                   const ValueAt& value_at) {
  check_position_count(positions.size());
  std::vector<Entry> entries(positions.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i] = {locate(shape, positions[i], i), value_at(i)};
    if (!is_allowed_value(entries[i].value))
      refuse_value(entries[i].value, fmt::format("the value for position {}", i));
  }
  return entries;
}

std::vector<Entry> paired_entries(const FieldShape& shape, Items<Position> positions, Items<float> values) {
  if (values.size() != positions.size()) {
    throw InputError{fmt::format("{} values were given for {} positions", values.size(), positions.size())};
  }
  return checked_entries(shape, positions, [&](std::size_t i) { return values[i]; });
}

/// The entries in the strip's own rows. For a field that is not split, this moves them all out of `entries`.
std::vector<Entry> entries_for(const Field& strip, std::vector<Entry>& entries) {
  if (strip.engine_rank.is_alone()) return std::move(entries);
  std::vector<Entry> own;
  std::copy_if(entries.begin(), entries.end(), std::back_inserter(own), [&](const Entry& entry) {
    return strip.own_rows().contain(entry.cell.y, strip.shape().height);
  });
  return own;
}

/// Queues `finish(device, scatter, extent, accumulators)`, to run once every entry's cell has a leader. With
/// `has_accumulators` there is an accumulator for each entry, and one more.
template <class Finish>
Future<void> submit_scatter(const std::shared_ptr<Field>& field, std::vector<Entry> all,
                            bool has_accumulators, Finish finish) {
  return submit_on_parts(field, [&](const std::shared_ptr<Field>& strip) {
    std::vector<Entry> entries = entries_for(*strip, all);
    const int64 count = std::ssize(entries);
    const int64 accumulator_bytes = has_accumulators ? (count + 1) * int64{sizeof(ScatterAccumulator)} : 0;
    const auto bytes = static_cast<uint64>(accumulator_bytes + count * int64{sizeof(Entry)});
    const Allocation allocation{strip->executor(), bytes, "writing at positions of " + strip->name()};
    return Job{{{writes(strip)}, bytes}, [=, entries = std::move(entries)](Device& device) {
                 strip->note_change();
                 if (count == 0) return;
                 auto* on_device = reinterpret_cast<Entry*>(allocation.as<std::byte>() + accumulator_bytes);
                 device.write(on_device, entries.data(), count);
                 const Scatter scatter{strip->view().lattice, strip->values(),
                                       reinterpret_cast<uint32*>(strip->spare()), on_device};
                 device.launch(choose_any_leader_kernel, {count}, scatter);
                 finish(device, scatter, Extent{count}, allocation.as<ScatterAccumulator>());
               }};
  });
}

Future<void> submit_deposit(const std::shared_ptr<Field>& field, std::vector<Entry> entries) {
  // What is left of 63 bits after an amount's 24 and the carries of adding every entry to one cell.
  const auto guard_bits = static_cast<int32>(63 - 24 - std::bit_width(entries.size()));
  // At the limit, a smaller total is lost in rounding, so the common case need not wait for the check.
  double total = 0;
  for (const Entry& entry : entries) total += stigmo::abs(entry.value);
  const bool may_overflow = total > value_limit * 0x1p-26;

  const auto add = [=](Device& device, const Scatter& scatter, Extent extent,
                       ScatterAccumulator* accumulators) {
    int64* overflows = &accumulators[extent.width].sum;
    device.clear(accumulators, (extent.width + 1) * sizeof(ScatterAccumulator));
    device.launch(scale_accumulators_kernel, extent, scatter, accumulators);
    device.launch(accumulate_deposits_kernel, extent, scatter, accumulators, guard_bits);
    device.launch(flush_accumulators_kernel, extent, scatter, accumulators, guard_bits, overflows);
    int64 cells = 0;
    if (may_overflow) device.read(&cells, overflows);
    if (cells != 0)
      throw Error{fmt::format("a deposit overflowed: {} of the cells would pass {}", cells, value_limit)};
  };
  return submit_scatter(field, std::move(entries), true, add);
}

}  // namespace
}  // namespace detail

Future<void> PheromoneGrid::set(Items<Position> positions, Items<float> values) const {
  const auto field = field_.lock();
  return detail::submit_scatter(field, detail::paired_entries(field->shape(), positions, values), false,
                                [](detail::Device& device, const detail::Scatter& scatter, Extent extent,
                                   detail::ScatterAccumulator* /*none*/) {
                                  device.launch(detail::choose_last_leader_kernel, extent, scatter);
                                  device.launch(detail::set_by_leaders_kernel, extent, scatter);
                                });
}

Future<void> PheromoneGrid::deposit(Items<Position> positions, Items<float> amounts) const {
  const auto field = field_.lock();
  return detail::submit_deposit(field, detail::paired_entries(field->shape(), positions, amounts));
}

Future<void> PheromoneGrid::deposit(Items<Position> positions, float amount) const {
  const auto field = field_.lock();
  return detail::submit_deposit(
      field, detail::checked_entries(field->shape(), positions, [=](std::size_t) { return amount; }));
}

}  // namespace stigmo
