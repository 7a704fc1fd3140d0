#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <stigmo/kernels/portable.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace stigmo::detail {

/// The body of a message.
using Bytes = std::string;

template <class T>
Bytes to_bytes(std::span<const T> values) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
void append_from_bytes(std::vector<T>& values, std::string_view bytes) {
  const std::size_t before = values.size();
  values.resize(before + bytes.size() / sizeof(T));
  if (!bytes.empty()) std::memcpy(static_cast<void*>(&values[before]), bytes.data(), bytes.size());
}

template <class T>
Bytes value_to_bytes(const T& value) {
  return to_bytes(std::span{&value, 1});
}

template <class T>
T value_from_bytes(std::string_view bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  return value;
}

/// Carries messages in host memory between the processes of a job, which are called ranks. Messages from one
/// rank on one channel arrive in order. Every member is safe from any thread, and none waits.
class Network {
 public:
  struct Place {
    int32 rank = 0;
    int32 ranks = 1;
  };

  virtual ~Network() = default;

  virtual Place in_job() const = 0;
  /// This rank's place among the ranks that share its machine.
  virtual Place on_host() const = 0;

  virtual void send(int32 rank, uint64 channel, Bytes message) = 0;
  virtual std::optional<Bytes> try_receive(int32 rank, uint64 channel) = 0;
  /// Messages make progress only during calls, so a rank polls this until it is false before doing other
  /// work.
  virtual bool is_sending() = 0;
};

/// Channels above these belong to communicators.
enum NetworkChannel : uint64 { job_channel, sweep_channel, record_channel };

/// A null network stands for a job of one process.
inline bool is_first_rank(const Network* network) {
  return network == nullptr || network->in_job().rank == 0;
}

/// Turns an error into a message, which is never empty. Another rank rethrows it as the same stigmo::Error
/// type.
Bytes serialize_error(const std::exception& error);
[[noreturn]] void throw_serialized_error(const Bytes& serialized, int32 rank);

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
