// The driver with nothing of the product in between: CU(StreamCreate)(&stream, 0).
#pragma once

#include <cuda.h>

#include "support/simulation.hpp"

namespace stigmo::test {

inline void* driver_function(const char* name) {
  static const auto find =
      reinterpret_cast<decltype(&cuGetProcAddress)>(dlsym(driver_library(), "cuGetProcAddress_v2"));
  void* function = nullptr;
  find(name, &function, 12000, CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
  return function;
}

#define CU(name) reinterpret_cast<decltype(&cu##name)>(stigmo::test::driver_function("cu" #name))
#define EXPECT_OK(call) EXPECT_EQ(call, CUDA_SUCCESS)

}  // namespace stigmo::test
