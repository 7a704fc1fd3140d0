#pragma once

#include <stigmo/engine/device_info.hpp>
#include <string_view>

#include "executor/spin.hpp"

namespace stigmo::detail {

/// Whether STIGMO_TRACE names a file for a Chrome trace.
bool is_traced();
/// Adds a span to the trace, on the engine's track for the calling thread or on that for its GPU.
void trace_span(const DeviceInfo& engine, bool is_on_gpu, std::string_view name, Clock::time_point start,
                Clock::time_point end) noexcept;
/// Writes out what has been added, and leaves the file valid.
void flush_trace() noexcept;

/// Names a scope of the calling thread in the Chrome trace, and on Nsight's timeline through NVTX. It costs
/// two branches when neither is in use. `name` must outlive it.
class TraceRange {
 public:
  TraceRange(const DeviceInfo& engine, const char* name) : engine_{engine}, name_{name} {
    push(name);
    if (is_traced()) start_ = Clock::now();
  }
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange() {
    pop();
    if (start_ != Clock::time_point{}) trace_span(engine_, false, name_, start_, Clock::now());
  }

 private:
  static void push(const char* name);
  static void pop();

  const DeviceInfo& engine_;
  const char* name_;
  Clock::time_point start_;
};

}  // namespace stigmo::detail
