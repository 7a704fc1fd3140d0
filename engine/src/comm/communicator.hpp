#pragma once

#include <deque>
#include <map>
#include <stigmo/engine/detail/communicator.hpp>

struct CUctx_st;

namespace stigmo::detail {

/// What one member tells another. Between processes only the bytes travel.
struct Message {
  Bytes bytes;

  /// Memory that the receiver may copy from, once `ready` is reached.
  Region offered{};
  CUctx_st* context = nullptr;  ///< if that memory is a GPU's
  std::shared_ptr<Event> ready;
  int64 number = 0;  ///< a later one's `ready` implies this one's
};

/// Messages on one line arrive in order.
struct Channel {
  int32 from;
  int32 to;
  int32 topic = 0;
  bool operator<(const Channel& other) const {
    return std::tie(from, to, topic) < std::tie(other.from, other.to, other.topic);
  }
};

/// The members' post office in one process. Thread-safe.
class Communicator {
 public:
  /// Members are numbered by rank, then by engine.
  Communicator(const std::vector<Executor*>& engines, std::shared_ptr<Network> network);

  int32 size() const { return static_cast<int32>(ranks_.size()); }
  Network* network() const { return network_.get(); }
  int32 first_here() const { return first_here_; }
  bool is_here(int32 engine_rank) const { return ranks_[engine_rank] == ranks_[first_here_]; }
  bool leads(int32 engine_rank) const {
    return engine_rank == 0 || ranks_[engine_rank - 1] != ranks_[engine_rank];
  }
  /// Whether the engine of `reader` can copy straight from the memory of `owner`, which is here.
  bool can_read(int32 reader, int32 owner) const;

  /// What only a member's own executor thread touches.
  struct RankState {
    std::shared_ptr<Executor> executor;
    int64 offers_made = 0;
    std::map<int32, int64> offers_awaited;  ///< by peer, the last that this member's upload lane follows
  };
  RankState& rank_state(int32 engine_rank) { return rank_states_[engine_rank - first_here_]; }

  void send_message(Channel channel, Message message);
  /// Waits for the next message. Once there can be none, it throws the error with which the sender quit.
  Message receive_message(Channel channel);
  /// Returns when other processes need nothing more of this one to receive what was posted.
  void flush_messages() const;

  /// Ends a member's part for good, and with that, sooner or later, everyone's.
  void quit(int32 engine_rank, const std::exception_ptr& error) noexcept;
  /// Throws the error with which the member has quit, if it has.
  void check(int32 engine_rank);

 private:
  uint64 network_channel(Channel channel) const;

  std::shared_ptr<Network> network_;
  uint64 serial_ = 0;         ///< the same on every rank
  std::vector<int32> ranks_;  ///< by member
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
