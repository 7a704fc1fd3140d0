#pragma once

#include <stigmo/engine/engine.hpp>

namespace stigmo {

/// An engine on the host's cores: its executor thread and a pool of workers.
class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(int32 threads = default_threads(), const EngineOptions& options = {});

  /// STIGMO_CPU_THREADS if it is set, and else the cores that this process may use.
  static int32 default_threads();
};

}  // namespace stigmo
