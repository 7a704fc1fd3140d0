#include "comm/communicator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/engine/detail/exchange.hpp>
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/detail/log.hpp>

#include "executor/busy_clock.hpp"

namespace stigmo::detail {
namespace {

constexpr int32 engine_rank_bits = 16;

// The last byte of a message between ranks.
constexpr char marks_data = 'D';
constexpr char marks_error = 'E';

}  // namespace

Communicator::Communicator(const std::vector<Executor*>& engines, std::shared_ptr<Network> network)
    : network_{std::move(network)} {
  static std::atomic<uint64> communicators{0};
  serial_ = all_gather_values(network_.get(), ++communicators)[0];
  std::vector<double> own_weights(engines.size());
  std::ranges::transform(engines, own_weights.begin(),
                         [](Executor* engine) { return engine->info().weight; });
  const Bytes own = to_bytes<double>(own_weights);
  for (int32 rank = 0; const Bytes& theirs : network_ ? all_gather(*network_, own) : std::vector{own}) {
    if (network_ && rank == network_->in_job().rank) first_here_ = size();
    append_from_bytes(weights_, theirs);
    ranks_.resize(weights_.size(), rank++);
  }
  if (size() > 1 << engine_rank_bits)
    throw InputError{fmt::format("an object can be split over at most {} engines", 1 << engine_rank_bits)};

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

uint64 Communicator::network_channel(Channel channel) const {
  return ((serial_ * Exchange::topic_count + channel.topic) << engine_rank_bits | channel.from)
             << engine_rank_bits |
         channel.to;
}

void Communicator::send_message(Channel channel, Message message) {
  if (!is_here(channel.to))
    return network_->send(ranks_[channel.to], network_channel(channel),
                          std::move(message.bytes) + marks_data);
  {
    const std::lock_guard lock{mutex_};
    messages_[channel].push_back(std::move(message));
  }
  ++changes_;
  changed_.notify_all();
}

Message Communicator::receive_message(Channel channel) {
  const WaitForPeer waiting;
  const int32 from = channel.from;
  if (!is_here(from)) {
    Bytes bytes = receive(*network_, ranks_[from], network_channel(channel));
    const char mark = bytes.back();
    bytes.pop_back();
    if (mark == marks_error) throw_serialized_error(bytes, ranks_[from]);
    return {std::move(bytes)};
  }

  std::unique_lock lock{mutex_};
  std::deque<Message>& queue = messages_[channel];
  while (queue.empty()) {
    if (const auto error = errors_.find(from); error != errors_.end()) std::rethrow_exception(error->second);
    const auto has_changed = [this, seen = changes_.load()] { return changes_ != seen; };
    lock.unlock();
    // The sender may itself be waiting for a message that this process has yet to send.
    flush_messages();
    // Unlike spin_until this never yields, which on a busy machine costs a whole time slice for each message.
    for (const auto end = Clock::now() + std::chrono::microseconds{20};
         !has_changed() && Clock::now() < end;) {
    }
    lock.lock();
    changed_.wait(lock, [&] { return !queue.empty() || errors_.contains(from); });
  }
  Message message = std::move(queue.front());
  queue.pop_front();
  return message;
}

void Communicator::flush_messages() const {
  if (network_) finish_sending(*network_);
}

void Communicator::fail(int32 engine_rank, const std::exception_ptr& error) noexcept try {
  {
    const std::lock_guard lock{mutex_};
    if (!errors_.emplace(engine_rank, error).second) return;
  }
  ++changes_;
  changed_.notify_all();
  Bytes message;
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& cause) {
    message = serialize_error(cause) + marks_error;
  }
  for (int32 other = 0; other < size(); ++other) {
    for (int32 topic = 0; !is_here(other) && topic < Exchange::topic_count; ++topic)
      network_->send(ranks_[other], network_channel({engine_rank, other, topic}), message);
  }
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
