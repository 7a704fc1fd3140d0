#pragma once

#include <memory>
#include <stigmo/engine/device_info.hpp>
#include <stigmo/kernels/detail/program.hpp>

namespace stigmo::bench {

/// An engine's hardware with nothing of Stigmo in between, for baselines: the CUDA driver, or a thread behind
/// a locked queue. It is made, used and destroyed on one thread.
class BareDevice {
 public:
  virtual ~BareDevice() = default;

  /// Queues a launch. `arguments` must stay valid until `synchronize`, and the program is always the same.
  virtual void launch(const detail::AnyProgram& program, const void* arguments) = 0;
  /// These may only queue the copy. The host's memory is pinned.
  virtual void copy(void* to, const void* from, int64 bytes) = 0;
  virtual void copy_to_host(void* to, const void* from, int64 bytes) = 0;
  virtual void copy_from_host(void* to, const void* from, int64 bytes) = 0;
  virtual void synchronize() = 0;
  /// Memory that is ready for use: on a CPU, it is zeroed, as a Buffer is.
  virtual void allocate_and_free(int64 bytes) = 0;
};

std::unique_ptr<BareDevice> open_bare(const DeviceInfo& device);
std::unique_ptr<BareDevice> open_bare_gpu(const DeviceInfo& device);

}  // namespace stigmo::bench
