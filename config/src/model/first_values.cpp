#include "model/first_values.hpp"

#include <stigmo/kernels/detail/random.hpp>

namespace stigmo::detail {
namespace {

float draw_paint(const Paint& paint, uint32 bits) {
  const std::vector<float>& values = paint.values;
  if (paint.is_range) return values[0] + (values[1] - values[0]) * unit_float(bits);
  return values[below(bits, static_cast<uint32>(values.size()))];
}

/// Strips do not communicate during an upload, so each rank may make different upload calls.
void upload_rows_here(const World& world, const FieldDescription& field, uint64 seed) {
  const WorldField target = world.field(field.name);
  const std::vector<Rectangle> bands = row_bands(world.width(), first_rows_here(world));
  auto band = bands.begin();
  std::vector<float> values;
  std::optional<Future<void>> last;
  const auto upload_band = [&] {
    for (uint64 index = 0; const Paint& paint : field.paints)
      paint_band(paint, seed, derive(hash_name(field.name.c_str()), index++), *band, values);
    if (last && world.is_split()) last->wait();  // or all bands would queue up behind a slow rank
    last = target.upload(values, *band++);
    values.clear();
  };
  if (!field.initial_map) {
    while (band != bands.end()) {
      values.assign(band->width * band->height, field.initial);
      upload_band();
    }
    return;
  }
  // Keep the map in memory, because a sweep makes many unsplit worlds of one model.
  if (!world.is_split()) field.initial_map->hold(first_rows_here(world));
  field.initial_map->for_each_row(first_rows_here(world), [&](int32 y, MapRow row) {
    append_from_bytes(values, {reinterpret_cast<const char*>(row.data()), row.size_bytes()});
    if (y + 1 == band->y + band->height) upload_band();
    return true;
  });
}

}  // namespace

void paint_band(const Paint& paint, uint64 seed, uint64 stream, Rectangle band, std::span<float> values) {
  for (const Rectangle area : paint.shape) {
    for (int64 y = max(area.y, band.y); y < min(area.y + area.height, band.y + band.height); ++y) {
      for (int64 cell = y * band.width + area.x, end = cell + area.width; cell < end; ++cell) {
        if (paint.chance < 1 && !chance_from(derive(derive(mix(seed), ~stream), cell), paint.chance))
          continue;
        values[cell - band.y * band.width] = draw_paint(paint, random_bits(seed, stream, cell));
      }
    }
  }
}

void set_first_values(const World& world, const FieldDescription& field, uint64 seed) {
  if (field.initial_map || !field.paints.empty()) {
    on_all_ranks(network_of(world), [&] { upload_rows_here(world, field, seed); });
  } else if (field.initial != 0) {
    world.field(field.name).fill(field.initial);
  }
}

}  // namespace stigmo::detail
