// Finds the programs and libraries that compile rules at run time. Everything here throws std::runtime_error.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stigmo::detail {

/// The Python that Stigmo's package is installed in.
struct PythonInstallation {
  std::filesystem::path interpreter;
  std::vector<std::filesystem::path> package_folders;
};

/// Until this is called, they are STIGMO_PYTHON and the folders of STIGMO_PYTHON_PATH, which the package's
/// `stigmo` command sets.
void use_python(PythonInstallation python);

std::filesystem::path find_python();

/// The files of this name, such as "ziglang/zig", among Python's packages.
std::vector<std::filesystem::path> files_in_packages(const std::filesystem::path& name);

/// The first words of two commands: one that takes g++'s options, and one that links a shared library.
struct CppCompiler {
  std::vector<std::string> compile;
  std::vector<std::string> link;
};

CppCompiler find_cpp_compiler();

}  // namespace stigmo::detail
