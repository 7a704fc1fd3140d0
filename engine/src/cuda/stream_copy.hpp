#pragma once

#include <stigmo/engine/detail/device.hpp>

#include "cuda/driver.hpp"

namespace stigmo::detail {

/// The contexts of a copy between two devices. Both are null for a copy within one.
struct PeerContexts {
  CUcontext to = nullptr;
  CUcontext from = nullptr;
};

/// Queues a copy with at least one end on a device, by the simplest driver call that can describe it.
void copy_on_stream(CUstream stream, Region to, Region from, Extent bytes, PeerContexts peers = {});

}  // namespace stigmo::detail
