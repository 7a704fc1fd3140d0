// The driver's functions for streams and events.
#include <chrono>

#include "machine.hpp"

using namespace simulated;

namespace {

using Time = std::chrono::steady_clock::time_point;

struct Event {
  bool timed;
  bool recorded = false;
  Clock moment;
  std::shared_ptr<Time> reached_at;
};

Stream& stream_at(CUstream handle) {
  if (!handle) violate(CUDA_ERROR_INVALID_HANDLE, "the null stream does not order with non-blocking ones");
  return *static_cast<Stream*>(look_up(Kind::stream, number_of(handle)).object.get());
}

Held& held_event(CUevent handle) { return look_up(Kind::event, number_of(handle)); }
Event& event_at(CUevent handle) { return *static_cast<Event*>(held_event(handle).object.get()); }

void synchronize(const Clock& moment, int device) {
  machine().timeline.wait_for(moment);
  require_no_fault(device);
  shrink_pools(device);
}

void query(const Clock& moment, int device) {
  Timeline& timeline = machine().timeline;
  const bool frozen = machine().switches.frozen_devices >> device & 1;
  const bool reached = frozen ? timeline.seen().includes(moment) : timeline.poll(moment);
  require_no_fault(device);
  if (!reached) throw Failure{CUDA_ERROR_NOT_READY};
}

}  // namespace

Stream& simulated::current_stream(CUstream handle) {
  const int current = current_device();
  Stream& stream = stream_at(handle);
  if (stream.device != current) {
    violate(CUDA_ERROR_INVALID_HANDLE, "wrong context: the stream is device {}'s, but device {}'s is current",
            stream.device, current);
  }
  return stream;
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return call([&] {
    const int device = current_device();
    const std::shared_ptr<Stream> created{&machine().timeline.create_stream(device),
                                          [](Stream* s) { s->destroyed = true; }};
    *stream = reinterpret_cast<CUstream>(hold(Kind::stream, device, created));
  });
}

CUresult cuStreamDestroy(CUstream stream) { return destroy(Kind::stream, number_of(stream)); }

CUresult cuStreamSynchronize(CUstream stream) {
  return call([&] { synchronize(stream_at(stream).clock, stream_at(stream).device); });
}

CUresult cuStreamQuery(CUstream stream) {
  return call([&] { query(stream_at(stream).clock, stream_at(stream).device); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return call([&] {
    require(flags == 0, "the flags must be 0");
    Stream& waiter = current_stream(stream);
    const Event& awaited = event_at(event);
    if (!awaited.recorded) violate(CUDA_SUCCESS, "the event was never recorded, so the wait orders nothing");
    if (!counts_down(machine().switches.drop_wait)) waiter.clock.join(awaited.moment);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call([&] {
    const auto created = std::make_shared<Event>(Event{.timed = !(flags & CU_EVENT_DISABLE_TIMING)});
    *event = reinterpret_cast<CUevent>(hold(Kind::event, current_device(), created));
  });
}

CUresult cuEventDestroy(CUevent event) { return destroy(Kind::event, number_of(event)); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call([&] {
    Stream& recorder = current_stream(stream);
    if (held_event(event).device != recorder.device) {
      violate(CUDA_ERROR_INVALID_HANDLE, "wrong context: the event and the stream must share one");
    }
    const auto reached_at = std::make_shared<Time>();
    enqueue(recorder, [reached_at](const Operation&) { *reached_at = Time::clock::now(); });
    event_at(event) = {event_at(event).timed, true, recorder.clock, reached_at};
  });
}

CUresult cuEventQuery(CUevent event) {
  return call([&] { query(event_at(event).moment, held_event(event).device); });
}

CUresult cuEventSynchronize(CUevent event) {
  return call([&] { synchronize(event_at(event).moment, held_event(event).device); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return call([&] {
    for (CUevent event : {start, end}) {
      if (!event_at(event).timed || !event_at(event).recorded) {
        violate(CUDA_ERROR_INVALID_HANDLE, "both events must have timing, and have been recorded");
      }
      query(event_at(event).moment, held_event(event).device);
    }
    *milliseconds =
        std::chrono::duration<float, std::milli>{*event_at(end).reached_at - *event_at(start).reached_at}
            .count();
  });
}
