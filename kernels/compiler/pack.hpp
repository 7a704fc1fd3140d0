// The one pipeline that turns a header of kernels or rules into a pack: a C++ source that holds their host
// code and their GPU code. It owns the GPU's floating-point flags.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stigmo::detail {

struct SourceFile {
  std::string name;  ///< as an #include spells it
  std::filesystem::path path;
  std::string text;
};

/// Both throw std::runtime_error.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& bytes);

/// `source` first, then every file that it includes, directly or not. An include is looked for beside the
/// including file and then in `folders`.
std::vector<SourceFile> collect_sources(const std::filesystem::path& source,
                                        const std::vector<std::filesystem::path>& folders);

struct CompiledImage {
  int architecture;  ///< 0 for PTX
  std::string bytes;
};

// These give nothing in a build without CUDA, and throw std::runtime_error with the compiler's messages.

/// A cubin for each of `architectures` that the toolkit knows.
std::vector<CompiledImage> compile_cubins(const std::vector<SourceFile>& sources,
                                          const std::vector<int>& architectures);

/// A cubin and PTX for one GPU. For 0, or an architecture that the toolkit does not know, it is only PTX for
/// the oldest that it knows. `prelude` may name one of the other sources, which is included before the first.
std::vector<CompiledImage> compile_for_gpu(const std::vector<SourceFile>& sources, int architecture,
                                           const std::string& prelude);

/// NVRTC's version and options: everything but the sources that decides the output of those two.
std::string describe_gpu_compiler();

/// The text of a source that defines `std::vector<SourceFile> function()`, with names under `folder`.
std::string write_embedded(const std::string& function, const std::vector<SourceFile>& sources,
                           const std::filesystem::path& folder);

/// The source text of the pack. The pack of a .cu file holds no host code.
std::string write_pack(const SourceFile& source, const std::vector<CompiledImage>& images);

}  // namespace stigmo::detail
