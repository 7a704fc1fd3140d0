#include "comm/communicator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/detail/log.hpp>

#include "executor/busy_clock.hpp"

namespace stigmo::detail {

Communicator::Communicator(const std::vector<Executor*>& engines, std::shared_ptr<Network> network) {
  // Each rank sends a number that it has not used before, and its engines' weights. Rank 0's number counts.
  static std::atomic<uint64> communicators{0};
  Bytes own = value_to_bytes(++communicators);
  for (const Executor* engine : engines) own += value_to_bytes(engine->info().weight);
  const std::vector<Bytes> all = network ? all_gather(*network, own) : std::vector{own};
  for (int32 rank = 0; const std::string_view theirs : all) {
    if (network && rank == network->in_job().rank) first_here_ = size();
    append_from_bytes(weights_, theirs.substr(sizeof(uint64)));
    ranks_.resize(weights_.size(), rank++);
  }
  if (size() > max_engine_ranks)
    throw InputError{fmt::format("an object can be split over at most {} engines", max_engine_ranks)};
  if (network)
    remote_ = std::make_unique<RemoteRanks>(std::move(network), ranks_, value_from_bytes<uint64>(all[0]));

  for (Executor* owner : engines) {
    rank_states_.push_back({owner->shared_from_this()});
    for (Executor* reader : engines) {
      can_read_.push_back(owner->info().kind == EngineKind::cpu ||
                          (reader != owner && reader->info().kind == EngineKind::cuda &&
                           peer_copies(*owner, *reader) == PeerCopies::direct));
    }
  }
}

bool Communicator::can_read(int32 reader, int32 owner) const {
  return is_here(reader) && can_read_[(owner - first_here_) * rank_states_.size() + reader - first_here_];
}

void Communicator::send_message(Channel channel, Message message) {
  if (!is_here(channel.to)) return remote_->send_message(channel, std::move(message.bytes));
  {
    const std::lock_guard lock{mutex_};
    messages_[channel].push_back(std::move(message));
  }
  ++changes_;
  changed_.notify_all();
}

bool Communicator::keep_sending(int32 engine_rank) {
  RankState& state = rank_state(engine_rank);
  for (; !state.unsent.empty(); state.unsent.pop_front()) {
    const auto& [ready, send] = state.unsent.front();
    if (ready && !ready->is_reached()) break;
    send();
  }
  // Transfers end nearly in order, so asking about each in every round would be wasted.
  auto& transfers = state.transfers;
  while (!transfers.empty() && remote_->has_ended(transfers.front())) transfers.pop_front();
  return !state.unsent.empty() || !transfers.empty();
}

template <class Attempt>
auto Communicator::await_remote(int32 engine_rank, const Attempt& attempt) {
  const WaitForPeer waiting;
  decltype(attempt()) result{};
  poll_until([&] {
    keep_sending(engine_rank);
    result = attempt();
    return static_cast<bool>(result);
  });
  return result;
}

void Communicator::await_transfer(Channel channel) {
  std::deque<RankGroup::Request>& expected = rank_state(channel.to).expected.at(channel);
  await_remote(channel.to, [&] { return remote_->has_arrived(expected.front(), channel.from); });
  expected.pop_front();
}

Bytes Communicator::await_gather(int32 engine_rank, int64 gather) {
  return *await_remote(engine_rank, [&] { return remote_->try_gather(gather); });
}

Message Communicator::receive_message(Channel channel) {
  if (!is_here(channel.from))
    return {*await_remote(channel.to, [&] { return remote_->try_receive_message(channel); })};

  const WaitForPeer waiting;
  std::unique_lock lock{mutex_};
  std::deque<Message>& queue = messages_[channel];
  const auto has_come = [&] { return !queue.empty() || errors_.contains(channel.from); };
  if (!has_come()) {
    const auto has_changed = [this, seen = changes_.load()] { return changes_ != seen; };
    lock.unlock();
    // The sender may itself be waiting for something that this process has yet to send.
    poll_until([&] {
      if (!remote_ || (!keep_sending(channel.to) && !remote_->network().is_sending())) return true;
      const std::lock_guard held{mutex_};
      return has_come();
    });
    // Unlike spin_until this never yields, which on a busy machine costs a whole time slice for each message.
    for (const auto end = Clock::now() + std::chrono::microseconds{20};
         !has_changed() && Clock::now() < end;) {
    }
    lock.lock();
    changed_.wait(lock, has_come);
  }
  if (queue.empty()) std::rethrow_exception(errors_.at(channel.from));
  Message message = std::move(queue.front());
  queue.pop_front();
  return message;
}

void Communicator::flush_messages(int32 engine_rank) {
  if (remote_) poll_until([&] { return !keep_sending(engine_rank) && !remote_->network().is_sending(); });
}

void Communicator::stop_receiving(int32 engine_rank) {
  for (const auto& [channel, requests] : std::exchange(rank_state(engine_rank).expected, {})) {
    for (const RankGroup::Request request : requests) remote_->stop_expecting(request);
  }
}

void Communicator::stop_sending(int32 engine_rank) {
  rank_state(engine_rank).unsent.clear();
  poll_until([&] { return !keep_sending(engine_rank); });
}

void Communicator::fail(int32 engine_rank, const std::exception_ptr& error) noexcept try {
  {
    const std::lock_guard lock{mutex_};
    if (!errors_.emplace(engine_rank, error).second) return;
  }
  ++changes_;
  changed_.notify_all();
  if (remote_) remote_->fail(engine_rank, error);
} catch (const std::exception& second) {
  log(LogLevel::warning, fmt::format("cannot tell the other ranks of a failure: {}", second.what()));
}

void Communicator::check(int32 engine_rank) {
  const std::lock_guard lock{mutex_};
  if (const auto error = errors_.find(engine_rank); error != errors_.end())
    std::rethrow_exception(error->second);
}

std::vector<EngineRank> EngineRank::make_communicator(const std::vector<Executor*>& engines,
                                                      std::shared_ptr<Network> network) {
  const auto communicator = std::make_shared<Communicator>(engines, std::move(network));
  std::vector<EngineRank> engine_ranks(engines.size());
  for (int32 index = communicator->first_here(); EngineRank & engine_rank : engine_ranks) {
    engine_rank.communicator_ = communicator;
    engine_rank.index_ = index++;
    engine_rank.communicator_size_ = communicator->size();
  }
  return engine_ranks;
}

std::size_t EngineRank::index_here() const {
  return communicator_ ? index_ - communicator_->first_here() : 0;
}

std::span<const double> EngineRank::weights() const {
  static constexpr double alone[] = {1};
  return communicator_ ? communicator_->weights() : alone;
}

Network* EngineRank::network() const { return communicator_ ? communicator_->network() : nullptr; }

int64 EngineRank::received_bytes() const {
  return communicator_ ? communicator_->rank_state(index_).received_bytes : 0;
}

bool EngineRank::leads() const { return is_alone() || communicator_->leads(index_); }

std::vector<Bytes> EngineRank::all_to_all(std::vector<Bytes> messages) const {
  for (int32 other = 0; other < communicator_size_; ++other) {
    if (other != index_) communicator_->send_message({index_, other}, {std::move(messages[other])});
  }
  for (int32 other = 0; other < communicator_size_; ++other) {
    if (other != index_) messages[other] = communicator_->receive_message({other, index_}).bytes;
  }
  return messages;
}

Bytes EngineRank::gather_shares(const Bytes& own) const {
  if (network() != nullptr) {
    const int64 gather = communicator_->rank_state(index_).gathers++;
    communicator_->remote().contribute(gather, index_, own);
    return communicator_->await_gather(index_, gather);
  }
  Bytes all;
  for (const Bytes& share : collect(own, Recipients::all)) all += share;
  return all;
}

std::vector<Bytes> EngineRank::collect(const Bytes& own, Recipients recipients) const {
  const auto receives = [&](int32 receiver, int32 other) {
    if (recipients == Recipients::first) return receiver == 0;
    return recipients == Recipients::all ||
           (communicator_->leads(receiver) &&
            (recipients == Recipients::leaders || communicator_->is_here(other)));
  };
  for (int32 other = 0; other < communicator_size_; ++other) {
    if (other != index_ && receives(other, other)) communicator_->send_message({index_, other}, {own});
  }
  if (!receives(index_, index_)) return {};
  std::vector<Bytes> all(communicator_size_);
  for (int32 other = 0; other < communicator_size_; ++other) {
    if (receives(index_, other))
      all[other] = other == index_ ? own : communicator_->receive_message({other, index_}).bytes;
  }
  return all;
}

}  // namespace stigmo::detail
