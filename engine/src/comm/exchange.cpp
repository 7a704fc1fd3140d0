#include <algorithm>
#include <stigmo/engine/detail/exchange.hpp>

#include "executor/cuda_access.hpp"
#include "comm/communicator.hpp"

namespace stigmo::detail {

void Exchange::arrange(Device& device, const Member& member, std::vector<Route> routes, int64 outbox_bytes,
                       int64 inbox_bytes) {
  if (!member_.is_alone()) {  // peers may still be reading the old boxes
    device.synchronize(Lane::compute);
    member.all_gather(0);
  }
  boxes_ = {};
  member_ = member;
  routes_ = std::move(routes);

  to_stage_.clear();
  for (const auto& [peer, sent, received] : routes_) {
    outbox_bytes = max(outbox_bytes, sent.offset + sent.bytes);
    inbox_bytes = max(inbox_bytes, received.offset + received.bytes);
    const bool is_staged_already = !to_stage_.empty() && to_stage_.back() == sent;
    if (!member.team().can_read(peer, member.index()) && !is_staged_already) to_stage_.push_back(sent);
  }
  Executor& executor = *member.team().seat(member.index()).executor;
  const std::string purpose = "an exchange between strips";
  for (Boxes& boxes : boxes_) {
    boxes.outbox = {executor, static_cast<uint64>(outbox_bytes), purpose};
    boxes.inbox = {executor, static_cast<uint64>(inbox_bytes), purpose};
    if (!to_stage_.empty())
      boxes.staged = {executor, static_cast<uint64>(outbox_bytes), purpose, Space::host};
    device.clear(boxes.outbox.as<void>(), outbox_bytes);
    device.clear(boxes.inbox.as<void>(), inbox_bytes);
  }
  device.synchronize(Lane::compute);  // the upload lane never waits for this engine's own compute lane
}

void Exchange::arrange_with_all(Device& device, const Member& member, int64 bytes) {
  std::vector<Route> routes;
  for (int32 peer = 0; peer < member.team_size(); ++peer) {
    if (peer != member.index()) routes.push_back({peer, {0, bytes}, {peer * bytes, bytes}});
  }
  arrange(device, member, std::move(routes), bytes, member.team_size() * bytes);
}

std::byte* Exchange::begin_turn() {
  turn_ ^= 1;
  return outbox();
}

std::shared_ptr<Event> Exchange::stage(Device& device, const std::shared_ptr<Event>& ready) const {
  if (to_stage_.empty()) return nullptr;
  device.wait(Lane::download, ready);
  for (const auto [offset, bytes] : to_stage_) {
    device.copy({Space::host, boxes().staged.as<std::byte>() + offset}, {Space::device, outbox() + offset},
                {bytes}, Lane::download);
  }
  return device.record(Lane::download);
}

void Exchange::send(Device& device) {
  if (routes_.empty()) return;
  Team& team = member_.team();
  const int32 self = member_.index();
  const int64 number = ++team.seat(self).offers_made;
  const auto ready = device.record(Lane::compute);
  const auto staged = stage(device, ready);
  CUctx_st* const context = device.cuda() ? device.cuda()->context() : nullptr;
  for (const auto& [peer, sent, received] : routes_) {
    if (!team.is_here(peer)) {
      unsent_ = staged;
    } else if (team.can_read(peer, self)) {
      team.post(
          {self, peer, topic_},
          {{}, {context ? Space::device : Space::host, outbox() + sent.offset}, context, ready, number});
    } else {
      team.post({self, peer, topic_},
                {{}, {Space::host, boxes().staged.as<std::byte>() + sent.offset}, nullptr, staged, number});
    }
  }
  if (!staged) send_to_other_ranks();  // else the wait for it would keep other work from being launched
}

void Exchange::send_to_other_ranks() {
  if (!unsent_) return;
  await(*unsent_);
  unsent_.reset();
  for (const auto& [peer, sent, received] : routes_) {
    if (member_.team().is_here(peer)) continue;
    member_.team().post({member_.index(), peer, topic_},
                        {Bytes(boxes().staged.as<char>() + sent.offset, sent.bytes)});
  }
}

std::byte* Exchange::receive(Device& device) {
  Boxes& current = boxes_[turn_];
  if (routes_.empty()) return current.inbox.as<std::byte>();
  send_to_other_ranks();
  Team& team = member_.team();
  current.arrived.resize(routes_.size());
  for (auto arrived = current.arrived.begin(); const auto& [peer, sent, received] : routes_) {
    Message message = team.take({peer, member_.index(), topic_});
    if (!team.is_here(peer)) {
      *arrived = std::move(message.bytes);
      message.offered = {Space::host, (arrived++)->data()};
    }
    if (int64& awaited = team.seat(member_.index()).offers_awaited[peer]; message.number > awaited) {
      device.wait(Lane::upload, message.ready);
      awaited = message.number;
    }
    const Region target{Space::device, current.inbox.as<std::byte>() + received.offset};
    message.context ? device.cuda()->copy_from_peer(target, message.offered, {received.bytes},
                                                    message.context, Lane::upload)
                    : device.copy(target, message.offered, {received.bytes}, Lane::upload);
  }
  device.wait(Lane::compute, device.record(Lane::upload));
  return current.inbox.as<std::byte>();
}

}  // namespace stigmo::detail
