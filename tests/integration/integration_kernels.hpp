#pragma once

#include <stigmo/kernels/kernel.hpp>

namespace stigmo::test {

inline void scale_and_add(int64 i, int32 factor, int32 addend, Span<int32> values) {
  values[i] = values[i] * factor + addend;
}
STIGMO_KERNEL(scale_and_add);

inline void write_through(int64 i, int32* pointer) { pointer[i] = 1; }
STIGMO_KERNEL(write_through);

}  // namespace stigmo::test
