#include <stigmo/engine/error.hpp>

#include "bench/bare_device.hpp"

namespace stigmo::bench {

std::unique_ptr<BareDevice> open_bare_gpu(const DeviceInfo& /*device*/) {
  throw DeviceError{"this build has no CUDA support"};
}

}  // namespace stigmo::bench
