// The driver's functions for modules and launches.
#include <cstdio>
#include <cstring>

#include "machine.hpp"

using namespace simulated;

namespace {

struct LoadedModule {
  const ptx::Module* code;
  std::uint64_t data = 0;
  std::vector<ptx::Lanes> constants;
  std::map<std::string, std::uint64_t, std::less<>> functions;  ///< the handles given out so far
  bool unloaded = false;
};

struct LoadedFunction {
  std::shared_ptr<LoadedModule> module;
  const ptx::Function* code;
  int static_shared_bytes;
  int max_dynamic_shared_bytes;
};

std::shared_ptr<LoadedModule> module_at(CUmodule handle) {
  return std::static_pointer_cast<LoadedModule>(look_up(Kind::module, number_of(handle)).object);
}

LoadedFunction& function_at(CUfunction handle) {
  return *static_cast<LoadedFunction*>(look_up(Kind::function, number_of(handle)).object.get());
}

/// Parsed text is kept for good: tests load the same few modules thousands of times, and operations are
/// named by their kernels.
const ptx::Module& parse_once(std::string_view text) {
  static auto* const parsed = new std::map<std::string, ptx::Module, std::less<>>;
  const auto found = parsed->find(text);
  return found != parsed->end() ? found->second : parsed->emplace(text, ptx::parse(text)).first->second;
}

/// CUDA 12.N reads PTX up to 8.N (and 12.6 only 8.5), and 13.N up to 9.N.
int newest_ptx(long long driver) { return static_cast<int>((driver / 1000 - 4) * 10 + driver % 1000 / 10); }

CUmodule load(const void* image) {
  Machine& m = machine();
  const int device = current_device();
  const std::string_view text = static_cast<const char*>(image);
  if (text.starts_with("\177ELF")) throw Failure{CUDA_ERROR_NO_BINARY_FOR_GPU};
  if (m.switches.refuse_modules) throw Failure{static_cast<CUresult>(m.switches.refuse_modules)};
  const ptx::Module& code = parse_once(text);
  if (code.version > newest_ptx(m.switches.version)) throw Failure{CUDA_ERROR_UNSUPPORTED_PTX_VERSION};
  if (code.target > capability_of(device)) throw Failure{CUDA_ERROR_INVALID_PTX};

  const auto loaded = std::make_shared<LoadedModule>(LoadedModule{&code});
  if (!code.data.empty()) {
    Allocation& data = m.memory.allocate(code.data.size(), device);
    std::byte* bytes = data.bytes(0, data.size);
    std::memcpy(bytes, code.data.data(), data.size);
    for (const std::uint64_t place : code.data_pointers)
      *reinterpret_cast<std::uint64_t*>(bytes + place) += data.address;
    loaded->data = data.address;
  }
  for (const ptx::Constant& constant : code.constants) {
    loaded->constants.emplace_back().fill(constant.value + (constant.in_data ? loaded->data : 0));
  }
  return reinterpret_cast<CUmodule>(hold(Kind::module, device, loaded));
}

void check_limits(const LoadedFunction& function, const ptx::Extent& grid, const ptx::Extent& block,
                  unsigned shared_bytes) {
  require(ptx::volume(grid) > 0 && grid[0] <= 0x7fffffff && grid[1] <= 65535 && grid[2] <= 65535,
          "the grid is empty or too large");
  require(ptx::volume(block) > 0 && ptx::volume(block) <= function.code->max_threads && block[2] <= 64,
          "the block is empty, or too large for this kernel");
  require(shared_bytes <= static_cast<unsigned>(function.max_dynamic_shared_bytes),
          "it asks for more dynamic shared memory than the function is set to allow");
}

std::vector<std::byte> gather_parameters(const ptx::Function& kernel, void** values) {
  require(values || kernel.parameters.empty(), "the kernel's parameters are missing");
  std::vector<std::byte> bytes(kernel.parameter_bytes);
  for (const ptx::Slot& slot : kernel.parameters) {
    std::memcpy(&bytes[slot.address - ptx::parameter_window], *values++, slot.bytes);
  }
  return bytes;
}

}  // namespace

Command simulated::prepare_launch(const CUDA_KERNEL_NODE_PARAMS& description) {
  const auto& d = description;
  require(!d.extra, "parameters passed in `extra` are not modeled");
  const LoadedFunction& function = function_at(d.func);
  ptx::Launch launch{function.module->code,
                     function.code,
                     function.module->constants.data(),
                     {d.gridDimX, d.gridDimY, d.gridDimZ},
                     {d.blockDimX, d.blockDimY, d.blockDimZ},
                     d.sharedMemBytes,
                     gather_parameters(*function.code, d.kernelParams)};
  check_limits(function, launch.grid, launch.block, d.sharedMemBytes);
  return {function.code->name.c_str(), look_up(Kind::function, number_of(d.func)).device, true,
          [module = function.module, launch = std::move(launch)](const Operation& operation) {
            if (module->unloaded)
              violate(CUDA_ERROR_LAUNCH_FAILED, "use after free: its module has been unloaded");
            machine().interpreter.run(launch, machine().memory, operation, machine().timeline.random);
          }};
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call([&] { *module = load(image); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options,
                            void** values) {
  return call([&] {
    const auto option = [&](CUjit_option wanted) {
      const CUjit_option* found = std::find(options, options + count, wanted);
      return found == options + count ? nullptr : values[found - options];
    };
    try {
      *module = load(image);
    } catch (const Failure& failure) {
      if (auto* log = static_cast<char*>(option(CU_JIT_ERROR_LOG_BUFFER))) {
        std::snprintf(log, static_cast<unsigned>(number_of(option(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES))), "%s",
                      failure.violation.empty() ? "the simulated driver refuses this image"
                                                : failure.violation.c_str());
      }
      throw;
    }
  });
}

CUresult cuModuleUnload(CUmodule hmod) {
  const auto unload = [&] {
    const std::shared_ptr<LoadedModule> loaded = module_at(hmod);
    loaded->unloaded = true;
    for (const auto& [name, handle] : loaded->functions) machine().held.erase(handle);
    machine().held.erase(number_of(hmod));
    machine().memory.erase(loaded->data);
  };
  return call(unload, number_of(hmod));
}

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
  return call([&] {
    const std::shared_ptr<LoadedModule> loaded = module_at(hmod);
    const auto& functions = loaded->code->functions;
    const auto found = std::ranges::find(functions, name, &ptx::Function::name);
    if (found == functions.end() || !found->is_kernel) throw Failure{CUDA_ERROR_NOT_FOUND};
    std::uint64_t& handle = loaded->functions[name];
    if (!handle) {
      const auto fixed = static_cast<int>(loaded->code->static_shared_bytes(*found));
      const LoadedFunction function{loaded, &*found, fixed, Machine::default_shared_bytes - fixed};
      handle = hold(Kind::function, look_up(Kind::module, number_of(hmod)).device,
                    std::make_shared<LoadedFunction>(function));
    }
    *hfunc = reinterpret_cast<CUfunction>(handle);
  });
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  return call([&] {
    LoadedFunction& function = function_at(hfunc);
    if (attrib == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) return;
    require(attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "this attribute is not modeled");
    require(value >= 0 && value <= Machine::max_shared_bytes - function.static_shared_bytes,
            "a block cannot have that much shared memory");
    function.max_dynamic_shared_bytes = value;
  });
}

CUresult cuFuncGetAttribute(int* pi, CUfunction_attribute attrib, CUfunction hfunc) {
  return call([&] {
    const LoadedFunction& function = function_at(hfunc);
    switch (attrib) {
      case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *pi = static_cast<int>(function.code->max_threads); break;
      case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *pi = function.static_shared_bytes; break;
      case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *pi = function.max_dynamic_shared_bytes; break;
      default: violate(CUDA_ERROR_INVALID_VALUE, "attribute {} is not modeled", static_cast<int>(attrib));
    }
  });
}

#if CUDA_VERSION >= 12040
CUresult cuFuncGetParamInfo(CUfunction func, std::size_t index, std::size_t* offset, std::size_t* size) {
  return call([&] {
    const std::vector<ptx::Slot>& parameters = function_at(func).code->parameters;
    if (index >= parameters.size()) throw Failure{CUDA_ERROR_INVALID_VALUE};
    *offset = parameters[index].address - ptx::parameter_window;
    if (size) *size = parameters[index].bytes;
  });
}
#endif

CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction func,
                                          CUoccupancyB2DSize /*shared_of*/, std::size_t /*shared_bytes*/,
                                          int limit) {
  return call([&] {
    *threads = std::min(static_cast<int>(function_at(func).code->max_threads), limit > 0 ? limit : 1024);
    *blocks = Machine::multiprocessors * (2048 / *threads);
  });
}

CUresult cuLaunchKernel(CUfunction f, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
                        void** parameters, void** extra) {
  return call([&] {
    Stream& order = current_stream(stream);
    const CUDA_KERNEL_NODE_PARAMS description{f,       grid_x,  grid_y,       grid_z,     block_x,
                                              block_y, block_z, shared_bytes, parameters, extra};
    submit(order, prepare_launch(description));
  });
}
