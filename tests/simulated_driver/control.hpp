// How a test steers the simulated driver and looks inside it. docs/testing.md lists the switches.
#pragma once

extern "C" {
#pragma GCC visibility push(default)

/// Sets a switch, as the variable SIMULATED_CUDA_<name> does at start-up. "The Nth" counts from now.
void simulated_cuda_set(const char* name, long long value);

/// Puts the switches back as they were at start-up, and forgets faults, counts and the observer.
void simulated_cuda_reset();

/// How often a driver function has been called since the reset; with "", all of them.
long long simulated_cuda_count(const char* function);

/// Called on the caller's thread, with the driver locked, after each call that succeeds. `device` is that
/// of the current context, or -1.
using SimulatedCudaObserver = void (*)(void* state, const char* function, int device);
void simulated_cuda_observe(SimulatedCudaObserver observer, void* state);

/// The violations so far, one a line. Any that is never taken fails the process when it exits.
/// The text is valid until the next call of either function.
const char* simulated_cuda_take_violations();

/// What is alive now, one a line, apart from what the driver refused to release. The same rule holds.
const char* simulated_cuda_take_leaks();

#pragma GCC visibility pop
}
