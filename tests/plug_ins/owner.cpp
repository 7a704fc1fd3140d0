// The plug-in that makes the registry and sets the log sink.
#include "plug_in.hpp"

namespace {

std::optional<stigmo::Registry> registry;
std::optional<stigmo::PheromoneGrid> grid;
std::string logged;

}  // namespace

PLUG_IN_FUNCTION void* start() {
  stigmo::set_log_sink([](stigmo::LogLevel level, std::string_view line) {
    if (level == stigmo::LogLevel::info) logged += line;
  });
  registry.emplace("cpu,cpu");
  grid.emplace(*registry, stigmo::GridOptions{.width = 4, .height = 4});
  return &*registry;
}

PLUG_IN_FUNCTION void finish() {
  grid.reset();
  registry.reset();
  stigmo::set_log_sink({});
  require(logged.find("guests_grid") != std::string::npos, "the owner's sink heard of the guest's grid");
}
