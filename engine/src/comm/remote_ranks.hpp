#pragma once

#include <exception>
#include <map>
#include <mutex>
#include <stigmo/engine/detail/network.hpp>

namespace stigmo::detail {

inline constexpr int32 max_engine_ranks = 1 << 16;

/// Messages on one channel arrive in order.
struct Channel {
  int32 from;
  int32 to;
  int32 topic = 0;
  auto operator<=>(const Channel&) const = default;
};

/// How the engine ranks of this process reach those of other processes. It is thread-safe. Only the
/// constructor and `stop_expecting` wait. A function that tries to receive throws the error of a sender that
/// has failed.
class RemoteRanks {
 public:
  /// `ranks` has the MPI rank of each engine rank. All ranks must make this call with the same `serial`.
  RemoteRanks(std::shared_ptr<Network> network, std::vector<int32> ranks, uint64 serial);
  ~RemoteRanks();

  Network& network() const { return *network_; }

  // Messages of any length, which the network copies.

  void send_message(Channel channel, Bytes message);
  std::optional<Bytes> try_receive_message(Channel channel);

  // Transfers go from the sender's memory straight into the receiver's.

  struct Transfer {
    RankGroup::Request request;
    int32 to;
  };
  /// The bytes must stay as they are until the transfer has ended.
  Transfer start_transfer(Channel channel, std::span<const std::byte> bytes);
  /// Whether the transfer is complete, or never will be. After that it must not be asked about again.
  bool has_ended(Transfer transfer);
  RankGroup::Request expect_transfer(Channel channel, std::span<std::byte> target);
  bool has_arrived(RankGroup::Request expected, int32 from);
  /// Returns once the target is no longer written. Call it before `fail`, which lets the sender go.
  void stop_expecting(RankGroup::Request expected);

  // All-gathers, which every engine rank numbers alike from 0. All shares of one have the same length.

  void contribute(int64 gather, int32 engine_rank, std::string_view share);
  /// All shares, in the order of their engine ranks. Each engine rank of this process gets them once.
  std::optional<Bytes> try_gather(int64 gather);

  /// Tells all ranks that an engine rank of this process has failed.
  void fail(int32 engine_rank, const std::exception_ptr& error);

 private:
  struct Gather {
    Bytes own;  ///< the shares of this process
    Bytes all;
    std::vector<int32> counts;  ///< of bytes, by rank, as are the offsets
    std::vector<int32> offsets;
    int32 given = 0;
    int32 taken = 0;
    RankGroup::Request request = 0;
  };
  struct Failure {
    std::exception_ptr error;
    int64 finished_gathers;  ///< in its process. A later one may never finish anywhere.
  };

  int32 first_of(int32 rank) const;
  uint64 message_channel(Channel channel) const;
  int32 tag_of(Channel channel) const;
  /// The mutex must be held.
  void take_in_failures();
  std::exception_ptr failure_of(int32 engine_rank);

  std::shared_ptr<Network> network_;
  std::unique_ptr<RankGroup> group_;
  std::vector<int32> ranks_;
  uint64 serial_;
  int32 first_here_;
  int32 count_here_;

  std::mutex mutex_;
  std::map<int64, Gather> gathers_;
  int64 started_gathers_ = 0;
  int64 finished_gathers_ = 0;
  std::map<int32, Failure> failures_;  ///< by engine rank
};

}  // namespace stigmo::detail
