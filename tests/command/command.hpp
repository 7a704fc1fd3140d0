// Starts the command as a process.
#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/scratch.hpp"

namespace stigmo::test {

class Command : public testing::Test {
 protected:
  struct Outcome {
    int status;
    std::string out;
    std::string errors;
  };

  Command() {
    scratch.write("model.toml",
                  "steps = 4\n[world]\nwidth = 3\nheight = 2\n[fields.a]\nsources = {add = 1}\n");
  }

  /// Starts the command in the scratch folder, on a machine without a CUDA driver. `before` is shell code.
  pid_t start(const std::string& arguments, const std::string& before = "") {
    std::string script =
        "cd \"$1\"; unset STIGMO_DEVICES STIGMO_LOG; export STIGMO_CUDA_DRIVER=\"$1/no-driver.so\"; " +
        before + " exec \"$0\" >stdout 2>stderr " + arguments;
    const char* argv[] = {"sh", "-c", script.c_str(), STIGMO_COMMAND, scratch.folder().c_str(), nullptr};
    pid_t child = 0;
    if (posix_spawnp(&child, "sh", nullptr, nullptr, const_cast<char**>(argv), environ) != 0)
      throw std::runtime_error{"cannot start sh"};
    return child;
  }

  Outcome finish(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, scratch.read("stdout"), scratch.read("stderr")};
  }

  Outcome call(const std::string& arguments, const std::string& before = "") {
    return finish(start(arguments, before));
  }

  void expect_failure(const std::string& arguments, int status, const char* message) {
    const Outcome outcome = call(arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.errors, testing::HasSubstr(message)) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
  }

  Scratch scratch;
};

}  // namespace stigmo::test
