#include "comm/remote_ranks.hpp"

#include <algorithm>
#include <stigmo/engine/detail/exchange.hpp>

#include "executor/spin.hpp"

namespace stigmo::detail {
namespace {

/// Comes before the serialized error, in a message on this channel.
struct FailureHeader {
  int64 engine_rank;
  int64 finished_gathers;
};
constexpr Channel failure_channel{0, 0, 1};

}  // namespace

RemoteRanks::RemoteRanks(std::shared_ptr<Network> network, std::vector<int32> ranks, uint64 serial)
    : network_{std::move(network)},
      group_{network_->make_group()},
      ranks_{std::move(ranks)},
      serial_{serial},
      first_here_{first_of(network_->in_job().rank)},
      count_here_{first_of(network_->in_job().rank + 1) - first_here_} {}

RemoteRanks::~RemoteRanks() {
  if (failures_.empty()) return;
  // MPI cannot cancel a collective, and may yet write to its memory.
  keep_forever(std::move(gathers_));
  group_->abandon();
}

int32 RemoteRanks::first_of(int32 rank) const {
  return static_cast<int32>(std::ranges::lower_bound(ranks_, rank) - ranks_.begin());
}

uint64 RemoteRanks::message_channel(Channel channel) const {
  return ((serial_ * Exchange::topic_count + channel.topic) * max_engine_ranks + channel.from) *
             max_engine_ranks +
         channel.to;
}

int32 RemoteRanks::tag_of(Channel channel) const {
  const int32 from = channel.from - first_of(ranks_[channel.from]);
  const int32 first_receiver = first_of(ranks_[channel.to]);
  const int32 receivers = first_of(ranks_[channel.to] + 1) - first_receiver;
  return (from * receivers + channel.to - first_receiver) * Exchange::topic_count + channel.topic;
}

void RemoteRanks::send_message(Channel channel, Bytes message) {
  network_->send(ranks_[channel.to], message_channel(channel), std::move(message));
}

std::optional<Bytes> RemoteRanks::try_receive_message(Channel channel) {
  const std::exception_ptr error = failure_of(channel.from);  // first, since a message may precede it
  std::optional<Bytes> message = network_->try_receive(ranks_[channel.from], message_channel(channel));
  if (!message && error) std::rethrow_exception(error);
  return message;
}

RemoteRanks::Transfer RemoteRanks::start_transfer(Channel channel, std::span<const std::byte> bytes) {
  const std::string_view text{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  return {group_->start_sending(text, ranks_[channel.to], tag_of(channel)), channel.to};
}

bool RemoteRanks::has_ended(Transfer transfer) {
  return group_->has_finished(transfer.request) || failure_of(transfer.to);
}

RankGroup::Request RemoteRanks::expect_transfer(Channel channel, std::span<std::byte> target) {
  return group_->start_receiving({reinterpret_cast<char*>(target.data()), target.size()},
                                 ranks_[channel.from], tag_of(channel));
}

bool RemoteRanks::has_arrived(RankGroup::Request expected, int32 from) {
  const std::exception_ptr error = failure_of(from);
  if (group_->has_finished(expected)) return true;
  if (error) std::rethrow_exception(error);
  return false;
}

void RemoteRanks::stop_expecting(RankGroup::Request expected) {
  group_->cancel(expected);
  poll_until([&] { return group_->has_finished(expected); });
}

void RemoteRanks::contribute(int64 gather, int32 engine_rank, std::string_view share) {
  const std::lock_guard lock{mutex_};
  Gather& joined = gathers_[gather];
  joined.own.resize(count_here_ * share.size());
  std::ranges::copy(share, joined.own.data() + (engine_rank - first_here_) * share.size());
  ++joined.given;

  // Every rank must start its collectives in the same order.
  for (auto next = gathers_.find(started_gathers_);
       next != gathers_.end() && next->first == started_gathers_ && next->second.given == count_here_;
       ++next) {
    Gather& due = next->second;
    const auto share_bytes = static_cast<int32>(due.own.size() / count_here_);
    for (int32 rank = 0; rank < network_->in_job().ranks; ++rank) {
      due.offsets.push_back(first_of(rank) * share_bytes);
      due.counts.push_back(first_of(rank + 1) * share_bytes - due.offsets.back());
    }
    due.all.resize(ranks_.size() * share_bytes);
    due.request = group_->start_all_gather(due.own, due.all.data(), due.counts.data(), due.offsets.data());
    ++started_gathers_;
  }
}

std::optional<Bytes> RemoteRanks::try_gather(int64 gather) {
  const std::lock_guard lock{mutex_};
  take_in_failures();
  while (finished_gathers_ < started_gathers_ && group_->has_finished(gathers_.at(finished_gathers_).request))
    ++finished_gathers_;
  if (gather >= finished_gathers_) {
    for (const auto& [engine_rank, failure] : failures_) {
      if (gather >= failure.finished_gathers) std::rethrow_exception(failure.error);
    }
    return {};
  }
  Gather& finished = gathers_.at(gather);
  if (++finished.taken < count_here_) return finished.all;
  return std::move(gathers_.extract(gather).mapped().all);
}

void RemoteRanks::fail(int32 engine_rank, const std::exception_ptr& error) {
  const std::lock_guard lock{mutex_};
  failures_.emplace(engine_rank, Failure{error, finished_gathers_});
  Bytes message = value_to_bytes(FailureHeader{engine_rank, finished_gathers_});
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& cause) {
    message += serialize_error(cause);
  }
  const auto [self, ranks] = network_->in_job();
  for (int32 rank = 0; rank < ranks; ++rank) {
    if (rank != self) network_->send(rank, message_channel(failure_channel), message);
  }
}

void RemoteRanks::take_in_failures() {
  while (const auto message = network_->try_receive(Network::any_rank, message_channel(failure_channel))) {
    const auto [engine_rank, finished_gathers] = value_from_bytes<FailureHeader>(*message);
    failures_.emplace(engine_rank,
                      Failure{deserialize_error(message->substr(sizeof(FailureHeader)), ranks_[engine_rank]),
                              finished_gathers});
  }
}

std::exception_ptr RemoteRanks::failure_of(int32 engine_rank) {
  const std::lock_guard lock{mutex_};
  take_in_failures();
  const auto found = failures_.find(engine_rank);
  return found == failures_.end() ? nullptr : found->second.error;
}

}  // namespace stigmo::detail
