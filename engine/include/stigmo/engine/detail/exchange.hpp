// A repeated exchange of device memory between the engine ranks of a communicator, overlapped with kernels:
//
//   sender's compute stream:    fill the outbox, record `ready`, go on with other work
//   sender's download stream:   wait for `ready`, copy to the host     only for a peer that cannot read it
//   (between ranks:             MPI carries that to the receiver's pinned memory)
//   receiver's upload stream:   wait for that, copy to the inbox, record `done`
//   receiver's compute stream:  wait for `done`, read the inbox
//
// What passes through the host goes in pieces, so these steps overlap each other too.
//
// Within a process, threads synchronize only to hand over events. No message says that an outbox or inbox is
// free again. There are two of each, used in alternate turns, and a peer's message in one turn proves that
// the peer has finished the turn before.
#pragma once

#include <array>
#include <stigmo/engine/detail/communicator.hpp>

namespace stigmo::detail {

struct Message;
struct RankState;

/// For use inside tasks. Every engine rank must make the same calls.
class Exchange {
 public:
  struct ByteRange {
    int64 offset = 0;
    int64 bytes = 0;
    bool operator==(const ByteRange&) const = default;
  };

  /// The peer has a matching route back, with the sizes swapped, and lists its routes to this engine rank in
  /// the same order. Several routes may send the same outbox bytes.
  struct Route {
    int32 peer;
    ByteRange sent;      ///< of the outbox
    ByteRange received;  ///< of the inbox
    /// Unless this is 0, both ranges begin with a uint32 that counts records of this size, which follow at
    /// `count_bytes`. Only those records need to arrive.
    int64 record_bytes = 0;
  };
  static constexpr int64 count_bytes = 16;

  /// Exchanges on one communicator that have the same topic must be received in the order in which they
  /// were sent. A topic is below `topic_count`.
  explicit Exchange(int32 topic = 0) : topic_{topic} {}
  static constexpr int32 topic_count = 4;

  /// Replaces the routes, outboxes and inboxes. The boxes start zeroed and have at least the given sizes.
  /// Waits for the device and, unless this is the first call, for the other engine ranks.
  void arrange(Device& device, const EngineRank& engine_rank, std::vector<Route> routes,
               int64 outbox_bytes = 0, int64 inbox_bytes = 0);

  /// Arranges for each engine rank to send `bytes` to every other. The inbox has a slot for each, by index.
  /// Over several ranks, this is one of MPI's collectives.
  void arrange_with_all(Device& device, const EngineRank& engine_rank, int64 bytes);

  /// Starts a turn and returns its outbox, which the compute stream fills and may read until the next turn.
  std::byte* begin_turn();
  void send(Device& device);
  /// Returns the inbox, and makes the compute stream wait until it is full. Kernels launched since `send`
  /// overlap the copies.
  std::byte* receive(Device& device);

  std::byte* outbox() const { return boxes().outbox.as<std::byte>(); }

 private:
  struct Boxes {
    Allocation outbox;
    Allocation inbox;
    // A GPU's copies of those on the host, where it needs them.
    Allocation staged_outbox;
    Allocation staged_inbox;
  };

  const Boxes& boxes() const { return boxes_[turn_]; }
  RankState& rank_state() const;
  /// Brings a range of the outbox to the host, and returns an offer for each piece.
  std::vector<Message> stage(Device& device, ByteRange range) const;
  void expect_transfers(const Route& route) const;
  void queue_transfers(const Route& route, std::span<const Message> pieces) const;
  // These two return the bytes that have travelled.
  int64 receive_from_this_process(Device& device, const Route& route) const;
  int64 receive_from_other_rank(Device& device, const Route& route) const;
  /// Where the host finds this offset of the outbox.
  const std::byte* sent_from(int64 offset) const;
  /// Where the host puts what other ranks send for this offset of the inbox.
  std::byte* arrival_at(int64 offset) const;
  void upload_arrival(Device& device, ByteRange range) const;

  int32 topic_;
  EngineRank engine_rank_;
  std::vector<Route> routes_;
  int64 gathered_bytes_ = 0;  ///< from each engine rank, if an all-gather takes the place of routes
  int64 gather_ = 0;          ///< the number of this turn's
  bool is_staged_ = false;    ///< some of the outbox is copied to the host
  std::array<Boxes, 2> boxes_;
  int32 turn_ = 0;
};

struct WorkSeconds {
  double own;  ///< without the waits for other engines
  double wall;
};

/// Inside a task: calls `work`, and returns how long it has taken this engine. A GPU's waits cannot be seen
/// from the host, so meanwhile the host does the waiting, which is slower.
WorkSeconds time_own_work(Device& device, const std::function<void()>& work);

}  // namespace stigmo::detail
