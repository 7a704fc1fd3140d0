// Steps many small grids of one shape with few launches.
#include <stigmo/kernels/detail/diffusion/diffusion.hpp>
#include <stigmo/objects/detail/field.hpp>

namespace stigmo::detail {
namespace {

/// A pass over more cells than this takes a GPU longer than its launch does.
constexpr int64 max_batched_cells = 1 << 19;

/// The most steps that any grid has left, up to the most that one pass can take.
int32 steps_of_next_pass(std::span<const RunChunk> chunks) {
  int64 max_left = 0;
  for (const RunChunk& chunk : chunks) max_left = max(max_left, chunk.steps - chunk.taken);
  return static_cast<int32>(min<int64>(max_left, max_steps_in_pass));
}

/// One pass of `steps` steps for each grid that has at least that many left.
void pass_together(Device& device, std::span<RunChunk> chunks, int32 steps) {
  DiffusionBatch batch{.steps = steps};
  for (RunChunk& chunk : chunks) {
    if (chunk.steps - chunk.taken < steps) continue;
    auto& field = *static_cast<Field*>(chunk.object);
    const FieldView view = field.view();
    batch.lattice = view.lattice;
    batch.grids[batch.count++] = {view.values, field.spare(), view.lattice.passages, field.rates()};
    field.swap_planes();
    chunk.taken += steps;
    if (batch.count < DiffusionBatch::max_grids) continue;
    device.launch(diffuse_batch, batch);
    batch.count = 0;
  }
  if (batch.count != 0) device.launch(diffuse_batch, batch);
}

Continuation advance_fields_together(Device& device, std::span<RunChunk> chunks) {
  if (chunks.size() == 1) {
    static_cast<Field*>(chunks[0].object)->advance(device, chunks[0].steps);
    chunks[0].taken = chunks[0].steps;
    return {};
  }
  while (const int32 steps = steps_of_next_pass(chunks)) pass_together(device, chunks, steps);
  return {};
}

}  // namespace

Batching Field::batching() {
  if (shape_.cell_count() > max_batched_cells) return {};
  if (!shape_.is_square()) return {this};
  // Sides have at most 20 bits here, so the key tells all shapes apart.
  const uint64 size = static_cast<uint64>(shape_.width) << 20 | shape_.height;
  return {this, size << 8 | static_cast<uint64>(shape_.edges) << 4 | shape_.neighbors,
          advance_fields_together};
}

}  // namespace stigmo::detail
