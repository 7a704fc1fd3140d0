#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "commands.hpp"

namespace stigmo::command {
namespace {

std::string capability_of(const DeviceInfo& info) {
  return fmt::format("{}.{}", info.compute_capability / 10, info.compute_capability % 10);
}

std::string driver_of(const DeviceInfo& info) {
  return fmt::format("{}.{}", info.driver_version / 1000, info.driver_version % 1000 / 10);
}

void print_devices_as_json(const Registry& registry) {
  auto list = nlohmann::ordered_json::array();
  for (std::size_t i = 0; i < registry.engine_count(); ++i) {
    const DeviceInfo& info = registry.engine(i).info();
    const bool is_gpu = info.kind == EngineKind::cuda;
    auto& entry = list.emplace_back();
    entry = {{"name", info.name},
             {"kind", is_gpu ? "cuda" : "cpu"},
             {"model", info.model},
             {"memory_bytes", info.memory_bytes},
             {is_gpu ? "multiprocessors" : "threads", info.processors}};
    if (is_gpu) {
      entry["uuid"] = info.uuid;
      entry["compute_capability"] = capability_of(info);
      entry["driver_version"] = driver_of(info);
    }
    for (std::size_t other = 0; other < registry.engine_count(); ++other) {
      entry["peer_access"].push_back(has_peer_access(registry.engine(i), registry.engine(other)));
    }
  }
  fmt::print("{}\n", list.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

void print_device(std::size_t index, const DeviceInfo& info) {
  const bool is_gpu = info.kind == EngineKind::cuda;
  fmt::print("engine {}: {}, {}\n", index, info.name, info.model);
  fmt::print("  memory              {:.1f} GiB\n", static_cast<double>(info.memory_bytes) / 0x1p30);
  fmt::print("  {:<20}{}\n", is_gpu ? "multiprocessors" : "threads", info.processors);
  if (!is_gpu) return;
  fmt::print("  compute capability  {}\n", capability_of(info));
  fmt::print("  driver              CUDA {}\n", driver_of(info));
  fmt::print("  UUID                {}\n", info.uuid);
}

void print_peer_matrix(const Registry& registry) {
  fmt::print("\npeer access (whether the row's engine reads the column's memory directly)\n{:4}", "");
  for (std::size_t from = 0; from < registry.engine_count(); ++from) fmt::print("{:>5}", from);
  for (std::size_t to = 0; to < registry.engine_count(); ++to) {
    fmt::print("\n{:>4}", to);
    for (std::size_t from = 0; from < registry.engine_count(); ++from) {
      fmt::print("{:>5}", to == from                                                    ? "-"
                          : has_peer_access(registry.engine(to), registry.engine(from)) ? "yes"
                                                                                        : "no");
    }
  }
  fmt::print("\n");
}

}  // namespace

void print_engines(const Registry& registry) {
  for (std::size_t i = 0; i < registry.engine_count(); ++i) print_device(i, registry.engine(i).info());
}

int devices(const CommonOptions& common) {
  const Engines registry{common};
  if (common.json) {
    print_devices_as_json(registry);
  } else {
    print_engines(registry);
    if (registry.engine_count() > 1) print_peer_matrix(registry);
  }
  return exit_success;
}

}  // namespace stigmo::command
