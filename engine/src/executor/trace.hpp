#pragma once

namespace stigmo::detail {

/// Names a scope of the calling thread on Nsight's timeline, through NVTX. It costs a branch when no profiler
/// is attached.
class TraceRange {
 public:
  explicit TraceRange(const char* name) { push(name); }
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange() { pop(); }

 private:
  static void push(const char* name);
  static void pop();
};

}  // namespace stigmo::detail
