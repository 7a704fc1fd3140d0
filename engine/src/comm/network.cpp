#include <algorithm>
#include <array>
#include <mutex>
#include <stigmo/engine/detail/network.hpp>
#include <stigmo/engine/error.hpp>

#include "executor/spin.hpp"

namespace stigmo::detail {
namespace {

struct ErrorKind {
  bool (*fits)(const std::exception&);
  std::exception_ptr (*make)(const std::string&);
};

template <class T>
constexpr ErrorKind kind_of{
    [](const std::exception& error) { return dynamic_cast<const T*>(&error) != nullptr; },
    [](const std::string& message) { return std::make_exception_ptr(T{message}); }};

constexpr std::array error_kinds{kind_of<InputError>, kind_of<StateError>, kind_of<OutOfMemory>,
                                 kind_of<DeviceError>, kind_of<RuleError>};

}  // namespace

void keep_forever(std::any owner) {
  static std::mutex mutex;
  static auto& kept = *new std::vector<std::any>;  // a static registry may end after a static vector
  const std::lock_guard lock{mutex};
  kept.push_back(std::move(owner));
}

Bytes receive(Network& network, int32 rank, uint64 channel) {
  return receive_from_any(network, {&rank, 1}, channel).second;
}

std::pair<int32, Bytes> receive_from_any(Network& network, std::span<const int32> ranks, uint64 channel) {
  std::pair<int32, Bytes> received;
  const auto has_sent = [&](int32 rank) {
    std::optional<Bytes> message = network.try_receive(rank, channel);
    if (message) received = {rank, std::move(*message)};
    return message.has_value();
  };
  poll_until([&] { return std::ranges::any_of(ranks, has_sent); });
  return received;
}

void finish_sending(Network& network) {
  poll_until([&] { return !network.is_sending(); });
}

std::vector<Bytes> all_gather(Network& network, const Bytes& own, uint64 channel) {
  const auto [self, ranks] = network.in_job();
  for (int32 rank = 0; rank < ranks; ++rank) {
    if (rank != self) network.send(rank, channel, own);
  }
  std::vector<Bytes> all(ranks, own);
  for (int32 rank = 0; rank < ranks; ++rank) {
    if (rank != self) all[rank] = receive(network, rank, channel);
  }
  finish_sending(network);
  return all;
}

void on_all_ranks(Network* network, const std::function<void()>& work, uint64 channel) {
  if (network == nullptr) return work();
  try {
    work();
  } catch (const std::exception& error) {
    all_gather(*network, serialize_error(error), channel);
    throw;
  }
  for (int32 rank = 0; const Bytes& serialized : all_gather(*network, {}, channel)) {
    if (!serialized.empty()) std::rethrow_exception(deserialize_error(serialized, rank));
    ++rank;
  }
}

Bytes serialize_error(const std::exception& error) {
  const auto kind =
      std::ranges::find_if(error_kinds, [&](const ErrorKind& known) { return known.fits(error); });
  return static_cast<char>(kind - error_kinds.begin()) + Bytes{error.what()};
}

std::exception_ptr deserialize_error(const Bytes& serialized, int32 rank) {
  const std::string message = "on rank " + std::to_string(rank) + ", " + serialized.substr(1);
  const std::size_t kind = static_cast<unsigned char>(serialized[0]);
  return (kind < error_kinds.size() ? error_kinds[kind] : kind_of<Error>).make(message);
}

void on_first_rank(Network* network, const std::function<void()>& work) {
  on_all_ranks(network, [&] {
    if (is_first_rank(network)) work();
  });
}

}  // namespace stigmo::detail
