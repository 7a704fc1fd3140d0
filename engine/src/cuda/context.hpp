#pragma once

#include "cuda/driver.hpp"

namespace stigmo::detail {

/// Makes a context current for a scope, and leaves the thread's own as it was.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) { driver().CtxPushCurrent(context); }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    // A failed pop would leave the thread with the wrong context, so it is tried once more.
    CUcontext popped = nullptr;
    if (driver().CtxPopCurrent.attempt(&popped) != CUDA_SUCCESS) driver().CtxPopCurrent.or_log(&popped);
  }
};

/// Keeps a device's primary context alive. It is never reset, since other libraries in the process share it.
class PrimaryContext {
 public:
  explicit PrimaryContext(CUdevice device) : device_{device} {
    driver().DevicePrimaryCtxRetain(&context_, device);
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() { driver().DevicePrimaryCtxRelease.or_log(device_); }

  CUcontext get() const { return context_; }

 private:
  CUdevice device_;
  CUcontext context_ = nullptr;
};

/// A primary context that also stays current on the thread that made it.
struct CurrentContext : PrimaryContext {
  explicit CurrentContext(CUdevice device) : PrimaryContext{device} { driver().CtxSetCurrent(get()); }
};

/// A stream that does not synchronize with the null stream.
class OwnedStream {
 public:
  OwnedStream() { driver().StreamCreate(&stream_, CU_STREAM_NON_BLOCKING); }
  OwnedStream(const OwnedStream&) = delete;
  OwnedStream& operator=(const OwnedStream&) = delete;
  ~OwnedStream() {
    driver().StreamSynchronize.or_log(stream_);
    driver().StreamDestroy.or_log(stream_);
  }

  CUstream get() const { return stream_; }

 private:
  CUstream stream_ = nullptr;
};

}  // namespace stigmo::detail
