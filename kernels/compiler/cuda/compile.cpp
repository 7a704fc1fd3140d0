#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "pack.hpp"
#include "toolchain.hpp"

namespace stigmo::detail {
namespace {

constexpr const char* nvrtc_options[] = {
    "-std=c++20",
    "-default-device",
    "-fmad=false",
    "-ftz=false",
    "-prec-div=true",
    "-prec-sqrt=true",
#ifndef __x86_64__
    // NVRTC follows the host, where a plain char is otherwise unsigned.
    "-Xcudafe=--signed_chars",
#endif
};

void* open_nvrtc() {
  std::vector<std::filesystem::path> paths{STIGMO_NVRTC_LIBRARY, "libnvrtc.so.13", "libnvrtc.so.12",
                                           "libnvrtc.so", "/usr/local/cuda/lib64/libnvrtc.so"};
  for (const char* name : {"nvidia/cu13/lib/libnvrtc.so.13", "nvidia/cuda_nvrtc/lib/libnvrtc.so.12"})
    std::ranges::copy(files_in_packages(name), std::back_inserter(paths));
  for (const std::filesystem::path& path : paths) {
    if (void* opened = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return opened;
  }
  throw std::runtime_error{
      "compiling for a GPU needs NVRTC, and no libnvrtc.so was found: install the CUDA toolkit, or add its "
      "library folder to LD_LIBRARY_PATH, or in Python run: pip install 'stigmo[nvrtc]'"};
}

/// NVRTC is opened on first use, so that only programs that compile a kernel need it.
void* nvrtc_symbol(const char* name) {
  static void* const library = open_nvrtc();
  if (void* symbol = dlsym(library, name)) return symbol;
  throw std::runtime_error{std::string{"this NVRTC is too old, and lacks "} + name};
}

#define NVRTC(name) reinterpret_cast<decltype(&nvrtc##name)>(nvrtc_symbol("nvrtc" #name))

std::vector<int> known_architectures() {
  int count = 0;
  NVRTC(GetNumSupportedArchs)(&count);
  std::vector<int> known(count);
  NVRTC(GetSupportedArchs)(known.data());
  std::erase_if(known, [](int architecture) { return architecture < 70; });
  return known;
}

template <class Size, class Get>
std::string fetch(nvrtcProgram program, Size get_size, Get get) {
  std::size_t size = 0;
  get_size(program, &size);
  std::string bytes(size, '\0');
  get(program, bytes.data());
  return bytes;
}

struct Compiled {
  std::string ptx;
  std::string cubin;  ///< empty unless the target is a real architecture
};

Compiled compile(const std::vector<SourceFile>& sources, const std::string& target,
                 const std::string& prelude) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (std::size_t i = 1; i < sources.size(); ++i) {
    names.push_back(sources[i].name.c_str());
    texts.push_back(sources[i].text.c_str());
  }
  nvrtcProgram program = nullptr;
  const nvrtcResult created =
      NVRTC(CreateProgram)(&program, sources[0].text.c_str(), sources[0].name.c_str(),
                           static_cast<int>(names.size()), texts.data(), names.data());
  if (created != NVRTC_SUCCESS) throw std::runtime_error{NVRTC(GetErrorString)(created)};
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner{&program, NVRTC(DestroyProgram)};

  const std::string architecture = "-arch=" + target;
  std::vector<const char*> options{std::begin(nvrtc_options), std::end(nvrtc_options)};
  options.push_back(architecture.c_str());
  const std::string pre_include = "--pre-include=" + prelude;
  if (!prelude.empty()) options.push_back(pre_include.c_str());
  if (NVRTC(CompileProgram)(program, static_cast<int>(options.size()), options.data()) != NVRTC_SUCCESS) {
    throw std::runtime_error{fetch(program, NVRTC(GetProgramLogSize), NVRTC(GetProgramLog))};
  }
  return {fetch(program, NVRTC(GetPTXSize), NVRTC(GetPTX)),
          target.starts_with("sm_") ? fetch(program, NVRTC(GetCUBINSize), NVRTC(GetCUBIN)) : ""};
}

}  // namespace

std::string describe_gpu_compiler() {
  int major = 0;
  int minor = 0;
  NVRTC(Version)(&major, &minor);
  std::string text = "NVRTC " + std::to_string(major) + '.' + std::to_string(minor);
  for (const char* option : nvrtc_options) text += std::string{' '} + option;
  return text;
}

std::vector<CompiledImage> compile_cubins(const std::vector<SourceFile>& sources,
                                          const std::vector<int>& architectures) {
  std::vector<CompiledImage> images;
  for (const int architecture : known_architectures()) {
    if (std::ranges::count(architectures, architecture) == 0) continue;
    images.push_back({architecture, compile(sources, "sm_" + std::to_string(architecture), "").cubin});
  }
  return images;
}

std::vector<CompiledImage> compile_for_gpu(const std::vector<SourceFile>& sources, int architecture,
                                           const std::string& prelude) {
  const std::vector<int> known = known_architectures();
  if (std::ranges::count(known, architecture) == 0)
    return {{0, compile(sources, "compute_" + std::to_string(known.at(0)), prelude).ptx}};
  Compiled made = compile(sources, "sm_" + std::to_string(architecture), prelude);
  return {{architecture, std::move(made.cubin)}, {0, std::move(made.ptx)}};
}

}  // namespace stigmo::detail
