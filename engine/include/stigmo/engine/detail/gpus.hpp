// What the registry and the command ask about GPUs.
#pragma once

#include <set>
#include <stigmo/engine/engine.hpp>

namespace stigmo::detail {

/// The UUIDs of the GPUs that this process sees, by ordinal. Throws DeviceError if there are none.
std::vector<std::string> gpu_uuids(const EngineOptions& options);

/// The values of one property, such as the ordinal, among the GPUs that have a running engine in this
/// process.
std::set<int32> gpus_in_use(int32 DeviceInfo::* property);

/// Throws DeviceError if the driver cannot load this build's kernels for the engine's GPU.
void require_loadable_kernels(Engine& engine);

/// Calls `work` with a GPU's primary context current, which makes that GPU the current device of the CUDA
/// runtime and of the libraries built on it. The thread's own context is restored afterwards.
void with_current_gpu(int32 ordinal, const std::function<void()>& work);

/// Whether one GPU engine copies straight from another's memory, or else why copies go through the host.
enum class PeerCopies { direct, no_peer_access, failed_trial, switched_off, untried };

/// The first call for a pair of engines makes a trial copy, and waits for it. The result is `untried` if that
/// call is on an engine's thread, or if memory is short.
PeerCopies peer_copies(Executor& from, Executor& to);

}  // namespace stigmo::detail
