#include "cuda/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <stigmo/engine/detail/device.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/detail/log.hpp>

#include "executor/process.hpp"

namespace stigmo::detail {
namespace {

constexpr int stub_library_result = 34;  // the stub fails every call with it, even those that name errors

std::string driver_path() {
  const char* chosen = std::getenv("STIGMO_CUDA_DRIVER");
  return chosen && *chosen ? chosen : "libcuda.so.1";
}

DeviceError stub_error() {
  return DeviceError{
      fmt::format("{} is the CUDA toolkit's stub, not a driver: take the stubs folder off LD_LIBRARY_PATH",
                  driver_path())};
}

DeviceError old_driver_error(const std::string& version) {
  return DeviceError{fmt::format(
      "the NVIDIA driver is for CUDA {}, but this build was made with CUDA {} and needs a driver for {}.0 or "
      "newer: update the driver, or build with an older toolkit",
      version, describe_cuda_version(CUDA_VERSION), CUDA_VERSION / 1000)};
}

class SymbolFinder {
 public:
  SymbolFinder() {
    void* library = dlopen(driver_path().c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) throw DeviceError{fmt::format("the NVIDIA driver cannot be opened ({})", dlerror())};
    get_address_ = reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(library, "cuGetProcAddress_v2"));
    if (get_address_) return;
    if (dlsym(library, "cuInit")) throw old_driver_error("11 or older");
    throw DeviceError{fmt::format("{} is not a CUDA driver", driver_path())};
  }

  /// A driver reports a function that it lacks as success, with a null address.
  void* find(const char* name, int version) const {
    void* address = nullptr;
    const CUresult result = get_address_(name, &address, version, CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
    if (result == stub_library_result) throw stub_error();
    return result == CUDA_SUCCESS ? address : nullptr;
  }

  template <class Function>
  void require(Function& function, const char* name, int version) const {
    function = {name, reinterpret_cast<decltype(function.attempt)>(find(name, version))};
    if (!function.attempt) throw DeviceError{fmt::format("the NVIDIA driver lacks {}: update it", name)};
  }

 private:
  PFN_cuGetProcAddress_v12000 get_address_;
};

Driver open_driver() {
  const SymbolFinder symbols;
  Driver opened{};
  // The version comes first: it explains any function that is missing.
  symbols.require(opened.DriverGetVersion, "cuDriverGetVersion", 2020);
  if (const CUresult result = opened.DriverGetVersion.attempt(&opened.version); result != CUDA_SUCCESS) {
    throw DeviceError{fmt::format("cuDriverGetVersion failed with error {}", static_cast<int>(result))};
  }
  if (opened.version / 1000 < CUDA_VERSION / 1000)
    throw old_driver_error(describe_cuda_version(opened.version));
#define STIGMO_REQUIRE(function, version) symbols.require(opened.function, "cu" #function, version);
  STIGMO_DRIVER_FUNCTIONS(STIGMO_REQUIRE)
#undef STIGMO_REQUIRE
  if (opened.version >= 12040) {
    opened.get_parameter_info =
        reinterpret_cast<decltype(opened.get_parameter_info)>(symbols.find("cuFuncGetParamInfo", 12040));
  }
  return opened;
}

/// Causes outside the GPU, which the driver's own text does not point to. Empty for other errors.
std::string likely_cause(CUresult result) {
  switch (result) {
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
      return "the driver compiles PTX with libnvidia-ptxjitcompiler.so, which is missing from this system or "
             "container";
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
      return "the driver may not compile PTX while CUDA_DISABLE_PTX_JIT is set";
    case CUDA_ERROR_OUT_OF_MEMORY: return describe_address_limit();  // the driver reserves many gigabytes
    default: return "";
  }
}

}  // namespace

std::string describe_driver_error(const char* call, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  driver().GetErrorName.attempt(result, &name);
  driver().GetErrorString.attempt(result, &text);
  const std::string cause = likely_cause(result);
  return fmt::format("{} failed with {} ({}): {}{}{}", call, name ? name : "error", static_cast<int>(result),
                     text ? text : "the driver does not say what that is", cause.empty() ? "" : "; ", cause);
}

const Driver& driver() {
  static const Driver opened = open_driver();
  return opened;
}

int initialize_driver() {
  static const int process = process_generation();
  if (process != process_generation()) {
    throw DeviceError{
        "CUDA cannot be used in the forked child of a process that used it: spawn the process instead"};
  }
  const CUresult result = driver().Init.attempt(0);
  if (result == stub_library_result) throw stub_error();
  int count = 0;
  if (result != CUDA_ERROR_NO_DEVICE) {
    driver().Init.check(result);
    driver().DeviceGetCount(&count);
  }
  if (count > 0) return count;
  throw DeviceError{
      fmt::format("the NVIDIA driver, for CUDA {}, sees no device; CUDA_VISIBLE_DEVICES may hide them",
                  describe_cuda_version(driver().version))};
}

CUdevice device_at(int ordinal) {
  CUdevice device = 0;
  driver().DeviceGet(&device, ordinal);
  return device;
}

/// These are the errors after which, by cuda.h, the process must be relaunched. They are given by number
/// because older toolkits lack some of the names.
bool is_sticky(CUresult result) {
  const int code = result;
  return code == 226 || code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719) ||
         code == 721 || code == 810 || code == 911;
}

void throw_driver_error(const char* call, CUresult result) {
  const std::string message = describe_driver_error(call, result);
  if (is_sticky(result)) throw DeviceFault{message + "; the device is unusable until this process ends"};
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory{message};
  throw DeviceError{message};
}

void log_driver_error(const char* call, CUresult result) noexcept {
  // After a fault every call fails, and the fault itself has been reported.
  log(is_sticky(result) ? LogLevel::debug : LogLevel::warning, describe_driver_error(call, result));
}

std::string describe_cuda_version(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace stigmo::detail
