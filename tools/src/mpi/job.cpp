#include "../job.hpp"

#include <cstdio>
#include <stigmo/scheduler/mpi.hpp>
#include <thread>

namespace stigmo::command {
namespace {

int rank_by_launcher() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}) {
    if (const char* value = std::getenv(variable)) return static_cast<int>(std::strtol(value, nullptr, 10));
  }
  return 0;
}

}  // namespace

Ranks join_job() {
  if (!is_one_of_several_ranks()) return {};
  int threads = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threads);
  Ranks ranks = mpi_ranks(MPI_COMM_WORLD);
  if (ranks.network->in_job().rank != 0 && std::freopen("/dev/null", "w", stdout) == nullptr)
    throw Error{"cannot silence stdout"};
  return ranks;
}

int leave_job(const char* error, int status) {
  int is_in_job = 0;
  int rank = rank_by_launcher();  // an error may come before MPI has started
  MPI_Initialized(&is_in_job);
  if (is_in_job != 0) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (error != nullptr && rank == 0) {
    std::fprintf(stderr, "stigmo: %s\n", error);
  } else if (error != nullptr) {
    // Most errors reach rank 0 too, which then ends the job and spares the user a copy from every rank.
    std::this_thread::sleep_for(std::chrono::seconds{2});
    std::fprintf(stderr, "stigmo: rank %d: %s\n", rank, error);
  }
  if (is_in_job != 0) error != nullptr ? MPI_Abort(MPI_COMM_WORLD, status) : MPI_Finalize();
  return status;
}

}  // namespace stigmo::command
