#include "plan/arrays.hpp"

#include "plan/stage.hpp"

namespace stigmo::detail {
namespace {

std::string purpose_of(Array array, const WorldPlan& plan) {
  const std::string owner = array.kind->owner == ArrayKind::world ? "a world"
                            : array.kind->owner == ArrayKind::field
                                ? "field \"" + plan.fields[array.owner].name + '"'
                                : plan.populations[array.owner].title();
  return std::string{"the "} + array.kind->name + " of " + owner;
}

}  // namespace

void fill_with_zeros(Device& device, const WorldPlan& plan, Array array) {
  device.clear(plan.data<void>(array), plan.bytes(array));
}

std::vector<Array> provide_arrays(WorldPlan& plan, Executor& executor) {
  std::map<Array, ArrayMemory> old = std::exchange(plan.arrays, {});
  std::vector<Array> fresh;
  for (const auto& stage : plan.program->stages) {
    for (const Access& access : stage->accesses()) {
      const Array array = access.array;
      if (array.kind->role == ArrayKind::state || plan.arrays.contains(array)) continue;
      ArrayMemory& memory = plan.arrays[array] = old[array];
      if (memory.bytes != 0 && array.kind->role == ArrayKind::constant) continue;
      const uint64 bytes = array.kind->bytes(plan, array);
      if (bytes == memory.bytes) continue;
      memory = {{executor, bytes, purpose_of(array, plan)}, bytes};
      fresh.push_back(array);
    }
  }
  return fresh;
}

void fill_arrays(Device& device, const WorldPlan& plan, std::span<const Array> fresh) {
  for (const Array array : fresh) {
    if (array.kind->fill && plan.bytes(array) != 0) array.kind->fill(device, plan, array);
  }
}

void refill_scratch(Device& device, const WorldPlan& plan) {
  for (const auto& [array, memory] : plan.arrays) {
    if (array.kind->role == ArrayKind::scratch) fill_arrays(device, plan, {&array, 1});
  }
}

}  // namespace stigmo::detail
