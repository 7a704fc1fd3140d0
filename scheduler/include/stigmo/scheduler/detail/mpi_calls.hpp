// The few calls that Stigmo makes to MPI. stigmo::mpi makes them in the library that it is linked to, and the
// Python package in the one that mpi4py has loaded.
#pragma once

#include <memory>
#include <stigmo/engine/detail/network.hpp>

namespace stigmo::detail {

/// Calls on a communicator that only Stigmo uses. They come from one thread at a time, and throw Error.
class MpiCalls {
 public:
  /// The bytes of an MPI_Request or an MPI_Message, which is an int in some libraries and a pointer in
  /// others.
  using Handle = uint64;

  struct Arrival {
    Handle message;
    int32 rank;
    int32 tag;
    int32 bytes;
  };

  virtual ~MpiCalls() = default;

  /// MPI_Isend and MPI_Test.
  virtual Handle start_sending(std::string_view bytes, int32 rank, int32 tag) = 0;
  virtual bool has_finished(Handle request) = 0;
  /// MPI_Improbe for any rank and tag, and MPI_Mrecv.
  virtual std::optional<Arrival> probe() = 0;
  virtual void receive(Arrival arrival, char* bytes) = 0;
};

std::shared_ptr<Network> make_mpi_network(std::unique_ptr<MpiCalls> calls, Network::Place in_job,
                                          Network::Place on_host);

}  // namespace stigmo::detail
