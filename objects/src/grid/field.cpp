#include <fmt/core.h>

#include <stigmo/kernels/detail/diffusion.hpp>
#include <stigmo/kernels/detail/field_kernels.hpp>
#include <stigmo/kernels/detail/totals_kernels.hpp>
#include <stigmo/objects/detail/field.hpp>
#include <utility>

#include "grid/topology.hpp"

namespace stigmo::detail {
namespace {

void check_share(const char* name, float share) {
  if (share >= 0 && share <= 1) return;
  throw InputError{
      fmt::format("{} is {}, but must be from 0 to 1{}", name, share,
                  share > 1 && share <= 100
                      ? fmt::format(": it is a share, not a percentage, so {}% is {}", share, share / 100)
                      : "")};
}

/// The planes lie a little more than a plane apart, so that a CPU's loads from one and stores to the other do
/// not fall on the same cache sets.
int64 plane_bytes(const FieldShape& shape) {
  const int64 bytes = row_pitch(shape.width) * shape.height * int64{sizeof(float)};
  return bytes < 1 << 20 ? round_up(bytes, 256) : round_up(bytes, 4096) + 2048;
}

}  // namespace

void check_rates(float diffusion, float evaporation) {
  check_share("diffusion", diffusion);
  check_share("evaporation", evaporation);
}

FieldShape checked_shape(const GridOptions& options) {
  check_rates(options.diffusion, options.evaporation);
  if (options.neighbors != 8 && options.neighbors != 4) {
    throw InputError{
        fmt::format("neighbors is {}, but must be 8 or 4; hexagons take a table", options.neighbors)};
  }
  if (!options.table) {
    check_grid_size(options.width, options.height);
    return {static_cast<int32>(options.width), static_cast<int32>(options.height), options.edges,
            options.neighbors};
  }
  const Lattice& table = topology_of(options.table)->lattice;
  if ((options.width != 0 && options.width != table.width) ||
      (options.height != 0 && options.height != table.height)) {
    throw InputError{fmt::format("the grid is {} × {} cells, but its neighbor table is {} × {}",
                                 options.width, options.height, table.width, table.height)};
  }
  if (options.edges != Edges::torus && options.edges != table.edges && table.neighbors != 0) {
    throw InputError{"the grid's edges differ from its neighbor table's: give them when making the table"};
  }
  return {table.width, table.height, table.edges, table.neighbors == 8 ? options.neighbors : table.neighbors};
}

Field::Field(Executor& executor, std::string field_name, const GridOptions& options)
    : Storage{executor, std::move(field_name)},
      shape_{checked_shape(options)},
      diffusion_{options.diffusion},
      evaporation_{options.evaporation},
      planes_{executor, static_cast<uint64>(2 * plane_bytes(shape_)),
              fmt::format("{} of {} × {} cells", name(), shape_.width, shape_.height)},
      spare_{planes_.as<float>() + plane_bytes(shape_) / sizeof(float)},
      table_{BuiltTable::on(executor, options.table)} {
  moves = true;
  data = planes_.as<std::byte>();
}

void Field::reset(Device& device) {
  if (table_) table_->check();
  device.clear(planes_.as<void>(), 2 * plane_bytes(shape_));
}

void Field::advance(Device& device, int64 steps) {
  // An even number of passes leaves the planes as they were, so the next round has the same arguments.
  const auto issue_round = [&] {
    for (int32 passes = 0; passes < 32 && steps > 0; ++passes) {
      const int32 taken = shape_.is_square() ? steps_in_pass(view().lattice, steps) : 1;
      pass(device, taken);
      steps -= taken;
    }
  };
  while (steps > 0) device.repeat(std::ref(issue_round));
}

void Field::pass(Device& device, int32 steps, const StepExtras& extras) {
  const FieldView field = view();
  if (shape_.is_square()) {
    device.launch(diffuse, {field.values, spare_, field.lattice, rates(), 0, shape_.height, steps,
                            extras.halted, extras.tallies, extras.tally_unit});
  } else {
    device.launch(diffuse_on_table_kernel, {shape_.width, shape_.height}, field, spare_, rates(),
                  extras.halted);
  }
  swap_planes();
}

void Field::clear_walls(Device& device, Rectangle area) {
  const Lattice lattice = view().lattice;
  if (!lattice.passages) return;
  device.launch(zero_walls_kernel, {area.width, area.height}, cell_at({area.x, area.y}), lattice, values());
}

void Field::set_table(Device& device, std::shared_ptr<BuiltTable> table) {
  if (table) table->check();
  table_ = std::move(table);
  clear_walls(device, {0, 0, shape_.width, shape_.height});
}

void Field::total(Device& device, FieldTotals* totals) const {
  device.clear(totals, sizeof(FieldTotals));
  device.launch(total_field_kernel, {totals_threads(shape_.cell_count())}, view(), totals);
}

FieldSummary Field::summarize(Device& device, void* scratch) const {
  auto* on_device = static_cast<FieldTotals*>(scratch);
  total(device, on_device);
  FieldTotals totals{};
  device.read(&totals, on_device);
  return {totals.sum.rounded(), value_of_key(~totals.inverted_min_key), value_of_key(totals.max_key),
          totals.digest};
}

void Field::set_rates(float diffusion, float evaporation) {
  diffusion_ = diffusion;
  evaporation_ = evaporation;
}

Rates Field::rates() const {
  const int32 neighbors = shape_.is_square() ? shape_.neighbors : table_->largest_degree();
  return {neighbors == 0 ? 0 : diffusion_ / static_cast<float>(neighbors), evaporation_};
}

FieldView Field::view() const {
  return {values(),
          {shape_.width, shape_.height, pitch(), shape_.edges, shape_.neighbors,
           table_ ? table_->passages() : nullptr},
          table_ ? table_->links() : Links{}};
}

void Field::swap_planes() { data = reinterpret_cast<std::byte*>(std::exchange(spare_, values())); }

Window window_on(const std::shared_ptr<Field>& field) {
  const int64 row_pitch = field->pitch() * int64{sizeof(float)};
  const FieldShape& shape = field->shape();
  return {field, {shape.width, shape.height}, sizeof(float), 0, row_pitch, row_pitch * shape.height};
}

}  // namespace stigmo::detail
