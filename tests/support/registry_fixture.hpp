#pragma once

#include <optional>
#include <stigmo/scheduler/registry.hpp>

#include "support/simulation.hpp"

namespace stigmo::test {

/// A fixture with a registry of the engines that STIGMO_DEVICES names.
class RegistryFixture : public testing::Test {
 protected:
  void SetUp() override { start_registry(); }

  /// Skips the test if it asks for a real GPU and the machine has none.
  template <class... Argument>
  void start_registry(Argument... arguments) {
    try {
      registry.emplace(std::move(arguments)...);
    } catch (const DeviceError& error) {
      if (Simulation::available() || !std::string_view{error.what()}.starts_with("no CUDA device")) throw;
      GTEST_SKIP() << error.what();
    }
  }

  Simulation simulation;
  std::optional<Registry> registry;
};

}  // namespace stigmo::test
