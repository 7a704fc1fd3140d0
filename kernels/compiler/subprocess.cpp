#include "subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <sstream>

namespace stigmo::detail {

std::string environment_variable(const char* name, const char* fallback) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

std::vector<std::filesystem::path> split_search_path(const std::string& list) {
  std::vector<std::filesystem::path> folders;
  std::istringstream entries{list};
  for (std::string entry; std::getline(entries, entry, ':');) {
    if (!entry.empty()) folders.emplace_back(entry);
  }
  return folders;
}

std::optional<std::filesystem::path> find_program(const std::filesystem::path& name) {
  const auto is_program = [](const std::filesystem::path& path) {
    return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path);
  };
  if (name.has_parent_path()) return is_program(name) ? std::optional{name} : std::nullopt;
  for (const auto& folder : split_search_path(environment_variable("PATH", "/usr/local/bin:/usr/bin:/bin"))) {
    if (is_program(folder / name)) return folder / name;
  }
  return {};
}

// Boost.Process would fork a process that holds GPUs and MPI, and its pipes leak into other threads'
// children.
ProcessResult run_process(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot make a pipe"};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output;
  char piece[4096];
  for (ssize_t size = 0; (size = read(ends[0], piece, sizeof piece)) != 0;) {
    if (size > 0) output.append(piece, size);
    if (size < 0 && errno != EINTR) break;
  }
  close(ends[0]);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot start " + command[0]};

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    // A program that ignores SIGCHLD is not told how its children ended.
    if (errno != EINTR) return {output.find("error") == std::string::npos, output};
  }
  return {WIFEXITED(status) && WEXITSTATUS(status) == 0, output};
}

std::string machine_name() {
  utsname system{};
  uname(&system);
  return system.machine;
}

}  // namespace stigmo::detail
