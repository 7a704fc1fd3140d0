#pragma once

#include <stigmo/engine/detail/network.hpp>
#include <stigmo/engine/engine.hpp>
#include <string_view>

namespace stigmo::detail {

/// One set of options for all engines, or one for each.
struct ListOptions {
  std::span<const EngineOptions> all;
  bool is_for_each = false;
};

struct StartedEngines {
  std::vector<std::shared_ptr<Engine>> engines;
  std::string fallback_reason;
};

/// Starts, side by side, the engines that a device list names. Registry's constructor describes the list.
/// If there is a network, every rank must call this.
StartedEngines start_engines(std::string_view devices, ListOptions options, Network* network);

}  // namespace stigmo::detail
