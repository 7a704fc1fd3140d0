// A block's dynamic shared memory, and hints that tell the compiler where a pointer leads. For GPUs only.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

extern __shared__ uint4 shared_memory[];

template <class T>
T& shared_at(uint32 byte) {
  return *reinterpret_cast<T*>(reinterpret_cast<uint8*>(shared_memory) + byte);
}

/// Returns the same pointer, but tells the compiler that it points to shared memory.
template <class T>
T* in_shared(T* pointer) {
  return static_cast<T*>(__cvta_shared_to_generic(static_cast<uint32>(__cvta_generic_to_shared(pointer))));
}

/// Tells the compiler that a pointer is to global memory, so that an atomic on it need not be waited for.
template <class T>
T* in_global(T* pointer) {
  uint64 address;
  asm("cvta.to.global.u64 %0, %1;" : "=l"(address) : "l"(pointer));
  return static_cast<T*>(__cvta_global_to_generic(address));
}

}  // namespace stigmo::detail
