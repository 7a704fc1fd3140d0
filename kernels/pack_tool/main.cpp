// The build-time end of the pack pipeline, which stigmo_add_kernels() calls.
#include <iostream>
#include <sstream>

#include "pack.hpp"

namespace {

using namespace stigmo::detail;

std::vector<int> parse_architectures(const std::string& list) {
  std::vector<int> architectures;
  std::istringstream items{list};
  for (std::string item; std::getline(items, item, ',');) {
    if (!item.empty()) architectures.push_back(std::stoi(item));
  }
  return architectures;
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
  const bool embeds = argc == 5 && std::string{argv[3]} == "--embed";
  if (argc < 4) {
    throw std::runtime_error{
        "usage: stigmo-pack SOURCE OUTPUT (ARCHITECTURE,... [FOLDER]... | --embed FOLDER)"};
  }
  const std::filesystem::path output = argv[2];
  const auto sources = collect_sources(argv[1], {argv + 4, argv + argc});
  const std::string pack =
      embeds ? write_embedded(sources, argv[4])
             : write_pack(sources[0], compile_for_gpus(sources, parse_architectures(argv[3])));

  std::string dependencies = escaped_for_make(output) + ':';
  for (const SourceFile& source : sources) dependencies += ' ' + escaped_for_make(source.path);
  std::filesystem::create_directories(std::filesystem::absolute(output).parent_path());
  write_file(output.string() + ".d", dependencies + '\n');
  write_file(output, pack);
} catch (const std::exception& error) {
  std::cerr << "stigmo-pack: " << error.what() << '\n';
  return 1;
}
