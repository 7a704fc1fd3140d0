#include "cuda/launcher.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace stigmo::detail {
namespace {

struct LoadedImage {
  CUresult result;
  CUmodule module;
  std::string log;
};

LoadedImage load_image(const void* image) {
  std::array<char, 4096> log{};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  CUmodule module = nullptr;
  const CUresult result = driver().ModuleLoadDataEx.attempt(&module, image, 2, options, values);
  return {result, module, log.data()};
}

/// The cubin for a compute capability, the PTX for capability 0, or null if no image fits. A cubin also runs
/// on later devices of its own major version.
const GpuImage* image_for(const GpuCode& code, int32 capability) {
  const GpuImage* found = nullptr;
  for (const GpuImage& image : std::span{code.images, static_cast<std::size_t>(code.image_count)}) {
    if (image.architecture / 10 == capability / 10 && image.architecture <= capability) found = &image;
  }
  return found;
}

const char* ptx_of(const GpuCode& code) {
  if (const GpuImage* ptx = image_for(code, 0)) return static_cast<const char*>(ptx->bytes);
  throw DeviceError{fmt::format("{} was compiled without CUDA, and has no code for a GPU", code.name)};
}

bool is_refusal(CUresult result) {
  return result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_INVALID_PTX ||
         result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
         result == CUDA_ERROR_INVALID_SOURCE;
}

std::string describe_refusal(const LoadedImage& refused, int32 capability) {
  const char* name = nullptr;
  driver().GetErrorName.attempt(refused.result, &name);
  return fmt::format("the driver, for CUDA {}, refused it for compute capability {}.{} with {}{}{}",
                     describe_cuda_version(driver().version), capability / 10, capability % 10,
                     name ? name : "an unknown error", refused.log.empty() ? "" : ": ", refused.log);
}

/// The driver copies as many bytes as the kernel declares, whatever it was given.
void check_argument_sizes(CUfunction function, const std::string& entry, std::span<const int64> given) {
  if (!driver().get_parameter_info) return;
  std::vector<int64> declared;
  std::size_t offset = 0;
  std::size_t size = 0;
  while (driver().get_parameter_info(function, declared.size(), &offset, &size) == CUDA_SUCCESS) {
    declared.push_back(static_cast<int64>(size));
  }
  if (declared.size() != given.size()) {
    throw InputError{fmt::format("{} takes {} arguments, not {}", entry, declared.size(), given.size())};
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (declared[i] == given[i]) continue;
    throw InputError{
        fmt::format("argument {} of {} has {} bytes, not {}", i + 1, entry, declared[i], given[i])};
  }
}

}  // namespace

void require_capability(const GpuCode& code, int32 capability) {
  constexpr const char* directive = ".target sm_";
  constexpr int32 oldest_supported = 70;
  const char* const found = std::strstr(ptx_of(code), directive);
  const int64 target = found ? std::strtol(found + std::strlen(directive), nullptr, 10) : 0;
  if (capability >= target) return;
  throw DeviceError{fmt::format(
      "this GPU has compute capability {}.{}, but the kernels were compiled for {}.{} and newer: {}",
      capability / 10, capability % 10, target / 10, target % 10,
      capability >= oldest_supported ? "build with CUDA toolkit 12, which still supports it"
                                     : "no build of Stigmo supports a GPU below 7.0")};
}

Launcher::~Launcher() {
  for (const auto& [code, module] : modules_) unload(module);
}

CUmodule Launcher::load_code(const GpuCode& code) const {
  require_capability(code, compute_capability_);
  const GpuImage* const cubin = image_for(code, compute_capability_);
  LoadedImage loaded = load_image(cubin ? cubin->bytes : ptx_of(code));
  if (cubin && is_refusal(loaded.result)) loaded = load_image(ptx_of(code));
  if (is_refusal(loaded.result)) {
    throw DeviceError{fmt::format(
        "cannot load the PTX of {}, built with CUDA {}: {}. Update the driver, or build with {} in "
        "STIGMO_CUDA_ARCHITECTURES",
        code.name, describe_cuda_version(CUDA_VERSION), describe_refusal(loaded, compute_capability_),
        compute_capability_)};
  }
  if (loaded.result == CUDA_ERROR_JIT_COMPILER_NOT_FOUND ||
      loaded.result == CUDA_ERROR_JIT_COMPILATION_DISABLED) {
    throw DeviceError{fmt::format(
        "cannot load the PTX of {}: {}. A build with {} in STIGMO_CUDA_ARCHITECTURES needs no PTX", code.name,
        describe_driver_error(driver().ModuleLoadDataEx.name, loaded.result), compute_capability_)};
  }
  driver().ModuleLoadDataEx.check(loaded.result);
  return loaded.module;
}

CUmodule Launcher::module_for(const GpuCode& code) {
  if (const auto known = modules_.find(&code); known != modules_.end()) return known->second;
  CUmodule loaded = load_code(code);
  return modules_[&code] = loaded;
}

void Launcher::require_loadable(const GpuCode& code) const {
  if (!image_for(code, compute_capability_)) unload(load_code(code));
}

Command Launcher::prepare(const AnyProgram& program, const void* arguments) {
  const GpuLaunch plan = program.plan_gpu(arguments, limits_);
  if (plan.blocks == 0) return {};
  Function& function = functions_[{program.gpu_code, plan.entry}];
  if (!function.handle)
    driver().ModuleGetFunction(&function.handle, module_for(*program.gpu_code), plan.entry);
  allow_shared_bytes(function, plan.shared_bytes);
  return {function.handle, plan.blocks, plan.threads, plan.shared_bytes};
}

void Launcher::allow_shared_bytes(Function& function, uint32 bytes) {
  if (bytes <= function.max_shared_bytes) return;
  driver().FuncSetAttribute(function.handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                            static_cast<int>(bytes));
  function.max_shared_bytes = bytes;
}

CUmodule Launcher::load(const std::string& image) const {
  const LoadedImage loaded = load_image(image.c_str());
  if (is_refusal(loaded.result)) throw InputError{describe_refusal(loaded, compute_capability_)};
  driver().ModuleLoadDataEx.check(loaded.result);
  return loaded.module;
}

void Launcher::unload(CUmodule module) const noexcept {
  driver().StreamSynchronize.or_log(stream_);
  driver().ModuleUnload.or_log(module);
}

void Launcher::launch(CUmodule module, const std::string& entry, const ModuleLaunch& shape,
                      std::span<void*> arguments, std::span<const int64> sizes) const {
  Function function;
  const CUresult result = driver().ModuleGetFunction.attempt(&function.handle, module, entry.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) {
    throw InputError{
        fmt::format("the module has no kernel \"{}\"; declare it extern \"C\" to keep its name", entry)};
  }
  driver().ModuleGetFunction.check(result);
  check_argument_sizes(function.handle, entry, sizes);
  const auto [blocks, threads, shared_bytes] = shape;
  allow_shared_bytes(function, shared_bytes);
  driver().LaunchKernel(function.handle, blocks.width, blocks.height, blocks.depth, threads.width,
                        threads.height, threads.depth, shared_bytes, stream_, arguments.data(), nullptr);
}

}  // namespace stigmo::detail
