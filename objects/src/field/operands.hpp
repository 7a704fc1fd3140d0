// The arrays of a call at positions, as kernels reach them: in the caller's views, or staged from the host.
#pragma once

#include <stigmo/engine/detail/staging.hpp>
#include <stigmo/objects/detail/field.hpp>
#include <stigmo/objects/position_view.hpp>

namespace stigmo::detail {

struct Operand {
  std::shared_ptr<Storage> storage;
  int64 offset = 0;

  /// Inside a task. Null if there is no array.
  template <class T>
  T* as() const {
    return storage ? reinterpret_cast<T*>(storage->data + offset) : nullptr;
  }
};

struct PositionOperand {
  Operand x;
  Operand y;
  PositionList layout;  ///< all but the addresses

  int64 count() const { return layout.count; }
  /// Inside a task.
  PositionList list() const {
    PositionList result = layout;
    result.x = x.as<uint8>();
    result.y = y.as<uint8>();
    return result;
  }
};

inline bool ranges_overlap(const void* a, int64 a_bytes, const void* b, int64 b_bytes) {
  const int64 distance = reinterpret_cast<int64>(b) - reinterpret_cast<int64>(a);
  return distance < a_bytes && -distance < b_bytes;
}

// These copy the host's arrays to pinned memory of the field's engine, and add its size to `plan`.

/// Converts positions to cells on the way. Throws InputError for the first that is in no cell.
PositionOperand stage_positions(const Field& field, Items<Position> positions, TaskPlan& plan);
Operand stage_values(const Field& field, Items<float> values, TaskPlan& plan);
/// The largest magnitude among values, or a NaN if there is one.
float largest_magnitude(Items<float> values);

// These add views to `plan`, and throw unless they are alive and belong to the field's engine.

Operand bind_view(const Field& field, const RawView& view, bool is_written, TaskPlan& plan);
PositionOperand bind_positions(const Field& field, const PositionView& positions, TaskPlan& plan);
/// Throws InputError unless there is an answer for each position, and none overlaps another's position.
Operand bind_answers(const Field& field, const RawView& answers, const PositionView& positions,
                     TaskPlan& plan);

}  // namespace stigmo::detail
