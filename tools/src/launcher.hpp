// What a launcher such as mpirun or srun tells a process through its environment.
#pragma once

#include <optional>
#include <stigmo/kernels/portable.hpp>
#include <string>

namespace stigmo::command {

struct Launch {
  const char* variable;  ///< the environment variable that gives the number of ranks
  int64 ranks;
  int64 rank;
  bool offers_mpi;  ///< false for srun without an MPI plugin
};

/// Nothing if no launcher has started this process.
std::optional<Launch> find_launch();

/// Throws an InputError that describes the launch, why its ranks cannot work together, and what to do.
[[noreturn]] void refuse_launch(const Launch& launch, const std::string& cause);

/// Warns if this rank is bound to one core although its machine has more for it.
void warn_if_bound_to_one_core(int32 ranks_on_host);

}  // namespace stigmo::command
