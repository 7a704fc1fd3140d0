#pragma once

#include <array>

#include "cuda/context.hpp"
#include "cuda/event_pool.hpp"
#include "cuda/launcher.hpp"
#include "cuda/memory_pool.hpp"
#include "executor/cuda_access.hpp"

namespace stigmo::detail {

/// The GPU's UUID, as nvidia-smi writes it.
std::string device_uuid(int32 ordinal);

/// One GPU: its primary context, a CUDA stream for each role, and pools of memory, events and code.
class CudaDevice final : public Device, CudaAccess {
 public:
  CudaDevice(int32 ordinal, uint64 memory_limit);

  DeviceInfo info() const override { return info_; }
  CudaAccess* cuda() override { return this; }
  bool is_asynchronous() const override { return true; }

  void* allocate(uint64 bytes, Space space) override;
  uint64 reserved_bytes() override;
  uint64 free_bytes() override;
  void free(void* data, uint64 bytes, Space space) noexcept override { memory_.free(data, bytes, space); }
  void trim() override { memory_.trim(); }

  void launch_any(const AnyProgram& program, const void* arguments, std::size_t bytes) override;
  void repeat(const std::function<void()>& issue) override;
  void copy(Region to, Region from, Extent bytes, Stream role) override;
  void clear(void* data, uint64 bytes) override;

  std::shared_ptr<Event> record(Stream role) override;
  void wait(Stream role, const std::shared_ptr<Event>& event) override;
  void synchronize(Stream role) override;

 private:
  CudaStream stream() override { return stream_of(Stream::compute); }
  void synchronize_context() override { driver().CtxSynchronize(); }
  void copy_from_peer(Region to, Region from, Extent bytes, CUcontext peer, Stream role) override;
  CUmodule load_module(const std::string& image) override { return launcher_.load(image); }
  void unload_module(CUmodule module) override { launcher_.unload(module); }
  void launch_entry(CUmodule module, const std::string& entry, const ModuleLaunch& shape,
                    std::span<void*> arguments, std::span<const int64> sizes) override {
    launcher_.launch(module, entry, shape, arguments, sizes);
    count_launches(1);
  }

  CUcontext context() const override { return context_.get(); }
  std::shared_ptr<Event> record_on(CudaStream foreign) override;
  void wait_on(CudaStream foreign, const std::shared_ptr<Event>& event) override;
  bool can_reach(const void* data) override;
  void require_loadable_kernels() override;

  bool can_be_read_by(int32 ordinal) override;
  void open_memory_once(const std::set<int32>& ordinals) override;
  uint64 serial() const override { return serial_; }
  PeerCopies trial_result(uint64 target) override;
  void note_trial_result(uint64 target, PeerCopies result) override;

  /// The CUDA stream for `role`. Launches that are being gathered for a graph are issued first.
  CUstream stream_of(Stream role);

  uint64 serial_;
  CUdevice device_;
  DeviceInfo info_;
  CurrentContext context_;
  EventPool events_;
  std::array<OwnedStream, stream_count> streams_;
  MemoryPool memory_;
  Launcher launcher_;
  CommandStream commands_;

  std::mutex peers_mutex_;
  bool is_memory_open_ = false;
  std::map<uint64, PeerCopies> trials_;
};

}  // namespace stigmo::detail
