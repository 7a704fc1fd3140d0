#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <stigmo/scheduler/detail/mpi_calls.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

/// MPI counts in an int, so a long message goes in pieces.
constexpr std::size_t max_piece_bytes = std::size_t{1} << 30;
/// The tags of pieces. A message's last 8 bytes are its channel.
enum PieceTag : int32 { last_piece, more_pieces };

class MpiNetwork final : public Network {
 public:
  MpiNetwork(std::unique_ptr<MpiCalls> calls, MpiCalls::Handle communicator, Place in_job, Place on_host)
      : calls_{std::move(calls)}, communicator_{communicator}, in_job_{in_job}, on_host_{on_host} {}

  /// Error messages may still be in transit, in either direction. So outgoing buffers are kept, and the MPI
  /// communicator is never freed: a later communicator would reuse its context and receive those messages.
  ~MpiNetwork() override {
    if (!outgoing_.empty()) keep_forever(std::move(outgoing_));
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
      outgoing.requests.push_back(
          calls_->start_sending(communicator_, piece, rank, rest.empty() ? last_piece : more_pieces));
    }
  }

  std::optional<Bytes> try_receive(int32 rank, uint64 channel) override {
    const std::lock_guard lock{mutex_};
    move_messages();
    const auto queue = rank == any_rank ? arrived_.lower_bound({channel, 0}) : arrived_.find({channel, rank});
    if (queue == arrived_.end() || queue->first.first != channel) return std::nullopt;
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

  std::unique_ptr<RankGroup> make_group() override {
    const std::lock_guard lock{mutex_};
    for (const MpiCalls::Handle unused : std::exchange(unused_, {})) calls_->free(unused);
    return std::make_unique<Group>(*this, calls_->duplicate(communicator_));
  }

 private:
  class Group final : public RankGroup {
   public:
    Group(MpiNetwork& network, MpiCalls::Handle communicator)
        : network_{network}, communicator_{communicator} {}

    /// An object may outlive MPI, so its communicator is freed only when the next group is made. An abandoned
    /// one is never freed, for the same reason as the network's own.
    ~Group() override {
      const std::lock_guard lock{network_.mutex_};
      if (!is_abandoned_) network_.unused_.push_back(communicator_);
    }

    Request start_sending(std::string_view bytes, int32 rank, int32 tag) override {
      const std::lock_guard lock{network_.mutex_};
      return network_.calls_->start_sending(communicator_, bytes, rank, tag);
    }

    Request start_receiving(std::span<char> target, int32 rank, int32 tag) override {
      const std::lock_guard lock{network_.mutex_};
      return network_.calls_->start_receiving(communicator_, target, rank, tag);
    }

    void cancel(Request request) override {
      const std::lock_guard lock{network_.mutex_};
      network_.calls_->cancel(request);
    }

    Request start_all_gather(std::string_view own, char* all, const int32* counts,
                             const int32* offsets) override {
      const std::lock_guard lock{network_.mutex_};
      return network_.calls_->start_all_gather(communicator_, own, all, counts, offsets);
    }

    bool has_finished(Request request) override {
      const std::lock_guard lock{network_.mutex_};
      return network_.calls_->has_finished(request);
    }

    void abandon() override { is_abandoned_ = true; }

   private:
    MpiNetwork& network_;
    MpiCalls::Handle communicator_;
    bool is_abandoned_ = false;
  };

  struct Outgoing {
    Bytes bytes;
    std::vector<MpiCalls::Handle> requests;
  };

  /// Receives every message that has arrived, on any channel, so that no sender waits for a busy thread.
  void move_messages() {
    while (take_piece()) {
    }
    for (Outgoing& outgoing : outgoing_) {
      auto& requests = outgoing.requests;
      while (!requests.empty() && calls_->has_finished(requests.back())) requests.pop_back();
    }
    outgoing_.remove_if([](const Outgoing& outgoing) { return outgoing.requests.empty(); });
  }

  bool take_piece() {
    const std::optional<MpiCalls::Arrival> piece = calls_->probe(communicator_);
    if (!piece) return false;
    Bytes& message = unfinished_[piece->rank];
    message.resize(message.size() + piece->bytes);
    calls_->receive(*piece, message.data() + message.size() - piece->bytes);
    if (piece->tag == more_pieces) return true;

    const std::size_t size = message.size() - sizeof(uint64);
    const auto channel = value_from_bytes<uint64>(std::string_view{message}.substr(size));
    message.resize(size);
    arrived_[{channel, piece->rank}].push_back(std::exchange(message, {}));
    return true;
  }

  std::unique_ptr<MpiCalls> calls_;
  MpiCalls::Handle communicator_;
  Place in_job_;
  Place on_host_;

  std::mutex mutex_;
  std::list<Outgoing> outgoing_;
  std::map<int32, Bytes> unfinished_;
  std::map<std::pair<uint64, int32>, std::deque<Bytes>> arrived_;  ///< by channel and rank
  std::vector<MpiCalls::Handle> unused_;  ///< the communicators of groups that have ended
};

}  // namespace

std::shared_ptr<Network> make_mpi_network(std::unique_ptr<MpiCalls> calls, MpiCalls::Handle communicator,
                                          Network::Place in_job, Network::Place on_host) {
  return std::make_shared<MpiNetwork>(std::move(calls), communicator, in_job, on_host);
}

}  // namespace stigmo::detail
