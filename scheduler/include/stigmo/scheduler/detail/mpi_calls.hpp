// The few calls that Stigmo makes to MPI. stigmo::mpi makes them in the library that it is linked to, and the
// Python package in the one that mpi4py has loaded.
#pragma once

#include <memory>
#include <stigmo/engine/detail/network.hpp>

namespace stigmo::detail {

/// These calls come from one thread at a time, and throw Error.
class MpiCalls {
 public:
  /// The bytes of an MPI_Comm, MPI_Request or MPI_Message, which is an int in some libraries and a pointer in
  /// others.
  using Handle = uint64;

  struct Arrival {
    Handle message;
    int32 rank;
    int32 tag;
    int32 bytes;
  };

  virtual ~MpiCalls() = default;

  /// MPI_Comm_dup and MPI_Comm_free.
  virtual Handle duplicate(Handle communicator) = 0;
  virtual void free(Handle communicator) = 0;
  /// MPI_Isend, MPI_Irecv, MPI_Iallgatherv, MPI_Cancel and MPI_Test.
  virtual Handle start_sending(Handle communicator, std::string_view bytes, int32 rank, int32 tag) = 0;
  virtual Handle start_receiving(Handle communicator, std::span<char> target, int32 rank, int32 tag) = 0;
  virtual Handle start_all_gather(Handle communicator, std::string_view own, char* all, const int32* counts,
                                  const int32* offsets) = 0;
  virtual void cancel(Handle request) = 0;
  virtual bool has_finished(Handle request) = 0;
  /// MPI_Improbe for any rank and tag, and MPI_Mrecv.
  virtual std::optional<Arrival> probe(Handle communicator) = 0;
  virtual void receive(Arrival arrival, char* bytes) = 0;
};

/// Only Stigmo may use the communicator.
std::shared_ptr<Network> make_mpi_network(std::unique_ptr<MpiCalls> calls, MpiCalls::Handle communicator,
                                          Network::Place in_job, Network::Place on_host);

}  // namespace stigmo::detail
