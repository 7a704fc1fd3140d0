// The command as one of several ranks. mpi/ and no_mpi/ each define what is declared here.
#pragma once

#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/registry.hpp>

namespace stigmo::command {

/// Calls `load`, whose warnings are the same on every rank, and lets only rank 0 show them.
template <class Load>
auto load_on(const Ranks& ranks, const Load& load) {
  detail::mute_log(!detail::is_first_rank(ranks.network.get()));
  auto loaded = load();
  detail::mute_log(false);
  return loaded;
}

/// Starts MPI if this process is one of several ranks, and then silences stdout on all but rank 0. Throws
/// InputError if the ranks cannot reach each other, since each would do the whole job.
Ranks join_job();
/// Prints `error`, if there is one, and returns the status. In a job, an error ends every rank.
int leave_job(const char* error, int status);

}  // namespace stigmo::command
