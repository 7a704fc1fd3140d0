#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace stigmo::detail {

/// The value of an environment variable, or `fallback` if it is not set.
std::string environment_variable(const char* name, const char* fallback = "");
/// The entries of a list such as PATH, without the empty ones.
std::vector<std::filesystem::path> split_search_path(const std::string& list);

/// A name with a slash is taken as it is, and any other is looked for on the PATH.
std::optional<std::filesystem::path> find_program(const std::filesystem::path& name);

struct ProcessResult {
  bool succeeded;
  std::string output;  ///< stdout and stderr together
};

/// Runs `command[0]`, a path, with no shell, and waits for it. Throws std::system_error if it cannot start.
ProcessResult run_process(const std::vector<std::string>& command);

/// The kind of processor, such as "x86_64".
std::string machine_name();

}  // namespace stigmo::detail
