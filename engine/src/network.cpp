#include <stigmo/engine/detail/network.hpp>
#include <stigmo/engine/error.hpp>

#include "spin.hpp"

namespace stigmo::detail {

Bytes receive(Network& network, int32 rank, uint64 channel) {
  std::optional<Bytes> message;
  poll_until([&] { return (message = network.try_receive(rank, channel)).has_value(); });
  return std::move(message).value_or(Bytes{});
}

void finish_sending(Network& network) {
  poll_until([&] { return !network.is_sending(); });
}

std::vector<Bytes> all_gather(Network& network, const Bytes& own) {
  const auto [self, ranks] = network.in_job();
  for (int32 rank = 0; rank < ranks; ++rank) {
    if (rank != self) network.send(rank, job_channel, own);
  }
  std::vector<Bytes> all(ranks, own);
  for (int32 rank = 0; rank < ranks; ++rank) {
    if (rank != self) all[rank] = receive(network, rank, job_channel);
  }
  finish_sending(network);
  return all;
}

void on_all_ranks(Network* network, const std::function<void()>& work) {
  if (network == nullptr) return work();
  constexpr char marks_wrong_input = 'I';
  try {
    work();
  } catch (const std::exception& error) {
    all_gather(*network,
               (dynamic_cast<const InputError*>(&error) ? marks_wrong_input : ' ') + Bytes{error.what()});
    throw;
  }
  for (int32 rank = 0; const Bytes& error : all_gather(*network, {})) {
    const std::string where = "on rank " + std::to_string(rank++) + ", ";
    if (error.starts_with(marks_wrong_input)) throw InputError{where + error.substr(1)};
    if (!error.empty()) throw Error{where + error.substr(1)};
  }
}

}  // namespace stigmo::detail
