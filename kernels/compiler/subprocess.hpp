#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace stigmo::detail {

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
