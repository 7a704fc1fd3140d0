// The subcommands. main.cpp alone parses arguments; each of these returns an exit status, or throws.
#pragma once

#include <cstdio>
#include <stigmo/scheduler/registry.hpp>
#include <string>
#include <vector>

namespace stigmo::command {

inline constexpr int exit_success = 0;
inline constexpr int exit_failure = 1;      ///< also for any exception but InputError
inline constexpr int exit_wrong_input = 2;  ///< also for an InputError

struct CommonOptions {
  std::string devices;  ///< as Registry takes them
  bool json = false;
};

struct ModelOptions {
  std::string model;
  std::vector<std::string> settings;  ///< KEY=VALUE
  std::string out;
  bool split = false;
  bool check = false;
};

struct CheckpointOptions {
  std::string file;
  int64 every = 0;
  std::string resume;
};

struct EnsembleOptions {
  std::vector<std::string> variations;  ///< KEY=A,B,C
  std::string table;
  int64 replicates = 1;
  bool resume = false;
  bool series = false;
};

struct ServingOptions {
  int32 port = 0;
  std::string address = "127.0.0.1";
  bool stays_closed = false;  ///< no browser is opened
};

/// The engines that the options name. Says on stderr why "auto" fell back to the CPU.
struct Engines : Registry {
  explicit Engines(const CommonOptions& options, Ranks ranks = {})
      : Registry{std::move(ranks), options.devices} {
    if (rank() == 0 && !fallback_reason().empty())
      std::fprintf(stderr, "stigmo: using the CPU: %s\n", fallback_reason().c_str());
  }
};

/// Each engine's hardware, as text on stdout.
void print_engines(const Registry& registry);

int run(const CommonOptions& common, const ModelOptions& options, const CheckpointOptions& checkpoints);
int sweep(const CommonOptions& common, const ModelOptions& model, const EnsembleOptions& options);
int view(const CommonOptions& common, const ModelOptions& options, const ServingOptions& serving);
int devices(const CommonOptions& common);
int verify(const CommonOptions& options);

struct BenchOptions {
  std::vector<std::string> cases;  ///< none for all
  bool is_small = false;
  int64 scale = 1;
};
int run_benchmarks(const CommonOptions& common, const BenchOptions& options);

}  // namespace stigmo::command
