// A sample sort's exchange.
#include "record/agent_order.hpp"

#include <algorithm>
#include <numeric>

namespace stigmo::detail {

void partition_by_id(Network& network, ChosenAgents& agents) {
  const auto [self, ranks] = network.in_job();
  const std::vector<int64> counts = all_gather_values(&network, std::ssize(agents), record_channel);
  const int64 stride = std::reduce(counts.begin(), counts.end()) / (int64{64} * ranks) + 1;
  std::vector<uint64> own_samples;
  for (std::size_t row = 0; row < agents.size(); row += stride) own_samples.push_back(agents.id(row));
  std::vector<uint64> samples;
  for (const Bytes& bytes : all_gather(network, to_bytes<uint64>(own_samples), record_channel))
    append_from_bytes(samples, bytes);
  if (samples.empty()) return;
  std::ranges::sort(samples);
  std::vector<uint64> first_ids;  // of the ranks from 1 on
  for (int32 rank = 1; rank < ranks; ++rank) first_ids.push_back(samples[samples.size() * rank / ranks]);

  std::vector<Bytes> parts(ranks);
  for (std::size_t row = 0; row < agents.size(); ++row) {
    parts[std::ranges::upper_bound(first_ids, agents.id(row)) - first_ids.begin()].append(
        reinterpret_cast<const char*>(&agents.words[row * agents.row_words()]),
        agents.row_words() * sizeof(uint32));
  }
  agents.words = {};
  for (int32 rank = 0; rank < ranks; ++rank) {
    if (rank != self) network.send(rank, record_channel, std::move(parts[rank]));
  }
  for (int32 rank = 0; rank < ranks; ++rank)
    append_from_bytes(agents.words,
                      rank == self ? std::move(parts[self]) : receive(network, rank, record_channel));
  finish_sending(network);
}

}  // namespace stigmo::detail
