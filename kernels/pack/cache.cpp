#include "cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <random>
#include <sstream>
#include <stdexcept>

#include "diagnostics.hpp"
#include "subprocess.hpp"

namespace stigmo::detail {
namespace {

namespace fs = std::filesystem;

fs::path path_in_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// What lies in the cache is run, so nobody else may be able to write there.
bool make_private_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & S_IWOTH) == 0 && access(folder.c_str(), W_OK) == 0;
}

fs::path cache_folder() {
  std::vector<fs::path> choices;
  if (const fs::path chosen = path_in_environment("STIGMO_CACHE"); !chosen.empty()) {
    choices = {fs::absolute(chosen)};
  } else {
    for (const fs::path& base :
         {path_in_environment("XDG_CACHE_HOME"), path_in_environment("HOME") / ".cache"}) {
      if (base.is_absolute()) choices.push_back(base / "stigmo");
    }
    choices.push_back(fs::temp_directory_path() / ("stigmo-" + std::to_string(geteuid())));
  }
  for (const fs::path& folder : choices) {
    if (make_private_folder(folder)) return folder;
  }
  throw std::runtime_error{"cannot keep compiled rules in " + choices[0].string() +
                           ": set STIGMO_CACHE to a folder that is yours and that others cannot write"};
}

std::string cache_key(std::string inputs, const std::vector<SourceFile>& sources) {
  for (const SourceFile& source : sources) inputs += '\0' + source.name + '\0' + source.text;
  std::ostringstream key;
  key << std::hex << std::hash<std::string>{}(inputs);
  return key.str();
}

/// Has `make` write a file under another name, and then gives it this one.
void publish_as(const fs::path& path, const std::function<void(const fs::path&)>& make) {
  fs::create_directories(path.parent_path());
  const fs::path draft = path.string() + ".draft-" + std::to_string(std::random_device{}());
  try {
    make(draft);
    if (const int file = open(draft.c_str(), O_RDONLY | O_CLOEXEC); file >= 0) {
      fsync(file);
      close(file);
    }
    fs::rename(draft, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

fs::path find_compiler() {
  if (const fs::path chosen = path_in_environment("STIGMO_CXX"); !chosen.empty()) {
    if (const auto found = find_program(chosen)) return *found;
    throw std::runtime_error{"STIGMO_CXX names " + chosen.string() + ", and there is no such program"};
  }
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (const auto found = find_program(name)) return *found;
  }
  throw std::runtime_error{"compiling a rule needs a C++20 compiler: install g++, or name one in STIGMO_CXX"};
}

}  // namespace

fs::path cache_files(const std::vector<SourceFile>& files) {
  fs::path folder = cache_folder() / cache_key("files", files);
  for (const SourceFile& file : files) {
    const fs::path path = folder / file.name;
    if (fs::exists(path) && read_file(path) == file.text) continue;
    publish_as(path, [&](const fs::path& draft) { write_file(draft, file.text); });
  }
  return folder;
}

fs::path cached_library(const std::vector<SourceFile>& sources, const fs::path& prelude,
                        const fs::path& folder, bool afresh) {
  const fs::path compiler = find_compiler();
  // A GPU has no standard headers, so the host is given none either.
  std::vector<std::string> command{compiler,
                                   "-std=c++20",
                                   "-O2",
                                   "-fPIC",
                                   "-shared",
                                   "-fvisibility=hidden",
                                   "-nostdinc",
                                   "-Werror=return-type",
                                   STIGMO_EXACT_FLAGS,
                                   "-I",
                                   folder,
                                   "-include",
                                   prelude,
                                   "-include",
                                   sources[0].path,
                                   "-x",
                                   "c++",
                                   "/dev/null"};
  std::string inputs =
      machine_name() + std::to_string(fs::last_write_time(compiler).time_since_epoch().count());
  for (const std::string& word : command) inputs += '\0' + word;
  fs::path library = cache_folder() / (cache_key(inputs, sources) + ".so");
  if (!afresh && fs::exists(library)) return library;

  publish_as(library, [&](const fs::path& draft) {
    command.insert(command.end(), {"-o", draft});
    const ProcessResult result = run_process(command);
    if (!result.succeeded)
      throw std::runtime_error{"it does not compile:" + explain_errors(result.output, folder)};
    refuse_shared_variables(draft);
    if (cache_key({}, collect_sources(sources[0].name, {folder})) != cache_key({}, sources)) {
      throw std::runtime_error{"it was changed while it was being compiled"};
    }
  });
  return library;
}

std::vector<CompiledImage> cached_images(const std::vector<SourceFile>& sources, int architecture) {
  const std::string key = cache_key(describe_gpu_compiler() + std::to_string(architecture), sources);
  const fs::path path = cache_folder() / (key + ".gpu");
  // Each image is "architecture size:bytes". The PTX comes last, so a file that lacks it is damaged.
  std::vector<CompiledImage> images;
  std::istringstream stored{fs::exists(path) ? read_file(path) : ""};
  CompiledImage image;
  for (std::streamsize size = 0; stored >> image.architecture >> size && stored.get() == ':';) {
    if (size < 0 || size > stored.rdbuf()->in_avail()) break;
    image.bytes.resize(size);
    stored.read(image.bytes.data(), size);
    images.push_back(image);
    if (image.architecture == 0) return images;
  }

  images = compile_for_gpus(sources, {architecture});
  std::string bytes;
  for (const CompiledImage& made : images) {
    bytes += std::to_string(made.architecture) + ' ' + std::to_string(made.bytes.size()) + ':' + made.bytes;
  }
  publish_as(path, [&](const fs::path& draft) { write_file(draft, bytes); });
  return images;
}

}  // namespace stigmo::detail
