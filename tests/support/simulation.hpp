#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "simulated_driver/control.hpp"

namespace stigmo::test {

/// The driver that engines use in this process, or null.
inline void* driver_library() {
  const char* path = std::getenv("STIGMO_CUDA_DRIVER");
  return dlopen(path ? path : "libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
}

#define STIGMO_CONTROL(name) reinterpret_cast<decltype(&(name))>(symbol(#name))

/// Steers the simulated driver. Declare it before any engine: at its end, a violation or a leak that the
/// test has not taken fails the test, and the switches go back to how they were.
class Simulation {
 public:
  static bool available() { return std::getenv("STIGMO_CUDA_DRIVER") && symbol("simulated_cuda_set"); }

  Simulation() {
    if (available()) STIGMO_CONTROL(simulated_cuda_reset)();
  }
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation() {
    if (!available()) return;
    EXPECT_EQ(take_violations(), "");
    EXPECT_EQ(take_leaks(), "");
    STIGMO_CONTROL(simulated_cuda_reset)();
  }

  void set(const char* name, long long value) const { STIGMO_CONTROL(simulated_cuda_set)(name, value); }
  long long count(const char* function = "") const { return STIGMO_CONTROL(simulated_cuda_count)(function); }
  void observe(SimulatedCudaObserver observer, void* state) const {
    STIGMO_CONTROL(simulated_cuda_observe)(observer, state);
  }
  std::string take_violations() const { return STIGMO_CONTROL(simulated_cuda_take_violations)(); }
  std::string take_leaks() const { return STIGMO_CONTROL(simulated_cuda_take_leaks)(); }

 private:
  static void* symbol(const char* name) {
    static void* const library = driver_library();
    return library ? dlsym(library, name) : nullptr;
  }
};

#undef STIGMO_CONTROL

}  // namespace stigmo::test

#define STIGMO_NEEDS_SIMULATION() \
  if (!stigmo::test::Simulation::available()) GTEST_SKIP() << "needs the simulated driver"
