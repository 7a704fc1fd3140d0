// The optional component stigmo::mpi, which docs/scaling.md describes.
#pragma once

#include <mpi.h>

#include <stigmo/scheduler/registry.hpp>

namespace stigmo {

/// The ranks of a communicator, each of which makes this call. Stigmo talks on a copy of the communicator,
/// from its own threads, so MPI must have been started with MPI_THREAD_MULTIPLE; MPI_THREAD_SERIALIZED will
/// do if the program calls MPI only while no work is queued. Throws StateError otherwise.
///
///   stigmo::Registry registry{stigmo::mpi_ranks(MPI_COMM_WORLD)};
///   stigmo::World world{registry, {.width = 65536, .height = 65536, .split = true}};
Ranks mpi_ranks(MPI_Comm communicator);

}  // namespace stigmo
