#include <fmt/format.h>

#include <stigmo/engine/detail/host.hpp>
#include <stigmo/kernels/detail/diffusion/diffusion.hpp>
#include <stigmo/kernels/detail/field/field_kernels.hpp>
#include <stigmo/kernels/detail/field/totals_kernels.hpp>
#include <stigmo/objects/detail/field.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <utility>

#include "field/topology.hpp"

namespace stigmo::detail {
namespace {

void check_share(const char* name, float share) {
  if (share >= 0 && share <= 1) return;
  throw InputError{fmt::format("{} is {}, but must be from 0 to 1{}", name, share, percentage_hint(share))};
}

/// The planes lie a little more than a plane apart, so that a CPU's loads from one and stores to the other do
/// not fall on the same cache sets.
int64 plane_bytes(int64 pitch, Rows rows) {
  const int64 bytes = pitch * rows.count * int64{sizeof(float)};
  return bytes < 1 << 20 ? round_up(bytes, 256) : round_up(bytes, 4096) + 2048;
}

}  // namespace

void check_rates(float diffusion, float evaporation) {
  check_share("diffusion", diffusion);
  check_share("evaporation", evaporation);
}

FieldShape checked_shape(const GridOptions& options) {
  check_rates(options.diffusion, options.evaporation);
  const Topology* const table = options.table ? topology_of(options.table).get() : nullptr;
  if (options.depth != 0 || (table && table->layers.is_volume())) {
    if (options.neighbors != 8 && options.neighbors != 6)
      throw InputError{fmt::format("neighbors is {}, but a cell of a volume has 6", options.neighbors)};
  } else if (options.neighbors != 8 && options.neighbors != 4) {
    throw InputError{
        fmt::format("neighbors is {}, but must be 8 or 4; hexagons take a table", options.neighbors)};
  }
  FieldShape shape{};
  if (!table) {
    const Layers layers = checked_layers(options.width, options.height, options.depth);
    shape = {static_cast<int32>(options.width), static_cast<int32>(options.height) * max(layers.depth, 1),
             options.edges, 8, layers};
  } else {
    const Lattice& lattice = table->lattice;
    shape = {lattice.width, lattice.height, lattice.edges, lattice.neighbors, table->layers};
    const auto differs = [](int64 given, int32 own) { return given != 0 && given != own; };
    if (differs(options.width, shape.width) || differs(options.height, shape.layer_height()) ||
        differs(options.depth, shape.layers.depth)) {
      throw InputError{fmt::format("the grid is {} cells, but its neighbor table is {}",
                                   size_text(options.width, options.height, options.depth),
                                   shape.size_text())};
    }
    if (options.edges != Edges::torus && options.edges != lattice.edges && lattice.neighbors != 0)
      throw InputError{"the grid's edges differ from its neighbor table's: give them when making the table"};
  }
  if (shape.is_square()) shape.neighbors = options.neighbors;
  return shape;
}

std::string FieldShape::size_text() const { return detail::size_text(width, layer_height(), layers.depth); }

Field::Field(Executor& executor, std::string field_name, const GridOptions& options, EngineRank place)
    : Storage{executor, std::move(field_name)},
      Part{std::move(place)},
      shape_{checked_shape(options)},
      strips_{strips_of(shape_, engine_rank)},
      own_rows_{strips_.own(engine_rank.index())},
      held_rows_{strips_.around(engine_rank.index(), held_depth_)},
      diffusion_{options.diffusion},
      evaporation_{options.evaporation} {
  moves = true;
  allocate_planes();
  table_ = prepare(options.table);
  host_table_ = options.table;
}

void Field::allocate_planes() {
  const int64 bytes = plane_bytes(pitch(), held_rows_);
  planes_ = {executor(), static_cast<uint64>(2 * bytes),
             fmt::format("{} of {} cells", name(), shape_.size_text())};
  data = planes_.as<std::byte>();
  spare_ = values() + bytes / sizeof(float);
}

std::shared_ptr<BuiltTable> Field::prepare(const NeighborTable& table) const {
  return engine_rank.is_alone() ? BuiltTable::on(executor(), table) : nullptr;
}

void Field::queue_reset(const std::shared_ptr<Field>& field) {
  submit_on_parts_at_once(field, [](const std::shared_ptr<Field>& strip) {
    std::vector<Use> uses{writes(strip)};
    if (strip->table_) uses.push_back(shares(strip->table_));
    return Job{{std::move(uses)}, [&made = *strip](Device& device) { made.reset(device); }};
  });
}

void Field::reset(Device& device) {
  if (!engine_rank.is_alone() && host_table_)
    table_ = BuiltTable::for_rows(executor(), device, host_table_, held_rows_);
  if (table_) table_->check();
  device.clear(planes_.as<void>(), 2 * plane_bytes(pitch(), held_rows_));
}

void Field::advance(Device& device, int64 steps) {
  refresh(device, 1);
  // An even number of passes leaves the planes as they were, so the next round has the same arguments.
  const auto issue_round = [&] {
    for (int32 passes = 0; passes < 32 && steps > 0; ++passes) {
      const int64 wanted = halo_.depth() == 0 ? steps : min<int64>(steps, halo_.depth());
      const int32 taken = shape_.is_square() ? steps_in_pass(view().lattice, wanted)
                          : shape_.is_volume()
                              ? static_cast<int32>(min<int64>(wanted, max_steps_in_volume_pass))
                              : 1;
      pass(device, taken);
      steps -= taken;
    }
  };
  while (steps > 0) engine_rank.is_alone() ? device.repeat(std::ref(issue_round)) : issue_round();
}

void Field::pass(Device& device, int32 steps, const StepExtras& extras) {
  engine_rank.is_alone() ? diffuse_rows(device, own_rows_, steps, extras)
                         : pass_on_strip(device, steps, extras);
  swap_planes();
}

void Field::diffuse_rows(Device& device, Rows rows, int32 steps, const StepExtras& extras) const {
  if (rows.count <= 0) return;
  const FieldView field = view();
  if (table_ && table_->weights()) {
    return device.launch(diffuse_on_weighted_graph_kernel, {shape_.width}, field, table_->weights(), spare_,
                         rates(), extras.halted);
  }
  if (!shape_.has_cubes_or_squares()) {
    return device.launch(diffuse_on_table_kernel, {shape_.width, rows.count}, rows, field, spare_, rates(),
                         extras.halted);
  }
  // The kernel treats the held rows as a whole grid, whose top and bottom are either real or out of reach.
  const Lattice held{
      shape_.width,          held_rows_.count, pitch(), shape_.edges, extras.substep ? 4 : shape_.neighbors,
      field.lattice.passages};
  const int32 first = field.lattice.row_in_memory(rows.first);
  const int32 end = min(first + rows.count, held.height);
  if (shape_.is_volume() || (extras.substep && extras.substep->faces)) {
    diffuse_as_volume(device, {first, end - first}, steps, extras);
  } else {
    device.launch(diffuse, {field.values, spare_, held, extras.substep ? extras.substep->rates : rates(),
                            first, end, steps, extras.halted, extras.tallies, extras.tally_unit,
                            table_ && table_->has_walls_everywhere()});
  }
  diffuse_rows(device, {0, rows.count - (end - first)}, steps, extras);
}

void Field::diffuse_as_volume(Device& device, Rows in_memory, int32 steps, const StepExtras& extras) const {
  const CellSpace axes = shape_.space();
  const int32 height = shape_.is_volume() ? shape_.layers.height : held_rows_.count;
  const Rows layers{in_memory.first / height, in_memory.count / height};
  device.launch(diffuse_volume,
                {.source = values(),
                 .target = spare_,
                 .passages = view().lattice.passages,
                 .pitch = pitch(),
                 .lengths = {shape_.width, height, held_rows_.count / height},
                 .wraps = {axes.wraps(0), axes.wraps(1), axes.wraps(2)},
                 .faces = extras.substep && extras.substep->faces ? *extras.substep->faces : Faces{},
                 .rates = extras.substep ? extras.substep->rates : rates(),
                 .rows = shape_.is_volume() ? Rows{0, height} : in_memory,
                 .layers = shape_.is_volume() ? layers : Rows{0, 1},
                 .steps = steps,
                 .halted = extras.halted});
}

Region Field::region(Rectangle area) const {
  return {Space::device, values() + view().lattice.offset(cell_at({area.x, area.y})),
          pitch() * int64{sizeof(float)}};
}

Rectangle Field::own_part(Rectangle area) const {
  const Rows rows = overlap(own_rows_, {static_cast<int32>(area.y), static_cast<int32>(area.height)});
  return {area.x, rows.count == 0 ? own_rows_.first : rows.first, area.width, rows.count};
}

std::vector<float> Field::read(Device& device, Rectangle area) const {
  const Rectangle own = own_part(area);
  auto cells = result_vector<float>(own.width * own.height);
  read_into(device, own, cells.data());
  return cells;
}

void Field::read_into(Device& device, Rectangle own, float* cells) const {
  device.copy({Space::host, cells}, region(own), {own.width * int64{sizeof(float)}, own.height},
              Stream::compute);
  device.synchronize(Stream::compute);
}

void Field::write(Device& device, Rectangle area, const float* cells) {
  note_change();
  const Rectangle own = own_part(area);
  if (own.height == 0) return;
  device.copy(region(own), {Space::host, cells + (own.y - area.y) * area.width},
              {own.width * int64{sizeof(float)}, own.height}, Stream::compute);
}

void Field::clear_walls(Device& device, Rectangle area) {
  const Lattice lattice = view().lattice;
  if (!lattice.passages) return;
  const Rectangle own = own_part(area);
  device.launch(zero_walls_kernel, {own.width, own.height}, cell_at({own.x, own.y}), lattice, values());
}

void Field::set_table(Device& device, const NeighborTable& table, std::shared_ptr<BuiltTable> built) {
  host_table_ = table;
  if (!engine_rank.is_alone()) {
    built = BuiltTable::for_rows(executor(), device, table, held_rows_);
    note_change();
  }
  if (built) built->check();
  table_ = std::move(built);
  clear_walls(device, {0, 0, shape_.width, shape_.height});
}

void Field::total(Device& device, FieldTotals* totals) const {
  device.clear(totals, sizeof(FieldTotals));
  device.launch(total_field_kernel, {totals_threads(int64{shape_.width} * own_rows_.count)}, view(),
                own_rows_, totals);
}

FieldSummary Field::summarize(Device& device, FieldTotals* scratch) const {
  total(device, scratch);
  FieldTotals own{};
  device.read(&own, scratch);
  FieldTotals totals{};
  for (const FieldTotals& part : engine_rank.all_gather(own)) totals.merge(part);
  return summary_of(totals);
}

FieldSummary summary_of(FieldTotals totals) {
  return {totals.sum.rounded(), value_of_key(~totals.inverted_min_key), value_of_key(totals.max_key),
          totals.digest};
}

void Field::set_rates(float diffusion, float evaporation) {
  diffusion_ = diffusion;
  evaporation_ = evaporation;
}

GridOptions Field::options() const {
  return {.width = shape_.width,
          .height = shape_.layer_height(),
          .diffusion = diffusion_,
          .evaporation = evaporation_,
          .edges = shape_.edges,
          .neighbors = shape_.neighbors == 4 ? 4 : 8,
          .table = host_table_,
          .depth = shape_.layers.depth};
}

Rates Field::rates() const {
  const float degree = shape_.is_volume()   ? 6
                       : shape_.is_square() ? static_cast<float>(shape_.neighbors)
                                            : table_->largest_degree();
  return {degree == 0 ? 0 : diffusion_ / degree, evaporation_};
}

FieldView Field::view() const {
  return {values(),
          {shape_.width, shape_.height, pitch(), shape_.edges, shape_.neighbors,
           table_ ? table_->passages() : nullptr, held_rows_.first, shape_.height - held_rows_.count},
          table_ ? table_->links() : Links{}};
}

void Field::swap_planes() { data = reinterpret_cast<std::byte*>(std::exchange(spare_, values())); }

RawView raw_view_on(const std::shared_ptr<Field>& field) {
  const int64 row_pitch = field->pitch() * int64{sizeof(float)};
  const FieldShape& shape = field->shape();
  return {field, {shape.width, shape.height}, sizeof(float), 0, row_pitch, row_pitch * shape.height};
}

}  // namespace stigmo::detail
