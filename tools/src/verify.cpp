#include "verify.hpp"

#include <fmt/format.h>

#include "commands.hpp"

namespace stigmo::command {
namespace {

constexpr int check_name_width = 42;

void print_verified_engines(const Registry& registry) {
  fmt::print("stigmo {}\n\n", STIGMO_VERSION);
  print_engines(registry);
  fmt::print("\n{:{}}", "engine", check_name_width);
  for (std::size_t i = 0; i < registry.engine_count(); ++i) fmt::print("{:>8}", i);
  fmt::print("\n");
}

/// What went wrong, or nothing.
std::string problem_with(const Check& check, const Subject& subject) try {
  check.run(subject);
  subject.engine.synchronize();
  return {};
} catch (const Error& error) {
  return error.what();
}

}  // namespace

int verify(const CommonOptions& options) {
  Engines registry{options};
  Registry cpu{"cpu"};
  print_verified_engines(registry);
  std::string problems;
  for (const Check& check : checks_for(registry)) {
    fmt::print("{:{}}", check.name, check_name_width);
    for (std::size_t i = 0; i < registry.engine_count(); ++i) {
      std::fflush(stdout);  // so that a hang shows where it is
      const std::string problem = problem_with(check, {registry, registry.engine(i), cpu});
      fmt::print("{:>8}", problem.empty() ? "ok" : "FAILED");
      if (!problem.empty()) problems += fmt::format("engine {}, {}: {}\n", i, check.name, problem);
    }
    fmt::print("\n");
  }
  fmt::print("\n{}", problems.empty() ? "All checks passed.\n" : problems);
  return problems.empty() ? exit_success : exit_failure;
}

}  // namespace stigmo::command
