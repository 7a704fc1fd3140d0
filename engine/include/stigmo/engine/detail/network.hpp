#pragma once

#include <any>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stigmo/engine/detail/bytes.hpp>
#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

/// All ranks of a job, for the use of one split object. It copies no memory, so whatever a request names must
/// stay valid until the request has finished. Every member is safe from any thread.
class RankGroup {
 public:
  using Request = uint64;

  virtual ~RankGroup() = default;

  /// The request may not finish until the other rank receives the bytes.
  virtual Request start_sending(std::string_view bytes, int32 rank, int32 tag) = 0;
  /// The message may be shorter than the target.
  virtual Request start_receiving(std::span<char> target, int32 rank, int32 tag) = 0;
  /// Makes a request to receive finish soon, with or without its message.
  virtual void cancel(Request request) = 0;
  /// Every rank starts the same all-gathers in the same order. `counts` and `offsets` are bytes, by rank.
  virtual Request start_all_gather(std::string_view own, char* all, const int32* counts,
                                   const int32* offsets) = 0;
  /// Once this is true, the request is gone.
  virtual bool has_finished(Request request) = 0;
  /// Says that some requests may never finish.
  virtual void abandon() = 0;
};

/// Carries messages in host memory between the processes of a job, which are called ranks. Messages from one
/// rank on one channel arrive in order. Every member is safe from any thread, and only `make_group` waits.
class Network {
 public:
  struct Place {
    int32 rank = 0;
    int32 ranks = 1;
  };

  static constexpr int32 any_rank = -1;

  virtual ~Network() = default;

  virtual Place in_job() const = 0;
  /// This rank's place among the ranks that share its machine.
  virtual Place on_host() const = 0;

  virtual void send(int32 rank, uint64 channel, Bytes message) = 0;
  /// `rank` may be `any_rank`.
  virtual std::optional<Bytes> try_receive(int32 rank, uint64 channel) = 0;
  /// Messages make progress only during calls, so a rank polls this until it is false before doing other
  /// work.
  virtual bool is_sending() = 0;

  /// All ranks call this, right after an `all_gather`, since it holds up every other call meanwhile. The
  /// network must outlive the group.
  virtual std::unique_ptr<RankGroup> make_group() = 0;
};

/// Channels above these belong to communicators.
enum NetworkChannel : uint64 { job_channel, sweep_channel, record_channel };

/// A null network stands for a job of one process.
inline bool is_first_rank(const Network* network) {
  return network == nullptr || network->in_job().rank == 0;
}

/// Takes a list or map of buffers that MPI may still use, and never frees it.
void keep_forever(std::any owner);

/// Turns an error into a message, which is never empty. Another rank rethrows it as the same stigmo::Error
/// type.
Bytes serialize_error(const std::exception& error);
std::exception_ptr deserialize_error(const Bytes& serialized, int32 rank);

// The functions below block.

Bytes receive(Network& network, int32 rank, uint64 channel);
/// The next message from the first of `ranks` that has one, with its sender.
std::pair<int32, Bytes> receive_from_any(Network& network, std::span<const int32> ranks, uint64 channel);
void finish_sending(Network& network);
/// Every rank's `own`, by rank. All ranks call it, on one thread each for a channel.
std::vector<Bytes> all_gather(Network& network, const Bytes& own, uint64 channel = job_channel);
template <class T>
std::vector<T> all_gather_values(Network* network, const T& own, uint64 channel = job_channel) {
  if (network == nullptr) return {own};
  std::vector<T> all;
  for (const Bytes& bytes : all_gather(*network, value_to_bytes(own), channel))
    all.push_back(value_from_bytes<T>(bytes));
  return all;
}
/// Calls `work`, and waits for the other ranks to do so. If it throws on any, this throws on all.
void on_all_ranks(Network* network, const std::function<void()>& work, uint64 channel = job_channel);
/// Rank 0 calls `work`, and the others wait for it. If it throws, this throws on all.
void on_first_rank(Network* network, const std::function<void()>& work);

}  // namespace stigmo::detail
