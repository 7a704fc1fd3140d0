#include <array>
#include <stigmo/scheduler/detail/mpi_calls.hpp>
#include <stigmo/scheduler/mpi.hpp>

namespace stigmo {
namespace detail {
namespace {

void check_mpi(int result) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  throw Error{std::string{"MPI failed: "} + text.data()};
}

Network::Place place_in(MPI_Comm communicator) {
  Network::Place place;
  check_mpi(MPI_Comm_rank(communicator, &place.rank));
  check_mpi(MPI_Comm_size(communicator, &place.ranks));
  return place;
}

// Requests complete in later calls, which clang-tidy's MPI checker cannot follow. Only a cast in C's
// style converts a handle both where it is an int and where it is a pointer.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker, performance-no-int-to-ptr)
class LinkedMpi final : public MpiCalls {
 public:
  Handle duplicate(Handle communicator) override {
    MPI_Comm copy = MPI_COMM_NULL;
    check_mpi(MPI_Comm_dup((MPI_Comm)communicator, &copy));
    return (Handle)copy;
  }

  void free(Handle handle) override {
    auto communicator = (MPI_Comm)handle;
    check_mpi(MPI_Comm_free(&communicator));
  }

  Handle start_sending(Handle communicator, std::string_view bytes, int32 rank, int32 tag) override {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, tag,
                        (MPI_Comm)communicator, &request));
    return (Handle)request;
  }

  Handle start_receiving(Handle communicator, std::span<char> target, int32 rank, int32 tag) override {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Irecv(target.data(), static_cast<int>(target.size()), MPI_BYTE, rank, tag,
                        (MPI_Comm)communicator, &request));
    return (Handle)request;
  }

  Handle start_all_gather(Handle communicator, std::string_view own, char* all, const int32* counts,
                          const int32* offsets) override {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallgatherv(own.data(), static_cast<int>(own.size()), MPI_BYTE, all, counts, offsets,
                              MPI_BYTE, (MPI_Comm)communicator, &request));
    return (Handle)request;
  }

  void cancel(Handle handle) override {
    auto request = (MPI_Request)handle;
    check_mpi(MPI_Cancel(&request));
  }

  bool has_finished(Handle handle) override {
    auto request = (MPI_Request)handle;
    int is_done = 0;
    check_mpi(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE));
    return is_done != 0;
  }

  std::optional<Arrival> probe(Handle communicator) override {
    int has_come = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status{};
    check_mpi(MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, (MPI_Comm)communicator, &has_come, &message, &status));
    if (has_come == 0) return {};
    int bytes = 0;
    check_mpi(MPI_Get_count(&status, MPI_BYTE, &bytes));
    return Arrival{(Handle)message, status.MPI_SOURCE, status.MPI_TAG, bytes};
  }

  void receive(Arrival arrival, char* bytes) override {
    auto message = (MPI_Message)arrival.message;
    check_mpi(MPI_Mrecv(bytes, arrival.bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE));
  }
};
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker, performance-no-int-to-ptr)

std::shared_ptr<Network> network_on_copy_of(MPI_Comm given) {
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(given, &copy));
  check_mpi(MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN));
  MPI_Comm host = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(copy, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
  const Network::Place on_host = place_in(host);
  check_mpi(MPI_Comm_free(&host));
  return make_mpi_network(std::make_unique<LinkedMpi>(), (MpiCalls::Handle)copy, place_in(copy), on_host);
}

}  // namespace
}  // namespace detail

Ranks mpi_ranks(MPI_Comm communicator) {
  int is_started = 0;
  int threads = MPI_THREAD_SINGLE;
  MPI_Initialized(&is_started);
  if (is_started != 0) MPI_Query_thread(&threads);
  if (threads < MPI_THREAD_SERIALIZED) {
    throw StateError{"start MPI first, by MPI_Init_thread with MPI_THREAD_MULTIPLE or MPI_THREAD_SERIALIZED"};
  }
  return {detail::network_on_copy_of(communicator)};
}

}  // namespace stigmo
