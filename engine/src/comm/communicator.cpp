#include "comm/communicator.hpp"

#include <fmt/format.h>

#include <stigmo/engine/detail/exchange.hpp>
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/detail/log.hpp>

#include "executor/spin.hpp"

namespace stigmo::detail {
namespace {

constexpr int32 member_bits = 16;

// The last byte of a message between ranks.
constexpr char marks_data = 'D';
constexpr char marks_error = 'E';

struct Enrollment {
  uint64 serial;
  uint64 engines;
};

}  // namespace

Team::Team(const std::vector<Executor*>& engines, std::shared_ptr<Network> network)
    : network_{std::move(network)} {
  static std::atomic<uint64> teams{0};
  const Enrollment own{++teams, engines.size()};
  for (int32 rank = 0; const Enrollment enrollment : all_gather_values(network_.get(), own)) {
    if (rank == 0) serial_ = enrollment.serial;
    if (network_ && rank == network_->in_job().rank) first_here_ = size();
    ranks_.insert(ranks_.end(), enrollment.engines, rank++);
  }
  if (size() > 1 << member_bits)
    throw InputError{fmt::format("an object can be split over at most {} engines", 1 << member_bits)};

  for (Executor* owner : engines) {
    seats_.push_back({owner->shared_from_this()});
    for (Executor* reader : engines) {
      can_read_.push_back(owner->info().kind == EngineKind::cpu ||
                          (reader != owner && reader->info().kind == EngineKind::cuda &&
                           peer_copies(*owner, *reader) == PeerCopies::direct));
    }
  }
}

bool Team::can_read(int32 reader, int32 owner) const {
  return is_here(reader) && can_read_[(owner - first_here_) * seats_.size() + reader - first_here_];
}

uint64 Team::channel(Line line) const {
  return ((serial_ * Exchange::topic_count + line.topic) << member_bits | line.from) << member_bits | line.to;
}

void Team::post(Line line, Message message) {
  if (!is_here(line.to))
    return network_->send(ranks_[line.to], channel(line), std::move(message.bytes) + marks_data);
  {
    const std::lock_guard lock{mutex_};
    mail_[line].push_back(std::move(message));
  }
  ++changes_;
  changed_.notify_all();
}

Message Team::take(Line line) {
  const int32 from = line.from;
  if (!is_here(from)) {
    Bytes bytes = receive(*network_, ranks_[from], channel(line));
    const char mark = bytes.back();
    bytes.pop_back();
    if (mark == marks_error) throw_news(bytes, ranks_[from]);
    return {std::move(bytes)};
  }

  std::unique_lock lock{mutex_};
  std::deque<Message>& queue = mail_[line];
  while (queue.empty()) {
    if (const auto error = errors_.find(from); error != errors_.end()) std::rethrow_exception(error->second);
    const auto has_changed = [this, seen = changes_.load()] { return changes_ != seen; };
    lock.unlock();
    // The member that is awaited may itself be waiting for what this process has yet to send.
    finish_posting();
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

void Team::finish_posting() const {
  if (network_) finish_sending(*network_);
}

void Team::quit(int32 member, const std::exception_ptr& error) noexcept try {
  {
    const std::lock_guard lock{mutex_};
    if (!errors_.emplace(member, error).second) return;
  }
  ++changes_;
  changed_.notify_all();
  Bytes message;
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& cause) {
    message = to_news(cause) + marks_error;
  }
  for (int32 other = 0; other < size(); ++other) {
    for (int32 topic = 0; !is_here(other) && topic < Exchange::topic_count; ++topic)
      network_->send(ranks_[other], channel({member, other, topic}), message);
  }
} catch (const std::exception& second) {
  log(LogLevel::warning, fmt::format("cannot tell the other ranks of a failure: {}", second.what()));
}

void Team::check(int32 member) {
  const std::lock_guard lock{mutex_};
  if (const auto error = errors_.find(member); error != errors_.end()) std::rethrow_exception(error->second);
}

std::vector<Member> Member::form_team(const std::vector<Executor*>& engines,
                                      std::shared_ptr<Network> network) {
  const auto team = std::make_shared<Team>(engines, std::move(network));
  std::vector<Member> members(engines.size());
  for (int32 index = team->first_here(); Member & member : members) {
    member.team_ = team;
    member.index_ = index++;
    member.team_size_ = team->size();
  }
  return members;
}

std::size_t Member::index_here() const { return team_ ? index_ - team_->first_here() : 0; }

Network* Member::network() const { return team_ ? team_->network() : nullptr; }

bool Member::leads() const { return is_alone() || team_->leads(index_); }

std::vector<Bytes> Member::collect(const Bytes& own, Audience audience) const {
  const auto hears = [&](int32 listener, int32 other) {
    if (audience == Audience::first) return listener == 0;
    return audience == Audience::all ||
           (team_->leads(listener) && (audience == Audience::leaders || team_->is_here(other)));
  };
  for (int32 other = 0; other < team_size_; ++other) {
    if (other != index_ && hears(other, other)) team_->post({index_, other}, {own});
  }
  if (!hears(index_, index_)) return {};
  std::vector<Bytes> all(team_size_);
  for (int32 other = 0; other < team_size_; ++other) {
    if (hears(index_, other)) all[other] = other == index_ ? own : team_->take({other, index_}).bytes;
  }
  return all;
}

}  // namespace stigmo::detail
