#pragma once

#include <chrono>
#include <stigmo/kernels/portable.hpp>
#include <string>

namespace stigmo {

struct EngineOptions {
  uint64 memory_limit = 0;  ///< bytes; 0 leaves it to the device
  std::chrono::milliseconds start_time_limit = std::chrono::seconds{60};
  double weight = 1;    ///< the engine's speed beside that of others, for placement and for strips
  int32 threads = 0;    ///< of a registry's CPU engine; 0 gives it an equal share of the cores
  std::string label{};  ///< what messages call the engine; by default its device's name
};

}  // namespace stigmo
