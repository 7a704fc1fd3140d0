#include "timeline.hpp"

namespace simulated {

Stream& Timeline::create_stream(int device) {
  // A finished stream's place is reused, so that clocks stay short.
  auto stream =
      std::ranges::find_if(streams_, [&](const Stream& s) { return s.destroyed && seen_.includes(s.clock); });
  if (stream == streams_.end()) return streams_.emplace_back(Stream{streams_.size(), device});
  return *stream = Stream{stream->index, device};
}

void Timeline::enqueue(Stream& stream, const char* name, Work work) {
  constexpr std::size_t queue_depth = 1024;
  while (stream.pending.size() >= queue_depth) run_one();
  stream.clock.join(seen_);
  stream.pending.push_back({{name, stream.device, stream.index, stream.clock}, std::move(work)});
  stream.clock.advance(stream.index);
}

void Timeline::wait_for(const Clock& moment) {
  while (!done_.includes(moment)) run_one();
  seen_.join(moment);
}

void Timeline::wait_for_device(int device) {
  for (const Stream& stream : streams_) {
    if (stream.device == device) wait_for(stream.clock);
  }
}

void Timeline::abort_device(int device) {
  for (const Stream& stream : streams_) {
    if (stream.device == device) wait_for(stream.clock.only(stream.index));
  }
}

void Timeline::clear_device(int device) {
  wait_for_device(device);
  for (Stream& stream : streams_) stream.destroyed |= stream.device == device;
}

bool Timeline::poll(const Clock& moment) {
  if (random() % 2) wait_for(moment);
  for (auto steps = random() % 4; steps > 0 && !done_.includes(moment); --steps) run_one();
  if (!done_.includes(moment)) return false;
  seen_.join(moment);
  return true;
}

void Timeline::run_one() {
  Stream* chosen = nullptr;
  std::uint64_t ready = 0;
  for (Stream& stream : streams_) {
    if (stream.pending.empty() || !done_.includes(stream.pending.front().operation.after)) continue;
    if (random() % ++ready == 0) chosen = &stream;
  }
  if (!chosen) return;
  const Stream::Pending next = std::move(chosen->pending.front());
  chosen->pending.pop_front();
  next.work(next.operation);
  done_.advance(chosen->index);
}

}  // namespace simulated
