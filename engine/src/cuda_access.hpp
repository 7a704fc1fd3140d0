#pragma once

#include <optional>
#include <stigmo/engine/detail/device.hpp>
#include <stigmo/engine/module.hpp>

struct CUctx_st;
struct CUmod_st;

namespace stigmo::detail {

/// What a CUDA device can do beyond the Device seam, for code that also builds without a toolkit.
class CudaAccess {
 public:
  // For the executor thread.

  virtual CudaStream stream() = 0;
  /// Waits for every stream of the context, other libraries' too.
  virtual void synchronize_context() = 0;
  virtual void copy_from_peer(Region to, Region from, Extent bytes, CUctx_st* peer, Lane lane) = 0;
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

  virtual bool can_be_read_by(int32 ordinal) = 0;
  virtual void open_memory_to(int32 ordinal) = 0;
  /// Whether that device's direct copies from this one were seen to work, once that has been tried.
  virtual std::optional<bool> direct_copies_work(int32 ordinal) = 0;
  virtual void note_direct_copies(int32 ordinal, bool work) = 0;

 protected:
  ~CudaAccess() = default;
};

}  // namespace stigmo::detail
