// Steps many small grids of one shape with few launches.
#include <stigmo/kernels/detail/diffusion.hpp>
#include <stigmo/objects/detail/field.hpp>

namespace stigmo::detail {
namespace {

/// A pass over more cells than this takes a GPU longer than its launch does.
constexpr int64 most_batched_cells = 1 << 19;

/// One pass of `steps` steps for each share that has so many left and is of the kind. False if none was.
bool pass_together(Device& device, std::span<Share> shares, bool has_walls, int32 steps) {
  DiffusionBatch batch{.steps = steps};
  bool has_any = false;
  for (Share& share : shares) {
    if (share.steps - share.taken < steps) continue;
    auto& field = *static_cast<Field*>(share.object);
    const FieldView view = field.view();
    if ((view.lattice.passages != nullptr) != has_walls) continue;
    has_any = true;
    batch.lattice = view.lattice;
    batch.members[batch.count++] = {view.values, field.spare(), view.lattice.passages, field.rates()};
    field.swap_planes();
    share.taken += steps;
    if (batch.count < DiffusionBatch::most_members) continue;
    device.launch(diffuse_batch, batch);
    batch.count = 0;
  }
  if (batch.count != 0) device.launch(diffuse_batch, batch);
  return has_any;
}

void advance_fields_together(Device& device, std::span<Share> shares) {
  if (shares.size() == 1) {
    static_cast<Field*>(shares[0].object)->advance(device, shares[0].steps);
    shares[0].taken = shares[0].steps;
    return;
  }
  for (const bool has_walls : {false, true}) {
    for (const int32 steps : {DiffusionBatch::long_pass, 1}) {
      while (pass_together(device, shares, has_walls, steps)) {
      }
    }
  }
}

}  // namespace

Batching Field::batching() {
  if (shape_.cell_count() > most_batched_cells) return {};
  if (!shape_.is_square()) return {this};
  // Sides have at most 20 bits here, so the key tells all shapes apart.
  const uint64 size = static_cast<uint64>(shape_.width) << 20 | shape_.height;
  return {this, size << 8 | static_cast<uint64>(shape_.edges) << 4 | shape_.neighbors,
          advance_fields_together};
}

}  // namespace stigmo::detail
