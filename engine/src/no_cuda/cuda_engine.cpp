#include <stigmo/engine/cuda_engine.hpp>
#include <stigmo/engine/detail/gpus.hpp>

namespace stigmo {
namespace {

[[noreturn]] std::shared_ptr<detail::Executor> refuse_cuda() {
  throw DeviceError{
      "no CUDA device was found: this build of Stigmo is for the CPU only; install CUDA toolkit 12 or 13 and "
      "build again"};
}

}  // namespace

CudaEngine::CudaEngine(int32 /*ordinal*/, const EngineOptions& /*options*/) : Engine{refuse_cuda()} {}

int32 CudaEngine::device_count(const EngineOptions& /*options*/) { refuse_cuda(); }

std::vector<std::string> detail::gpu_uuids(const EngineOptions& /*options*/) { refuse_cuda(); }

// Another library may have a GPU, but this build cannot reach the driver.
void detail::with_current_gpu(int32 /*ordinal*/, const std::function<void()>& work) { work(); }

}  // namespace stigmo
