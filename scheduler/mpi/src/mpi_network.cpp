#include <array>
#include <deque>
#include <list>
#include <map>
#include <stigmo/scheduler/mpi.hpp>

namespace stigmo {
namespace detail {
namespace {

/// MPI counts in an int, so a long message goes in pieces.
constexpr std::size_t max_piece_bytes = std::size_t{1} << 30;
/// The tags of pieces. A message's last 8 bytes are its channel.
enum PieceTag : int { last_piece, more_pieces };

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

// Requests complete in later calls, which clang-tidy's MPI checker cannot follow.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
class MpiNetwork final : public Network {
 public:
  explicit MpiNetwork(MPI_Comm given) {
    check_mpi(MPI_Comm_dup(given, &communicator_));
    check_mpi(MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN));
    MPI_Comm host = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
    in_job_ = place_in(communicator_);
    on_host_ = place_in(host);
    check_mpi(MPI_Comm_free(&host));
  }

  /// Error messages may still be in transit, in either direction. So outgoing buffers are kept, and the MPI
  /// communicator is never freed: a later communicator would reuse its context and receive those messages.
  ~MpiNetwork() override {
    static std::mutex mutex;
    static std::list<Outgoing> abandoned;
    const std::lock_guard lock{mutex};
    abandoned.splice(abandoned.end(), outgoing_);
  }

  Place in_job() const override { return in_job_; }
  Place on_host() const override { return on_host_; }

  void send(int32 rank, uint64 channel, Bytes message) override {
    message += value_to_bytes(channel);
    const std::lock_guard lock{mutex_};
    Outgoing& outgoing = outgoing_.emplace_back(Outgoing{std::move(message)});
    for (std::string_view rest = outgoing.bytes; !rest.empty();) {
      const std::string_view piece = rest.substr(0, max_piece_bytes);
      rest.remove_prefix(piece.size());
      check_mpi(MPI_Isend(piece.data(), static_cast<int>(piece.size()), MPI_BYTE, rank,
                          rest.empty() ? last_piece : more_pieces, communicator_,
                          &outgoing.requests.emplace_back()));
    }
  }

  std::optional<Bytes> try_receive(int32 rank, uint64 channel) override {
    const std::lock_guard lock{mutex_};
    move_messages();
    const auto queue = arrived_.find({rank, channel});
    if (queue == arrived_.end()) return std::nullopt;
    Bytes message = std::move(queue->second.front());
    queue->second.pop_front();
    if (queue->second.empty()) arrived_.erase(queue);
    return message;
  }

  bool is_sending() override {
    const std::lock_guard lock{mutex_};
    move_messages();
    return !outgoing_.empty();
  }

 private:
  struct Outgoing {
    Bytes bytes;
    std::vector<MPI_Request> requests;
  };

  /// Receives every message that has arrived, on any channel, so that no sender waits for a busy thread.
  void move_messages() {
    while (take_piece()) {
    }
    outgoing_.remove_if([](Outgoing& outgoing) {
      int is_done = 0;
      check_mpi(MPI_Testall(static_cast<int>(outgoing.requests.size()), outgoing.requests.data(), &is_done,
                            MPI_STATUSES_IGNORE));
      return is_done != 0;
    });
  }

  bool take_piece() {
    int has_come = 0;
    MPI_Message piece = MPI_MESSAGE_NULL;
    MPI_Status status{};
    check_mpi(MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_, &has_come, &piece, &status));
    if (has_come == 0) return false;
    int bytes = 0;
    check_mpi(MPI_Get_count(&status, MPI_BYTE, &bytes));
    Bytes& message = unfinished_[status.MPI_SOURCE];
    message.resize(message.size() + bytes);
    check_mpi(MPI_Mrecv(message.data() + message.size() - bytes, bytes, MPI_BYTE, &piece, MPI_STATUS_IGNORE));
    if (status.MPI_TAG == more_pieces) return true;

    const std::size_t size = message.size() - sizeof(uint64);
    const auto channel = value_from_bytes<uint64>(std::string_view{message}.substr(size));
    message.resize(size);
    arrived_[{status.MPI_SOURCE, channel}].push_back(std::exchange(message, {}));
    return true;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  Place in_job_;
  Place on_host_;

  std::mutex mutex_;
  std::list<Outgoing> outgoing_;
  std::map<int32, Bytes> unfinished_;
  std::map<std::pair<int32, uint64>, std::deque<Bytes>> arrived_;
};
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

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
  return {std::make_shared<detail::MpiNetwork>(communicator)};
}

}  // namespace stigmo
