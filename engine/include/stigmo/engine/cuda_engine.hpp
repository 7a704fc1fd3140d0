#pragma once

#include <stigmo/engine/engine.hpp>

namespace stigmo {

/// An engine on one GPU. Its thread holds the device's primary context, which other CUDA libraries in the
/// process share. The driver is opened on first use: libcuda.so.1, or what STIGMO_CUDA_DRIVER names.
class CudaEngine final : public Engine {
 public:
  /// Throws DeviceError, with the cause, if the device cannot be started within the time limit.
  explicit CudaEngine(int32 ordinal = 0, const EngineOptions& options = {});

  /// At least 1: where there is no GPU it throws a DeviceError that says why.
  static int32 device_count(const EngineOptions& options = {});
};

}  // namespace stigmo
