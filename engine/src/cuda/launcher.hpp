#pragma once

#include <map>
#include <stigmo/engine/module.hpp>

#include "cuda/command_stream.hpp"

namespace stigmo::detail {

/// Throws DeviceError if a GPU of that compute capability is older than the target of the code's PTX.
void require_capability(const GpuCode& code, int32 capability);

/// Loads code and finds its kernels, on the executor thread.
class Launcher {
 public:
  Launcher(CUstream stream, int32 compute_capability, GpuLimits limits)
      : stream_{stream}, compute_capability_{compute_capability}, limits_{limits} {}
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  /// Plans the program's launch, loading its code on first use. A command with no blocks needs no launch.
  Command prepare(const AnyProgram& program, const void* arguments);
  /// Throws DeviceError if the code has no cubin for this GPU, and the driver cannot compile its PTX. It is
  /// safe from any thread that has the context current.
  void require_loadable(const GpuCode& code) const;

  // A user's own modules, as CudaAccess describes them.
  CUmodule load(const std::string& image) const;
  void unload(CUmodule module) const noexcept;
  void launch(CUmodule module, const std::string& entry, const ModuleLaunch& shape,
              std::span<void*> arguments, std::span<const int64> sizes) const;

 private:
  struct Function {
    CUfunction handle = nullptr;
    /// The dynamic shared memory that it has opted in to. What it has without that depends on its static
    /// memory.
    uint32 max_shared_bytes = 0;
  };

  CUmodule load_code(const GpuCode& code) const;
  CUmodule module_for(const GpuCode& code);
  static void allow_shared_bytes(Function& function, uint32 bytes);

  CUstream stream_;
  int32 compute_capability_;
  GpuLimits limits_;
  std::map<const GpuCode*, CUmodule> modules_;
  std::map<std::pair<const GpuCode*, const char*>, Function> functions_;
};

}  // namespace stigmo::detail
