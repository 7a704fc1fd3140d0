#pragma once

#include <set>
#include <stigmo/engine/detail/device.hpp>
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/module.hpp>

struct CUctx_st;
struct CUmod_st;

namespace stigmo::detail {

/// What a CUDA device can do beyond the Device interface, for code that also builds without a toolkit.
class CudaAccess {
 public:
  // For the executor thread.

  virtual CudaStream stream() = 0;
  /// Waits for every stream of the context, other libraries' too.
  virtual void synchronize_context() = 0;
  virtual void copy_from_peer(Region to, Region from, Extent bytes, CUctx_st* peer, Stream stream) = 0;
  /// Throws InputError if the driver refuses the image.
  virtual CUmod_st* load_module(const std::string& image) = 0;
  virtual void unload_module(CUmod_st* module) = 0;
  /// `sizes` gives the bytes of each argument.
  virtual void launch_entry(CUmod_st* module, const std::string& entry, const ModuleLaunch& shape,
                            std::span<void*> arguments, std::span<const int64> sizes) = 0;

  // For any thread.

  virtual CUctx_st* context() const = 0;
  virtual std::shared_ptr<Event> record_on(CudaStream foreign) = 0;
  virtual void wait_on(CudaStream foreign, const std::shared_ptr<Event>& event) = 0;
  /// Whether kernels here can reach the address.
  virtual bool can_reach(const void* data) = 0;
  /// Throws DeviceError if the driver cannot load this build's kernels.
  virtual void require_loadable_kernels() = 0;

  virtual bool can_be_read_by(int32 ordinal) = 0;
  /// Opens the memory pool to those of the GPUs that can reach it. Later calls do nothing, since a change
  /// could undo what a trial copy has shown. A GPU that is left out can still copy, perhaps more slowly.
  virtual void open_memory_once(const std::set<int32>& ordinals) = 0;
  /// Identifies this Device object, and so its memory pool, within the process. Serials count from 1.
  virtual uint64 serial() const = 0;
  /// The result of the trial copy from this device to the device whose serial is `target`.
  virtual PeerCopies trial_result(uint64 target) = 0;
  virtual void note_trial_result(uint64 target, PeerCopies result) = 0;

 protected:
  ~CudaAccess() = default;
};

}  // namespace stigmo::detail
