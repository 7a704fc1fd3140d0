// What a field does as one strip of a split grid.
#include <stigmo/objects/detail/field.hpp>

#include "field/arguments.hpp"

namespace stigmo::detail {

Strips strips_of(const FieldShape& shape, const EngineRank& engine_rank) {
  Strips strips{engine_rank.communicator_size(), shape.height, shape.space().wraps(shape.is_volume() ? 2 : 1),
                max(shape.layers.height, 1)};
  strips.seams = weighted_seams(strips.layers(), engine_rank.weights());
  return strips;
}

void Field::move_seams(Device& device, const Strips& strips) {
  if (strips == strips_) return;
  const int32 self = engine_rank.index();
  const Strips old = std::exchange(strips_, strips);
  const Lattice old_lattice = view().lattice;
  const float* const old_values = values();
  Allocation old_planes = planes_;
  const auto old_region = [&](Rows rows) {
    return Region{Space::device, old_values + old_lattice.offset({0, rows.first}),
                  pitch() * int64{sizeof(float)}};
  };
  const auto new_region = [&](Rows rows) { return region({0, rows.first, shape_.width, rows.count}); };
  const auto bytes_of = [&](Rows rows) { return Extent{shape_.width * int64{sizeof(float)}, rows.count}; };

  own_rows_ = strips.own(self);
  held_rows_ = strips.around(self, held_depth_);
  allocate_planes();
  reset(device);
  if (const Rows kept = overlap(old.own(self), own_rows_); kept.count > 0)
    device.copy(new_region(kept), old_region(kept), bytes_of(kept), Stream::compute);

  // The other rows pass through the host, in rounds that take at most 64 MiB from any strip to another.
  const auto band_rows = static_cast<int32>(max<int64>(1, (1 << 24) / shape_.width));
  for (int32 done = 0, longest = 1; done < longest; done += band_rows) {
    const auto band = [&](int32 from, int32 to) {
      const Rows all = from == to ? Rows{} : overlap(old.own(from), strips.own(to));
      longest = max(longest, all.count);
      return Rows{all.first + done, std::clamp(all.count - done, 0, band_rows)};
    };
    std::vector<Bytes> messages(strips.count);
    for (int32 other = 0; other < strips.count; ++other) {
      const Rows rows = band(self, other);
      messages[other].resize(bytes_of(rows).count());
      if (rows.count > 0)
        device.copy({Space::host, messages[other].data()}, old_region(rows), bytes_of(rows), Stream::compute);
    }
    device.synchronize(Stream::compute);
    messages = engine_rank.all_to_all(std::move(messages));
    for (int32 other = 0; other < strips.count; ++other) {
      if (const Rows rows = band(other, self); rows.count > 0)
        device.copy(new_region(rows), {Space::host, messages[other].data()}, bytes_of(rows), Stream::compute);
    }
    device.synchronize(Stream::compute);
    longest = std::ranges::max(engine_rank.all_gather(longest));
  }
  old_planes = {};
  device.trim();
  note_change();
  if (halo_.depth() != 0) halo_.arrange(device, engine_rank, strips_, pitch(), halo_.depth());
}

void Field::hold(Device& device, int32 depth) {
  if (depth <= held_depth_) return;
  held_depth_ = depth;
  const Rows rows = strips_.around(engine_rank.index(), depth);
  note_change();
  if (rows == held_rows_) return;
  const Rectangle own = own_part(whole_area(shape_));
  Allocation old_planes = planes_;
  const Region old = region(own);
  held_rows_ = rows;
  allocate_planes();
  reset(device);
  device.copy(region(own), old, {own.width * int64{sizeof(float)}, own.height}, Stream::compute);
  old_planes = {};
  device.trim();  // an allocation of the old size is unlikely to be needed again
}

void Field::set_halo_depth(Device& device, int32 depth) {
  if (depth == halo_.depth()) return;
  hold(device, depth);
  halo_.arrange(device, engine_rank, strips_, pitch(), depth);
  note_change(depth);
}

void Field::refresh(Device& device, int32 depth) {
  if (engine_rank.is_alone() || depth <= fresh_depth_) return;
  if (depth > halo_.depth()) set_halo_depth(device, max(depth, max_steps_of(shape_)));
  halo_.send(device, view().lattice, values());
  halo_.receive(device, view().lattice, values());
  fresh_depth_ = halo_.depth();
}

// Each step uses up one row of the halo. While enough rows are left for another pass, the strip steps them
// along with its own. Otherwise it steps its top and bottom rows first, and its interior while they are sent.
void Field::pass_on_strip(Device& device, int32 steps, const StepExtras& extras) {
  refresh(device, steps);
  fresh_depth_ -= steps;
  if (fresh_depth_ >= steps)
    return diffuse_rows(device, strips_.around(engine_rank.index(), fresh_depth_), steps, extras);

  const int32 sent_rows =
      static_cast<int32>(min<int64>(int64{halo_.depth()} * strips_.layer_rows, own_rows_.count));
  const Rows top{own_rows_.first, sent_rows};
  const Rows interior{top.end(), max(own_rows_.count - 2 * sent_rows, 0)};
  const Rows bottom{interior.end(), own_rows_.end() - interior.end()};
  diffuse_rows(device, top, steps, extras);
  diffuse_rows(device, bottom, steps, extras);
  halo_.send(device, view().lattice, spare_);
  diffuse_rows(device, interior, steps, extras);
  halo_.receive(device, view().lattice, spare_);
  fresh_depth_ = halo_.depth();
}

}  // namespace stigmo::detail
