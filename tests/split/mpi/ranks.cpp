#include <gtest/gtest.h>

#include <stigmo/scheduler/mpi.hpp>

namespace stigmo::test {
namespace {

bool is_under_mpirun() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMI_SIZE") != nullptr;
}

/// This communicator numbers the ranks backward, as a program's own communicator may.
MPI_Comm communicator = MPI_COMM_NULL;

class MpiEnvironment : public testing::Environment {
  void SetUp() override {
    if (!is_under_mpirun()) return;
    int answer = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &answer);
    MPI_Comm_rank(MPI_COMM_WORLD, &answer);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -answer, &communicator);
  }

  void TearDown() override {
    if (is_under_mpirun()) MPI_Finalize();
  }
};

const testing::Environment* const mpi_environment = testing::AddGlobalTestEnvironment(new MpiEnvironment);

}  // namespace

Ranks ranks_of_test() { return is_under_mpirun() ? mpi_ranks(communicator) : Ranks{}; }

}  // namespace stigmo::test
