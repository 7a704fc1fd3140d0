// How the members of a team swap stretches of device memory again and again, beside their kernels:
//
//   sender's compute lane:    fill the outbox, record `ready`, go on with other work
//   sender's download lane:   wait for `ready`, copy to the host     only for a peer that cannot read it
//   (between ranks:           the network carries the host's copy)
//   receiver's upload lane:   wait for that, copy to the inbox, record `done`
//   receiver's compute lane:  wait for `done`, read the inbox
//
// Within a process, threads meet only to hand over events. Nobody says that a box is free again: there are
// two of each, used in turn, and a peer's message of one turn proves that it is done with the turn before.
#pragma once

#include <array>
#include <stigmo/engine/detail/communicator.hpp>

namespace stigmo::detail {

/// For tasks. Every member makes the same calls.
class Exchange {
 public:
  struct Stretch {
    int64 offset = 0;
    int64 bytes = 0;
    bool operator==(const Stretch&) const = default;
  };

  /// The peer has a route back, with the sizes swapped. Stretches of the outbox may serve several routes.
  struct Route {
    int32 peer;
    Stretch sent;      ///< of the outbox
    Stretch received;  ///< of the inbox
  };

  /// Exchanges of one team whose turns overlap must differ in their topics, which are below `topic_count`.
  explicit Exchange(int32 topic = 0) : topic_{topic} {}
  static constexpr int32 topic_count = 4;

  /// Replaces the routes and the boxes, which start as zeros and have at least the given sizes. Waits for the
  /// device and for the team.
  void arrange(Device& device, const EngineRank& engine_rank, std::vector<Route> routes,
               int64 outbox_bytes = 0, int64 inbox_bytes = 0);

  /// Routes by which each member sends so many bytes to all. The inbox has a place for each, by index.
  void arrange_with_all(Device& device, const EngineRank& engine_rank, int64 bytes);

  /// Starts a turn. The outbox is for the compute lane to fill, and to read until the next turn.
  std::byte* begin_turn();
  void send(Device& device);
  /// Holds the compute lane back until the inbox is full. What was launched since `send` overlaps the copies.
  std::byte* receive(Device& device);

  std::byte* outbox() const { return boxes().outbox.as<std::byte>(); }

 private:
  struct Boxes {
    Allocation outbox;
    Allocation staged;  ///< the outbox's copy on the host
    Allocation inbox;
    std::vector<Bytes> arrived;  ///< from other ranks, kept until they are surely copied
  };

  const Boxes& boxes() const { return boxes_[turn_]; }
  std::shared_ptr<Event> stage(Device& device, const std::shared_ptr<Event>& ready) const;
  void send_to_other_ranks();

  int32 topic_;
  EngineRank engine_rank_;
  std::vector<Route> routes_;
  std::vector<Stretch> to_stage_;
  std::array<Boxes, 2> boxes_;
  int32 turn_ = 0;
  std::optional<std::shared_ptr<Event>> unsent_;  ///< when what other ranks still need will be on the host
};

}  // namespace stigmo::detail
