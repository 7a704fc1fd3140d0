// A repeated exchange of device memory between the engine ranks of a communicator, overlapped with kernels:
//
//   sender's compute stream:    fill the outbox, record `ready`, go on with other work
//   sender's download stream:   wait for `ready`, copy to the host     only for a peer that cannot read it
//   (between ranks:             the network carries the host's copy)
//   receiver's upload stream:   wait for that, copy to the inbox, record `done`
//   receiver's compute stream:  wait for `done`, read the inbox
//
// Within a process, threads synchronize only to hand over events. No message says that an outbox or inbox is
// free again. There are two of each, used in alternate turns, and a peer's message in one turn proves that
// the peer has finished the turn before.
#pragma once

#include <array>
#include <stigmo/engine/detail/communicator.hpp>

namespace stigmo::detail {

/// For use inside tasks. Every engine rank must make the same calls.
class Exchange {
 public:
  struct ByteRange {
    int64 offset = 0;
    int64 bytes = 0;
    bool operator==(const ByteRange&) const = default;
  };

  /// The peer has a matching route back, with the sizes swapped. Several routes may send the same outbox
  /// bytes.
  struct Route {
    int32 peer;
    ByteRange sent;      ///< of the outbox
    ByteRange received;  ///< of the inbox
  };

  /// Exchanges on one communicator whose turns overlap must have different topics, each below `topic_count`.
  explicit Exchange(int32 topic = 0) : topic_{topic} {}
  static constexpr int32 topic_count = 4;

  /// Replaces the routes, outboxes and inboxes. The boxes start zeroed and have at least the given sizes.
  /// Waits for the device and, unless this is the first call, for the other engine ranks.
  void arrange(Device& device, const EngineRank& engine_rank, std::vector<Route> routes,
               int64 outbox_bytes = 0, int64 inbox_bytes = 0);

  /// Arranges for each engine rank to send `bytes` to every other. The inbox has a slot for each, by index.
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
    Allocation staged;  ///< the outbox's copy on the host
    Allocation inbox;
    std::vector<Bytes> arrived;  ///< from other ranks, kept until the upload has surely finished
  };

  const Boxes& boxes() const { return boxes_[turn_]; }
  std::shared_ptr<Event> stage(Device& device, const std::shared_ptr<Event>& ready) const;
  void send_to_other_ranks();

  int32 topic_;
  EngineRank engine_rank_;
  std::vector<Route> routes_;
  std::vector<ByteRange> to_stage_;
  std::array<Boxes, 2> boxes_;
  int32 turn_ = 0;
  std::optional<std::shared_ptr<Event>> unsent_;  ///< reached when other ranks' data is on the host
};

struct WorkSeconds {
  double own;  ///< without the waits for other engines
  double wall;
};

/// Inside a task: calls `work`, and returns how long it has taken this engine. A GPU's waits cannot be seen
/// from the host, so meanwhile the host does the waiting, which is slower.
WorkSeconds time_own_work(Device& device, const std::function<void()>& work);

}  // namespace stigmo::detail
