#pragma once

#include <stigmo/kernels/kernel.hpp>

inline void note_strides(stigmo::int64 /*i*/, stigmo::Span<const int, 3> box,
                         stigmo::Span<stigmo::int64> out) {
  out[0] = box.row_stride();
  out[1] = box.slice_stride();
}
STIGMO_KERNEL(note_strides);
