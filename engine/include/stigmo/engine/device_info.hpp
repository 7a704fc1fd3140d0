#pragma once

#include <string>

#include <stigmo/kernels/portable.hpp>

struct CUstream_st;

namespace stigmo {

/// The same type as CUstream and cudaStream_t.
using CudaStream = CUstream_st*;

enum class EngineKind { cpu, cuda };

struct DeviceInfo {
  EngineKind kind = EngineKind::cpu;
  std::string name;   ///< as in a device list: "cpu" or "cuda:0"
  std::string model;  ///< the maker's name for the card or processor
  uint64 memory_bytes = 0;
  int32 processors = 0;  ///< a GPU's multiprocessors, or a CPU engine's threads

  // GPUs only.
  int32 ordinal = -1;
  std::string uuid;
  int32 compute_capability = 0;  ///< 90 for 9.0
  int32 driver_version = 0;      ///< 13000 for CUDA 13.0
  int32 shared_bytes = 0;        ///< the most shared memory that one block can have

  /// What messages and traces call the engine. No two running engines have the same label.
  std::string label{};
  double weight = 1;  ///< from its options
};

/// Bytes of an engine's own memory. Pinned host buffers do not count.
struct MemoryStats {
  uint64 in_use = 0;
  uint64 cached = 0;  ///< freed, and kept for reuse until `trim`
  uint64 peak = 0;    ///< the most that has been in use
  uint64 available =
      0;  ///< what the engine's limit and the device's other users leave, the cached bytes included
};

/// What an engine has done since it started.
struct EngineActivity {
  int64 queued = 0;  ///< tasks that are accepted but unfinished
  int64 peak_queued = 0;
  int64 finished = 0;  ///< tasks
  int64 launches = 0;  ///< of kernels; a batch or a replayed graph is one
  double busy_seconds =
      0;            ///< in which it had work under way, as the host saw it, less waits for other engines
  double load = 0;  ///< the busy share of about the last tenth of a second, from 0 to 1
  int64 runs = 0;   ///< the queued tasks that are runs
};

}  // namespace stigmo
