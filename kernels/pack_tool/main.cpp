// The build-time end of the pack pipeline, which stigmo_add_kernels() calls.
#include <algorithm>
#include <future>
#include <iostream>
#include <sstream>

#include "cache.hpp"
#include "subprocess.hpp"

namespace {

using namespace stigmo::detail;

/// Whatever follows an architecture's number, as in "90-real", is ignored.
std::vector<int> parse_architectures(const std::string& list) {
  std::vector<int> architectures;
  std::istringstream items{list};
  for (std::string item; std::getline(items, item, ',');) {
    if (item.empty()) continue;
    if (!(std::istringstream{item} >> architectures.emplace_back())) {
      throw std::runtime_error{'"' + item + "\" is no GPU architecture: write compute capability 8.6 as 86"};
    }
  }
  return architectures;
}

/// Warns of each architecture that gets no cubin. A build without CUDA has no images, and nothing to warn of.
std::vector<CompiledImage> compile_and_warn(const std::vector<SourceFile>& sources,
                                            const std::vector<int>& architectures) {
  // The PTX is the same in every build, so builds that are given one cache compile it only once.
  auto ptx = std::async(std::launch::async, [&] {
    return environment_variable("STIGMO_CACHE").empty() ? compile_for_gpu(sources, 0, "")
                                                        : cached_images(sources, 0, "");
  });
  std::vector<CompiledImage> images = compile_cubins(sources, architectures);
  std::ranges::move(ptx.get(), std::back_inserter(images));
  std::string missing;
  for (const int architecture : architectures) {
    if (std::ranges::count(images, architecture, &CompiledImage::architecture) == 0)
      missing += (missing.empty() ? "" : ", ") + std::to_string(architecture);
  }
  if (!images.empty() && !missing.empty()) {
    std::cerr << "stigmo-pack: warning: " << sources[0].path.filename().string()
              << " gets no machine code for " << missing
              << " of STIGMO_CUDA_ARCHITECTURES, which Stigmo cannot target with this CUDA toolkit\n";
  }
  return images;
}

std::string escaped_for_make(const std::filesystem::path& path) {
  std::string text;
  for (const char c : path.string()) {
    if (c == ' ' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool embeds = argc >= 5 && std::string{argv[3]} == "--embed";
  if (argc < 4) {
    throw std::runtime_error{
        "usage: stigmo-pack SOURCE OUTPUT (ARCHITECTURE,... [FOLDER]... | --embed FOLDER [SOURCE]...)"};
  }
  const std::filesystem::path output = argv[2];
  auto sources = collect_sources(argv[1], {argv + 4, embeds ? argv + 5 : argv + argc});
  for (int k = 5; embeds && k < argc; ++k) sources.push_back({argv[k], argv[k], read_file(argv[k])});
  const std::string pack =
      embeds ? write_embedded(output.stem(), sources, argv[4])
             : write_pack(sources[0], compile_and_warn(sources, parse_architectures(argv[3])));

  std::string dependencies = escaped_for_make(output) + ':';
  for (const SourceFile& source : sources) dependencies += ' ' + escaped_for_make(source.path);
  std::filesystem::create_directories(std::filesystem::absolute(output).parent_path());
  write_file(output.string() + ".d", dependencies + '\n');
  write_file(output, pack);
} catch (const std::exception& error) {
  std::cerr << "stigmo-pack: " << error.what() << '\n';
  return 1;
}
