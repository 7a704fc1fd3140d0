#pragma once

#include <stigmo/engine/detail/network.hpp>
#include <stigmo/engine/engine.hpp>
#include <string_view>

namespace stigmo::detail {

struct StartedEngines {
  std::vector<std::shared_ptr<Engine>> engines;
  std::string fallback_reason;
};

/// Starts, side by side, the engines that a device list names. Registry's constructor describes the list.
/// If there is a network, every rank must call this.
StartedEngines start_engines(std::string_view devices, const EngineOptions& options, Network* network);

}  // namespace stigmo::detail
