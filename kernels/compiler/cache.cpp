#include "cache.hpp"

#include <sstream>
#include <stdexcept>
#include <stigmo/kernels/detail/program.hpp>

#include "cache_folder.hpp"
#include "diagnostics.hpp"
#include "subprocess.hpp"
#include "toolchain.hpp"

namespace stigmo::detail {
namespace {

namespace fs = std::filesystem;

/// Callers may spell the first source's path in many ways, so the key uses its canonical path, not its name.
std::string cache_key(std::string inputs, const std::vector<SourceFile>& sources) {
  for (const SourceFile& source : sources) {
    const bool is_spelt_by_caller = &source == sources.data() && !source.path.empty();
    inputs += '\0' + (is_spelt_by_caller ? source.path.string() : source.name) + '\0' + source.text;
  }
  return content_hash(inputs);
}

std::vector<std::string> compiler_options(Checks checks) {
  // A GPU has no standard headers, so the host is given none either.
  std::vector<std::string> options{"-std=c++20",          "-O3",       "-fPIC",
                                   "-fvisibility=hidden", "-nostdinc", "-Werror=return-type",
                                   STIGMO_RULE_FLAGS};
  if (checks != Checks::none) options.emplace_back("-fsanitize=integer-divide-by-zero");
#ifdef __x86_64__
  // The library is only for this processor, so it needs one copy of each kernel and not two; see
  // run_natively.
  if (has_simd()) options.insert(options.end(), {"-mavx2", "-mfma", "-mbmi2"});
#endif
  if (checks == Checks::all) {
    options.emplace_back(
        "-fsanitize=bounds,object-size,null,float-cast-overflow,signed-integer-overflow,shift-exponent");
    options.emplace_back("-DSTIGMO_CHECKED");
  }
  options.emplace_back("-fno-sanitize-recover=all");
  return options;
}

void run_compiler(std::vector<std::string> command, const std::vector<std::string>& arguments,
                  const fs::path& folder) {
  command.insert(command.end(), arguments.begin(), arguments.end());
  const ProcessResult result = run_process(command);
  if (!result.succeeded) throw CompileError{"it does not compile:" + explain_errors(result.output, folder)};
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
                        const fs::path& folder, Checks checks, Contents contents, IfAbsent if_absent) {
  const CppCompiler compiler = find_cpp_compiler();
  const fs::path program = compiler.compile[0];
  std::vector<std::string> command = compiler_options(checks);
  command.emplace_back(contents == Contents::without_lanes       ? "-DSTIGMO_WITHOUT_LANES"
                       : contents == Contents::lanes_among_walls ? "-DSTIGMO_ONLY_LANES=1"
                                                                 : "-DSTIGMO_ONLY_LANES=0");
  command.insert(command.end(), {"-I", folder, "-include", prelude, "-include", sources[0].path, "-x", "c++",
                                 "-c", "/dev/null"});
  std::string inputs = machine_name() + canonical(program).string() +
                       std::to_string(fs::last_write_time(program).time_since_epoch().count());
  for (const std::string& word : compiler.compile) inputs += '\0' + word;
  for (const std::string& word : command) inputs += '\0' + word;
  fs::path library = cache_folder() / (cache_key(inputs, sources) + ".so");
  if (read_verified(library)) return library;
  if (if_absent == IfAbsent::give_up) return {};

  publish_as(library, [&](const fs::path& draft) {
    // Linking is a separate command, since with -fsanitize the compiler would link the sanitizer's library.
    const std::string object = draft.string() + ".o";
    command.insert(command.end(), {"-o", object});
    run_compiler(compiler.compile, command, folder);
    run_compiler(compiler.link, {"-shared", object, "-o", draft}, folder);
    refuse_shared_variables(draft);
    if (cache_key({}, collect_sources(sources[0].path, {folder})) != cache_key({}, sources)) {
      throw std::runtime_error{"it was changed while it was being compiled"};
    }
    write_file(draft, with_checksum(read_file(draft)));
  });
  return library;
}

std::vector<CompiledImage> cached_images(const std::vector<SourceFile>& sources, int architecture,
                                         const std::string& prelude, IfAbsent if_absent) {
  const std::string key =
      cache_key(describe_gpu_compiler() + std::to_string(architecture) + prelude, sources);
  const fs::path path = cache_folder() / (key + ".gpu");
  // Each image is "architecture size:bytes".
  std::vector<CompiledImage> images;
  std::istringstream stored{read_verified(path).value_or("")};
  CompiledImage image;
  for (std::streamsize size = 0; stored >> image.architecture >> size && stored.get() == ':';) {
    image.bytes.resize(size);
    stored.read(image.bytes.data(), size);
    images.push_back(image);
  }
  if (!images.empty() || if_absent == IfAbsent::give_up) return images;

  images = compile_for_gpu(sources, architecture, prelude);
  std::string bytes;
  for (const CompiledImage& made : images) {
    bytes += std::to_string(made.architecture) + ' ' + std::to_string(made.bytes.size()) + ':' + made.bytes;
  }
  publish_as(path, [&](const fs::path& draft) { write_file(draft, with_checksum(bytes)); });
  return images;
}

}  // namespace stigmo::detail
