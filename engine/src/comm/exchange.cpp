#include <algorithm>
#include <stigmo/engine/detail/exchange.hpp>

#include "comm/communicator.hpp"
#include "executor/busy_clock.hpp"
#include "executor/cuda_access.hpp"

namespace stigmo::detail {
namespace {

thread_local bool is_timing_own_work = false;

/// Data passes through the host in pieces, so that the copy down, the network and the copy up all work at
/// once. A piece takes several times as long as the calls for it.
constexpr int64 piece_bytes = 512 << 10;

/// Calls `visit(offset)` for each piece of `bytes`. There is at least one.
template <class Visit>
void for_each_piece(int64 bytes, const Visit& visit) {
  for (int64 offset = 0; offset == 0 || offset < bytes; offset += piece_bytes) visit(offset);
}

/// How many of a range's `bytes` are in use. `start` is its copy on the host.
int64 used_bytes(int64 bytes, int64 record_bytes, const void* start) {
  if (record_bytes == 0) return bytes;
  return min(bytes, Exchange::count_bytes + *static_cast<const uint32*>(start) * record_bytes);
}

int64 used_of_piece(int64 bytes, int64 record_bytes, const void* start, int64 offset) {
  return std::clamp<int64>(used_bytes(bytes, record_bytes, start) - offset, 0, piece_bytes);
}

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

  Communicator& communicator = engine_rank.communicator();
  bool sends_from_host = gathered_bytes_ != 0;
  bool receives_on_host = gathered_bytes_ != 0;
  for (const Route& route : routes_) {
    outbox_bytes = max(outbox_bytes, route.sent.offset + route.sent.bytes);
    inbox_bytes = max(inbox_bytes, route.received.offset + route.received.bytes);
    sends_from_host |= !communicator.can_read(route.peer, engine_rank.index());
    receives_on_host |= !communicator.is_here(route.peer);
  }
  Executor& executor = *rank_state().executor;
  const auto allocate = [&](int64 bytes, Space space) {
    return Allocation{executor, static_cast<uint64>(bytes), "an exchange between strips", space};
  };
  is_staged_ = device.is_asynchronous() && sends_from_host;
  for (Boxes& boxes : boxes_) {
    boxes.outbox = allocate(outbox_bytes, Space::device);
    boxes.inbox = allocate(inbox_bytes, Space::device);
    if (is_staged_) boxes.staged_outbox = allocate(outbox_bytes, Space::host);
    if (device.is_asynchronous() && receives_on_host) boxes.staged_inbox = allocate(inbox_bytes, Space::host);
    device.clear(boxes.outbox.as<void>(), outbox_bytes);
    device.clear(boxes.inbox.as<void>(), inbox_bytes);
  }
  device.synchronize(Stream::compute);  // the upload stream never waits for this engine's compute stream
}

void Exchange::arrange_with_all(Device& device, const EngineRank& engine_rank, int64 bytes) {
  std::vector<Route> routes;
  gathered_bytes_ = engine_rank.network() ? bytes : 0;
  for (int32 peer = 0; gathered_bytes_ == 0 && peer < engine_rank.communicator_size(); ++peer) {
    if (peer != engine_rank.index()) routes.push_back({peer, {0, bytes}, {peer * bytes, bytes}});
  }
  arrange(device, engine_rank, std::move(routes), bytes, engine_rank.communicator_size() * bytes);
}

std::byte* Exchange::begin_turn() {
  turn_ ^= 1;
  return outbox();
}

std::vector<Message> Exchange::stage(Device& device, ByteRange range) const {
  std::vector<Message> pieces;
  for_each_piece(range.bytes, [&](int64 offset) {
    const Region source{Space::device, outbox() + range.offset + offset};
    const Region copy{Space::host, sent_from(range.offset + offset)};
    if (is_staged_) device.copy(copy, source, {min(piece_bytes, range.bytes - offset)}, Stream::download);
    pieces.push_back({{}, copy, nullptr, device.record(Stream::download), ++rank_state().offers_made});
  });
  rank_state().last_staged = pieces.back().ready;
  return pieces;
}

RankState& Exchange::rank_state() const {
  return engine_rank_.communicator().rank_state(engine_rank_.index());
}

void Exchange::send(Device& device) {
  if (routes_.empty() && gathered_bytes_ == 0) return;
  Communicator& communicator = engine_rank_.communicator();
  const int32 self = engine_rank_.index();
  RankState& state = rank_state();
  const int64 number = ++state.offers_made;
  const auto ready = device.record(Stream::compute);
  if (is_staged_) device.wait(Stream::download, ready);

  if (gathered_bytes_ != 0) {
    const Message last = stage(device, {0, gathered_bytes_}).back();
    const std::string_view share{reinterpret_cast<const char*>(sent_from(0)),
                                 static_cast<std::size_t>(gathered_bytes_)};
    gather_ = state.gathers++;
    state.unsent.push_back({last.ready, [&remote = communicator.remote(), gather = gather_, self, share] {
                              remote.contribute(gather, self, share);
                            }});
  }
  CUctx_st* const context = device.cuda() ? device.cuda()->context() : nullptr;
  std::optional<ByteRange> staged_range;
  std::vector<Message> pieces;
  for (const Route& route : routes_) {
    const Channel channel{self, route.peer, topic_};
    if (communicator.can_read(route.peer, self)) {
      const Region offered{context ? Space::device : Space::host, outbox() + route.sent.offset};
      communicator.send_message(channel, {{}, offered, context, ready, number});
      continue;
    }
    if (std::exchange(staged_range, route.sent) != route.sent) pieces = stage(device, route.sent);
    if (!communicator.is_here(route.peer)) {
      queue_transfers(route, pieces);
    } else {
      for (const Message& piece : pieces) communicator.send_message(channel, piece);
    }
  }
  if (communicator.network()) {
    const WaitForPeer waiting;        // on a crowded machine, MPI gives the core away when it is polled
    communicator.keep_sending(self);  // waiting for the staging copies here would hold up launches
  }
  for (const Route& route : routes_) {
    if (!communicator.is_here(route.peer)) expect_transfers(route);
  }
}

// MPI asks the receiver before it sends a long message. Expecting transfers early, but after starting the own
// ones, keeps either answer from queuing behind data, which would make the two directions take turns.
void Exchange::expect_transfers(const Route& route) const {
  const Channel channel{route.peer, engine_rank_.index(), topic_};
  const ByteRange range = route.received;
  for_each_piece(range.bytes, [&](int64 offset) {
    const auto bytes = static_cast<std::size_t>(min(piece_bytes, range.bytes - offset));
    rank_state().expected[channel].push_back(engine_rank_.communicator().remote().expect_transfer(
        channel, {arrival_at(range.offset + offset), bytes}));
  });
}

void Exchange::queue_transfers(const Route& route, std::span<const Message> pieces) const {
  const Channel channel{engine_rank_.index(), route.peer, topic_};
  const std::byte* const start = sent_from(route.sent.offset);
  for (int64 offset = 0; const Message& piece : pieces) {
    const auto send = [&remote = engine_rank_.communicator().remote(), &state = rank_state(), route, channel,
                       start, offset] {
      const int64 bytes = used_of_piece(route.sent.bytes, route.record_bytes, start, offset);
      state.transfers.push_back(
          remote.start_transfer(channel, {start + offset, static_cast<std::size_t>(bytes)}));
    };
    rank_state().unsent.push_back({piece.ready, send});
    offset += piece_bytes;
  }
}

std::byte* Exchange::receive(Device& device) {
  auto* const inbox = boxes().inbox.as<std::byte>();
  if (routes_.empty() && gathered_bytes_ == 0) return inbox;
  Communicator& communicator = engine_rank_.communicator();
  if (is_timing_own_work) device.synchronize(Stream::compute);
  if (gathered_bytes_ != 0) {
    const Bytes all = communicator.await_gather(engine_rank_.index(), gather_);
    std::memcpy(arrival_at(0), all.data(), all.size());
    upload_arrival(device, {0, std::ssize(all)});
  }
  for (const Route& route : routes_) {
    rank_state().received_bytes += communicator.is_here(route.peer) ? receive_from_this_process(device, route)
                                                                    : receive_from_other_rank(device, route);
  }
  if (is_timing_own_work) {
    const WaitForPeer waiting;
    device.synchronize(Stream::upload);
  }
  device.wait(Stream::compute, device.record(Stream::upload));
  return inbox;
}

int64 Exchange::receive_from_this_process(Device& device, const Route& route) const {
  Communicator& communicator = engine_rank_.communicator();
  const bool is_from_cpu = communicator.rank_state(route.peer).executor->info().kind == EngineKind::cpu;
  const auto take_offer = [&](int64 offset, int64 bytes) {
    const Message offer = communicator.receive_message({route.peer, engine_rank_.index(), topic_});
    if (int64& awaited = rank_state().offers_awaited[route.peer]; offer.number > awaited) {
      device.wait(Stream::upload, offer.ready);
      awaited = offer.number;
    }
    // Only a CPU's count of records can be read without waiting.
    if (is_from_cpu) bytes = used_bytes(bytes, route.record_bytes, offer.offered.data);
    const Region target{Space::device, boxes().inbox.as<std::byte>() + route.received.offset + offset};
    offer.context
        ? device.cuda()->copy_from_peer(target, offer.offered, {bytes}, offer.context, Stream::upload)
        : device.copy(target, offer.offered, {bytes}, Stream::upload);
    return bytes;
  };
  const int64 bytes = route.received.bytes;
  if (communicator.can_read(engine_rank_.index(), route.peer)) return take_offer(0, bytes);
  for_each_piece(bytes, [&](int64 offset) { take_offer(offset, min(piece_bytes, bytes - offset)); });
  return bytes;
}

int64 Exchange::receive_from_other_rank(Device& device, const Route& route) const {
  const ByteRange range = route.received;
  for_each_piece(range.bytes, [&](int64 offset) {
    engine_rank_.communicator().await_transfer({route.peer, engine_rank_.index(), topic_});
    upload_arrival(device, {range.offset + offset, used_of_piece(range.bytes, route.record_bytes,
                                                                 arrival_at(range.offset), offset)});
  });
  return used_bytes(range.bytes, route.record_bytes, arrival_at(range.offset));
}

const std::byte* Exchange::sent_from(int64 offset) const {
  return (is_staged_ ? boxes().staged_outbox : boxes().outbox).as<std::byte>() + offset;
}

std::byte* Exchange::arrival_at(int64 offset) const {
  return (boxes().staged_inbox ? boxes().staged_inbox : boxes().inbox).as<std::byte>() + offset;
}

void Exchange::upload_arrival(Device& device, ByteRange range) const {
  if (!boxes().staged_inbox || range.bytes == 0) return;
  device.copy({Space::device, boxes().inbox.as<std::byte>() + range.offset},
              {Space::host, arrival_at(range.offset)}, {range.bytes}, Stream::upload);
}

}  // namespace stigmo::detail
