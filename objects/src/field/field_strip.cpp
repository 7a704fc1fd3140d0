// What a field does as one strip of a split grid.
#include <stigmo/objects/detail/field.hpp>

namespace stigmo::detail {
namespace {

Region region_of(const Field& field, Rows rows) {
  return field.region({0, rows.first, field.shape().width, rows.count});
}

Extent bytes_of(const Field& field, Rows rows) {
  return {field.shape().width * int64{sizeof(float)}, rows.count};
}

}  // namespace

Strips strips_of(const FieldShape& shape, const EngineRank& engine_rank) {
  Strips strips{engine_rank.communicator_size(), shape.height, shape.space().wraps(shape.is_volume() ? 2 : 1),
                max(shape.layers.height, 1)};
  strips.seams = weighted_seams(strips.layers(), engine_rank.weights());
  return strips;
}

template <class FillRest>
void Field::reallocate(Device& device, Rows own, const FillRest& fill_rest) {
  const Rows kept = overlap(std::exchange(own_rows_, own), own);
  Allocation old_planes = planes_;
  const auto old = [before = view()](Rows rows) {
    return Region{Space::device, before.values + before.lattice.offset({0, rows.first}),
                  before.lattice.pitch * int64{sizeof(float)}};
  };
  held_rows_ = strips_.widened(own, held_depth_);
  allocate_planes();
  reset(device);
  if (kept.count > 0) device.copy(region_of(*this, kept), old(kept), bytes_of(*this, kept), Stream::compute);
  fill_rest(old);
  old_planes = {};
  device.trim();  // an allocation of the old size is unlikely to be needed again
}

void Field::move_seams(Device& device, const Strips& strips) {
  if (strips == strips_) return;
  const int32 self = engine_rank.index();
  const Strips before = std::exchange(strips_, strips);
  const auto handed = [&](int32 from, int32 to) {
    return from == to ? Rows{} : overlap(before.own(from), strips.own(to));
  };
  int32 most_gained = 0;
  for (int32 strip = 0; strip < strips.count; ++strip)
    most_gained =
        max(most_gained, strips.own(strip).count - overlap(before.own(strip), strips.own(strip)).count);

  // Rows pass through the host, in rounds that take at most 64 MiB from any strip to another.
  const auto band_rows = static_cast<int32>(max<int64>(1, (1 << 24) / shape_.width));
  reallocate(device, strips.own(self), [&](const auto& old) {
    for (int32 done = 0; done < most_gained; done += band_rows) {
      const auto band_of = [&](Rows all) {
        return Rows{all.first + done, std::clamp(all.count - done, 0, band_rows)};
      };
      std::vector<Bytes> messages(strips.count);
      for (int32 other = 0; other < strips.count; ++other) {
        const Rows rows = band_of(handed(self, other));
        messages[other].resize(bytes_of(*this, rows).count());
        if (rows.count > 0)
          device.copy({Space::host, messages[other].data()}, old(rows), bytes_of(*this, rows),
                      Stream::compute);
      }
      device.synchronize(Stream::compute);
      messages = engine_rank.all_to_all(std::move(messages));
      for (int32 other = 0; other < strips.count; ++other) {
        if (const Rows rows = band_of(handed(other, self)); rows.count > 0)
          device.copy(region_of(*this, rows), {Space::host, messages[other].data()}, bytes_of(*this, rows),
                      Stream::compute);
      }
      device.synchronize(Stream::compute);
    }
  });
  note_change();
  if (halo_.depth() != 0) halo_.arrange(device, engine_rank, strips_, pitch(), halo_.depth());
}

void Field::hold(Device& device, int32 depth) {
  if (depth <= held_depth_) return;
  held_depth_ = depth;
  note_change();
  if (strips_.widened(own_rows_, depth) != held_rows_)
    reallocate(device, own_rows_, [](const auto& /*old*/) {});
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

void Field::await_halo(Device& device) {
  if (std::exchange(is_halo_in_transit_, false)) halo_.receive(device, view().lattice, values());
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
  is_halo_in_transit_ = extras.leaves_halo_in_transit;
  if (!is_halo_in_transit_) halo_.receive(device, view().lattice, spare_);
  fresh_depth_ = halo_.depth();
}

}  // namespace stigmo::detail
