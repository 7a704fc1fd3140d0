#include <algorithm>
#include <stigmo/engine/detail/exchange.hpp>

#include "comm/communicator.hpp"
#include "executor/busy_clock.hpp"
#include "executor/cuda_access.hpp"

namespace stigmo::detail {
namespace {

thread_local bool is_timing_own_work = false;

}  // namespace

WorkSeconds time_own_work(Device& device, const std::function<void()>& work) {
  struct Timing {
    Timing() { is_timing_own_work = true; }
    ~Timing() { is_timing_own_work = false; }
  } const timing;
  device.synchronize(Stream::compute);
  const Clock::time_point start = Clock::now();
  const Clock::duration waited_before = WaitForPeer::waited_so_far();
  work();
  device.synchronize(Stream::compute);
  const Clock::duration wall = Clock::now() - start;
  return {seconds_of(wall - (WaitForPeer::waited_so_far() - waited_before)), seconds_of(wall)};
}

void Exchange::arrange(Device& device, const EngineRank& engine_rank, std::vector<Route> routes,
                       int64 outbox_bytes, int64 inbox_bytes) {
  if (!engine_rank_.is_alone()) {  // peers may still be reading the old boxes
    device.synchronize(Stream::compute);
    engine_rank.all_gather(0);
  }
  boxes_ = {};
  engine_rank_ = engine_rank;
  routes_ = std::move(routes);

  to_stage_.clear();
  for (const auto& [peer, sent, received] : routes_) {
    outbox_bytes = max(outbox_bytes, sent.offset + sent.bytes);
    inbox_bytes = max(inbox_bytes, received.offset + received.bytes);
    const bool is_staged_already = !to_stage_.empty() && to_stage_.back() == sent;
    if (!engine_rank.communicator().can_read(peer, engine_rank.index()) && !is_staged_already)
      to_stage_.push_back(sent);
  }
  Executor& executor = *engine_rank.communicator().rank_state(engine_rank.index()).executor;
  const std::string purpose = "an exchange between strips";
  for (Boxes& boxes : boxes_) {
    boxes.outbox = {executor, static_cast<uint64>(outbox_bytes), purpose};
    boxes.inbox = {executor, static_cast<uint64>(inbox_bytes), purpose};
    if (!to_stage_.empty())
      boxes.staged = {executor, static_cast<uint64>(outbox_bytes), purpose, Space::host};
    device.clear(boxes.outbox.as<void>(), outbox_bytes);
    device.clear(boxes.inbox.as<void>(), inbox_bytes);
  }
  device.synchronize(Stream::compute);  // the upload stream never waits for this engine's compute stream
}

void Exchange::arrange_with_all(Device& device, const EngineRank& engine_rank, int64 bytes) {
  std::vector<Route> routes;
  for (int32 peer = 0; peer < engine_rank.communicator_size(); ++peer) {
    if (peer != engine_rank.index()) routes.push_back({peer, {0, bytes}, {peer * bytes, bytes}});
  }
  arrange(device, engine_rank, std::move(routes), bytes, engine_rank.communicator_size() * bytes);
}

std::byte* Exchange::begin_turn() {
  turn_ ^= 1;
  return outbox();
}

std::shared_ptr<Event> Exchange::stage(Device& device, const std::shared_ptr<Event>& ready) const {
  if (to_stage_.empty()) return nullptr;
  device.wait(Stream::download, ready);
  for (const auto [offset, bytes] : to_stage_) {
    device.copy({Space::host, boxes().staged.as<std::byte>() + offset}, {Space::device, outbox() + offset},
                {bytes}, Stream::download);
  }
  return device.record(Stream::download);
}

void Exchange::send(Device& device) {
  if (routes_.empty()) return;
  Communicator& communicator = engine_rank_.communicator();
  const int32 self = engine_rank_.index();
  const int64 number = ++communicator.rank_state(self).offers_made;
  const auto ready = device.record(Stream::compute);
  const auto staged = stage(device, ready);
  CUctx_st* const context = device.cuda() ? device.cuda()->context() : nullptr;
  for (const auto& [peer, sent, received] : routes_) {
    if (!communicator.is_here(peer)) {
      unsent_ = staged;
    } else if (communicator.can_read(peer, self)) {
      communicator.send_message(
          {self, peer, topic_},
          {{}, {context ? Space::device : Space::host, outbox() + sent.offset}, context, ready, number});
    } else {
      communicator.send_message(
          {self, peer, topic_},
          {{}, {Space::host, boxes().staged.as<std::byte>() + sent.offset}, nullptr, staged, number});
    }
  }
  if (!staged) send_to_other_ranks();  // waiting for the staging copy here would hold up launches
}

void Exchange::send_to_other_ranks() {
  if (!unsent_) return;
  await(*unsent_);
  unsent_.reset();
  for (const auto& [peer, sent, received] : routes_) {
    if (engine_rank_.communicator().is_here(peer)) continue;
    engine_rank_.communicator().send_message({engine_rank_.index(), peer, topic_},
                                             {Bytes(boxes().staged.as<char>() + sent.offset, sent.bytes)});
  }
}

std::byte* Exchange::receive(Device& device) {
  Boxes& current = boxes_[turn_];
  if (routes_.empty()) return current.inbox.as<std::byte>();
  send_to_other_ranks();
  if (is_timing_own_work) device.synchronize(Stream::compute);
  Communicator& communicator = engine_rank_.communicator();
  current.arrived.resize(routes_.size());
  for (auto arrived = current.arrived.begin(); const auto& [peer, sent, received] : routes_) {
    Message message = communicator.receive_message({peer, engine_rank_.index(), topic_});
    if (!communicator.is_here(peer)) {
      *arrived = std::move(message.bytes);
      message.offered = {Space::host, (arrived++)->data()};
    }
    if (int64& awaited = communicator.rank_state(engine_rank_.index()).offers_awaited[peer];
        message.number > awaited) {
      device.wait(Stream::upload, message.ready);
      awaited = message.number;
    }
    const Region target{Space::device, current.inbox.as<std::byte>() + received.offset};
    message.context ? device.cuda()->copy_from_peer(target, message.offered, {received.bytes},
                                                    message.context, Stream::upload)
                    : device.copy(target, message.offered, {received.bytes}, Stream::upload);
  }
  if (is_timing_own_work) {
    const WaitForPeer waiting;
    device.synchronize(Stream::upload);
  }
  device.wait(Stream::compute, device.record(Stream::upload));
  return current.inbox.as<std::byte>();
}

}  // namespace stigmo::detail
