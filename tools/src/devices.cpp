#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <stigmo/engine/detail/gpus.hpp>

#include "commands.hpp"

namespace stigmo::command {
namespace {

std::string capability_of(const DeviceInfo& info) {
  return fmt::format("{}.{}", info.compute_capability / 10, info.compute_capability % 10);
}

std::string driver_of(const DeviceInfo& info) {
  return fmt::format("{}.{}", info.driver_version / 1000, info.driver_version % 1000 / 10);
}

/// How a GPU engine gets data from another, by a trial copy. Null for any other pair.
const char* trial_of(Engine& to, Engine& from) {
  if (&to == &from || to.info().kind != EngineKind::cuda || from.info().kind != EngineKind::cuda)
    return nullptr;
  switch (detail::peer_copies(executor_of(from), executor_of(to))) {
    case detail::PeerCopies::direct: return "direct";
    case detail::PeerCopies::no_peer_access: return "no access";
    case detail::PeerCopies::failed_trial: return "failed";
    case detail::PeerCopies::switched_off: return "off";
    default: return "untried";
  }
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
      const char* const trial = trial_of(registry.engine(i), registry.engine(other));
      if (is_gpu) entry["peer_copies"].push_back(trial ? nlohmann::ordered_json(trial) : nullptr);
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

/// `cell(to, from)` gives the text for two engines, or null.
void print_matrix(const Registry& registry, const char* title, int width,
                  const char* (*cell)(Engine&, Engine&)) {
  std::string text = fmt::format("\n{}\n{:4}", title, "");  // printed whole, since a trial may log a warning
  for (std::size_t from = 0; from < registry.engine_count(); ++from)
    text += fmt::format("{:>{}}", from, width);
  for (std::size_t to = 0; to < registry.engine_count(); ++to) {
    text += fmt::format("\n{:>4}", to);
    for (std::size_t from = 0; from < registry.engine_count(); ++from) {
      const char* const word = to == from ? nullptr : cell(registry.engine(to), registry.engine(from));
      text += fmt::format("{:>{}}", word ? word : "-", width);
    }
  }
  fmt::print("{}\n", text);
}

void print_peer_matrices(const Registry& registry) {
  print_matrix(registry, "peer access (whether the row's engine reads the column's memory directly)", 5,
               [](Engine& to, Engine& from) { return has_peer_access(to, from) ? "yes" : "no"; });
  int32 gpus = 0;
  for (std::size_t i = 0; i < registry.engine_count(); ++i)
    gpus += registry.engine(i).info().kind == EngineKind::cuda;
  if (gpus < 2) return;
  print_matrix(registry,
               "trial copies from the column's GPU to the row's (unless direct, copies go through the host)",
               11, trial_of);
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
    if (registry.engine_count() > 1) print_peer_matrices(registry);
  }
  return exit_success;
}

}  // namespace stigmo::command
