#include "toolchain.hpp"

#include <mutex>
#include <optional>
#include <stdexcept>

#include "subprocess.hpp"

namespace stigmo::detail {
namespace {

namespace fs = std::filesystem;

std::mutex python_mutex;
std::optional<PythonInstallation> given_python;

PythonInstallation python_installation() {
  const std::lock_guard lock{python_mutex};
  if (given_python) return *given_python;
  return {environment_variable("STIGMO_PYTHON"),
          split_search_path(environment_variable("STIGMO_PYTHON_PATH"))};
}

CppCompiler commands_of(const fs::path& program) {
  CppCompiler commands{{program}, {program}};
  // Zig holds clang and its linker. As `zig c++` it would first build a standard library, which only
  // exceptions would need.
  const bool is_zig = program.filename() == "zig";
  if (is_zig) commands = {{program, "clang", "-fno-exceptions"}, {program, "ld.lld"}};
  // A rule is fast only when all of it is inlined, and clang flattens just one level of calls. Its
  // combining of scalars into short vectors would keep it from vectorizing the loop over agents.
  if (is_zig || program.filename().string().starts_with("clang")) {
    for (const char* option :
         {"-inline-threshold=1000000", "-inline-cold-callsite-threshold=1000000", "-disable-vector-combine"})
      commands.compile.insert(commands.compile.end(), {"-mllvm", option});
  }
  return commands;
}

}  // namespace

void use_python(PythonInstallation python) {
  const std::lock_guard lock{python_mutex};
  given_python = std::move(python);
}

fs::path find_python() {
  const fs::path chosen = python_installation().interpreter;
  if (const auto found = find_program(chosen.empty() ? "python3" : chosen)) return *found;
  throw std::runtime_error{"a rule in Python needs Python 3.10, and there is no program " +
                           (chosen.empty() ? "python3" : chosen.string()) +
                           ": install it, or name it in STIGMO_PYTHON"};
}

std::vector<fs::path> files_in_packages(const fs::path& name) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::path& folder : python_installation().package_folders) {
    if (folder.is_absolute() && exists(folder / name, ignored)) files.push_back(folder / name);
  }
  return files;
}

CppCompiler find_cpp_compiler() {
  if (const std::string chosen = environment_variable("STIGMO_CXX"); !chosen.empty()) {
    if (const auto found = find_program(chosen)) return commands_of(*found);
    throw std::runtime_error{"STIGMO_CXX names " + chosen + ", and there is no such program"};
  }
  // The extra comes first, since users install it also where the system's compiler is too old.
  std::vector<fs::path> names = files_in_packages("ziglang/zig");
  names.insert(names.end(), {"c++", "g++", "clang++"});
  for (const fs::path& name : names) {
    if (const auto found = find_program(name)) return commands_of(*found);
  }
  throw std::runtime_error{
      "compiling a rule needs a C++20 compiler: install g++, or name one in STIGMO_CXX, or in Python run: "
      "pip install 'stigmo[compiler]'"};
}

}  // namespace stigmo::detail
