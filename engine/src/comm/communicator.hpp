#pragma once

#include <deque>
#include <map>
#include <stigmo/engine/detail/communicator.hpp>

#include "comm/remote_ranks.hpp"

struct CUctx_st;

namespace stigmo::detail {

/// A message from one engine rank to another. Between processes only `bytes` travels.
struct Message {
  Bytes bytes;

  /// Memory that the receiver may copy from, once `ready` is reached.
  Region offered{};
  CUctx_st* context = nullptr;  ///< if that memory is a GPU's
  std::shared_ptr<Event> ready;
  int64 number = 0;  ///< counts the sender's offers; a later offer's `ready` implies this one's
};

/// State that only an engine rank's own executor thread touches.
struct RankState {
  /// Something to hand to the network, once a copy to the host has finished.
  struct Unsent {
    std::shared_ptr<Event> ready;
    std::function<void()> send;
  };

  std::shared_ptr<Executor> executor;
  int64 offers_made = 0;
  std::map<int32, int64> offers_awaited;  ///< by peer, the last offer that the upload stream waited for
  int64 gathers = 0;                      ///< the all-gathers over ranks that it has joined
  std::shared_ptr<Event> last_staged;     ///< the end of this call's last copy to the host
  std::deque<Unsent> unsent;
  std::deque<RemoteRanks::Transfer> transfers;                 ///< that have not ended
  std::map<Channel, std::deque<RankGroup::Request>> expected;  ///< transfers from other ranks
  int64 received_bytes = 0;
};

/// Carries messages to and from the engine ranks of this process. Thread-safe.
class Communicator {
 public:
  /// Engine ranks are numbered by rank, then by engine.
  Communicator(const std::vector<Executor*>& engines, std::shared_ptr<Network> network);

  int32 size() const { return static_cast<int32>(ranks_.size()); }
  Network* network() const { return remote_ ? &remote_->network() : nullptr; }
  /// There must be a network.
  RemoteRanks& remote() const { return *remote_; }
  std::span<const double> weights() const { return weights_; }
  int32 first_here() const { return first_here_; }
  bool is_here(int32 engine_rank) const { return ranks_[engine_rank] == ranks_[first_here_]; }
  bool leads(int32 engine_rank) const {
    return engine_rank == 0 || ranks_[engine_rank - 1] != ranks_[engine_rank];
  }
  /// Whether the engine of `reader` can copy straight from the memory of `owner`, which must be in this
  /// process.
  bool can_read(int32 reader, int32 owner) const;

  RankState& rank_state(int32 engine_rank) { return rank_states_[engine_rank - first_here_]; }

  void send_message(Channel channel, Message message);
  /// Sends what is ready of an engine rank's `unsent`. Returns whether it still has anything on its way.
  bool keep_sending(int32 engine_rank);

  // These wait, and keep sending meanwhile. They throw the error of an engine rank that has failed to send.

  Message receive_message(Channel channel);
  /// For the first of the channel's `expected` transfers.
  void await_transfer(Channel channel);
  Bytes await_gather(int32 engine_rank, int64 gather);

  /// Returns once other processes need no further calls here for what the engine rank has sent.
  void flush_messages(int32 engine_rank);
  // A task that fails calls the first of these, then `fail`, and then the second. Each returns once no
  // transfer in that direction touches the engine rank's memory any more.
  void stop_receiving(int32 engine_rank);
  void stop_sending(int32 engine_rank);

  /// Fails an engine rank for good. The others fail in turn when they wait for a message from a failed one.
  void fail(int32 engine_rank, const std::exception_ptr& error) noexcept;
  /// Throws the engine rank's error, if it has failed.
  void check(int32 engine_rank);

 private:
  /// Polls until `attempt()` gives something.
  template <class Attempt>
  auto await_remote(int32 engine_rank, const Attempt& attempt);

  std::unique_ptr<RemoteRanks> remote_;
  std::vector<int32> ranks_;  ///< the MPI rank of each engine rank
  std::vector<double> weights_;
  int32 first_here_ = 0;
  std::vector<RankState> rank_states_;
  std::vector<bool> can_read_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<uint64> changes_{0};
  std::map<Channel, std::deque<Message>> messages_;
  std::map<int32, std::exception_ptr> errors_;
};

}  // namespace stigmo::detail
