#pragma once

#include <deque>
#include <map>
#include <stigmo/engine/detail/communicator.hpp>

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

/// Messages on one channel arrive in order.
struct Channel {
  int32 from;
  int32 to;
  int32 topic = 0;
  bool operator<(const Channel& other) const {
    return std::tie(from, to, topic) < std::tie(other.from, other.to, other.topic);
  }
};

/// Carries messages to and from the engine ranks of this process. Thread-safe.
class Communicator {
 public:
  /// Engine ranks are numbered by rank, then by engine.
  Communicator(const std::vector<Executor*>& engines, std::shared_ptr<Network> network);

  int32 size() const { return static_cast<int32>(ranks_.size()); }
  Network* network() const { return network_.get(); }
  std::span<const double> weights() const { return weights_; }
  int32 first_here() const { return first_here_; }
  bool is_here(int32 engine_rank) const { return ranks_[engine_rank] == ranks_[first_here_]; }
  bool leads(int32 engine_rank) const {
    return engine_rank == 0 || ranks_[engine_rank - 1] != ranks_[engine_rank];
  }
  /// Whether the engine of `reader` can copy straight from the memory of `owner`, which must be in this
  /// process.
  bool can_read(int32 reader, int32 owner) const;

  /// State that only an engine rank's own executor thread touches.
  struct RankState {
    std::shared_ptr<Executor> executor;
    int64 offers_made = 0;
    std::map<int32, int64> offers_awaited;  ///< by peer, the last offer that the upload stream waited for
  };
  RankState& rank_state(int32 engine_rank) { return rank_states_[engine_rank - first_here_]; }

  void send_message(Channel channel, Message message);
  /// Waits for the next message. If the sender has failed and no message is left, throws the sender's error.
  Message receive_message(Channel channel);
  /// Returns once other processes can receive every message sent so far without further calls here.
  void flush_messages() const;

  /// Fails an engine rank for good. The others fail in turn when they wait for a message from a failed one.
  void fail(int32 engine_rank, const std::exception_ptr& error) noexcept;
  /// Throws the engine rank's error, if it has failed.
  void check(int32 engine_rank);

 private:
  uint64 network_channel(Channel channel) const;

  std::shared_ptr<Network> network_;
  uint64 serial_ = 0;         ///< the same on every rank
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
