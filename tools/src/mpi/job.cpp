#include "../job.hpp"

#include <cstdio>
#include <stigmo/scheduler/mpi.hpp>
#include <thread>

#include "../launcher.hpp"

namespace stigmo::command {
namespace {

/// Such as "Open MPI v4.1.4".
std::string mpi_library() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, text.find_first_of(std::string_view{",\n\0", 3}));
}

}  // namespace

Ranks join_job() {
  const std::optional<Launch> launch = find_launch();
  if (!launch) return {};
  if (launch->ranks <= 1) {
    warn_if_bound_to_one_core(1);
    return {};
  }
  if (!launch->offers_mpi)
    refuse_launch(*launch, "srun has started them without an MPI plugin: add --mpi=pmix, or use mpirun");
  int threads = 0;
  int size = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threads);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size == 1) {
    MPI_Finalize();
    refuse_launch(*launch, "their launcher does not fit the MPI that stigmo was built with, " +
                               mpi_library() + ": use that library's own mpirun");
  }
  Ranks ranks = mpi_ranks(MPI_COMM_WORLD);
  if (ranks.network->in_job().rank == 0) {
    warn_if_bound_to_one_core(ranks.network->on_host().ranks);
  } else if (std::freopen("/dev/null", "w", stdout) == nullptr) {
    throw Error{"cannot silence stdout"};
  }
  return ranks;
}

int leave_job(const char* error, int status) {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  const bool is_in_job = has_started != 0 && has_ended == 0;
  // An error may come before MPI has started.
  int rank = static_cast<int>(find_launch().value_or(Launch{}).rank);
  if (is_in_job) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (error != nullptr && rank == 0) {
    std::fprintf(stderr, "stigmo: %s\n", error);
  } else if (error != nullptr) {
    // Most errors reach rank 0 too, which then ends the job and spares the user a copy from every rank.
    std::this_thread::sleep_for(std::chrono::seconds{2});
    std::fprintf(stderr, "stigmo: rank %d: %s\n", rank, error);
  }
  if (is_in_job) error != nullptr ? MPI_Abort(MPI_COMM_WORLD, status) : MPI_Finalize();
  return status;
}

}  // namespace stigmo::command
