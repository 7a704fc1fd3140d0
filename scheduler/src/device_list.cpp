#include "device_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <future>
#include <stigmo/engine/cpu_engine.hpp>
#include <stigmo/engine/cuda_engine.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <thread>

namespace stigmo::detail {
namespace {

// A device is a GPU's ordinal, or one of these.
constexpr int32 the_cpu = -1;
constexpr int32 every_gpu = -2;

constexpr std::size_t most_engines = 256;

std::string normalized(std::string_view list) {
  std::string text;
  for (const unsigned char c : list) {
    if (!std::isspace(c)) text += static_cast<char>(std::tolower(c));
  }
  return text;
}

int32 parse_device(const std::string& entry, std::string_view list) {
  if (entry == "cpu") return the_cpu;
  if (entry == "cuda") return every_gpu;
  int32 ordinal = -1;
  const char* end = entry.data() + entry.size();
  if (entry.starts_with("cuda:") && std::from_chars(entry.data() + 5, end, ordinal).ptr == end &&
      ordinal >= 0) {
    return ordinal;
  }
  throw InputError{fmt::format(
      R"(the device list "{}" has the entry "{}": write auto, or a comma list of cpu, cuda and cuda:N)", list,
      entry)};
}

/// The ranks of a machine take its GPUs in turn, and share them if there are too few.
bool is_share_of_rank(int32 gpu, int32 gpus, Network::Place on_host) {
  return gpu % on_host.ranks == on_host.rank % gpus;
}

/// A launcher may or may not have bound each rank to cores of its own.
int32 cores_of_rank(Network::Place on_host) {
  const int32 share = max(static_cast<int32>(std::thread::hardware_concurrency()) / on_host.ranks, 1);
  return on_host.ranks == 1 ? CpuEngine::default_threads() : min(CpuEngine::default_threads(), share);
}

std::vector<int32> parse_devices(std::string_view list, const EngineOptions& options,
                                 Network::Place on_host) {
  const std::string text = normalized(list) + ',';
  std::vector<int32> entries;
  for (std::size_t start = 0; start < text.size(); start = text.find(',', start) + 1) {
    entries.push_back(parse_device(text.substr(start, text.find(',', start) - start), list));
  }
  std::vector<int32> devices;
  for (const int32 entry : entries) {
    // Counting also for cuda:N gives one message, rather than one an engine, where there is no driver.
    const int32 gpus = entry == the_cpu ? 0 : CudaEngine::device_count(options);
    if (entry != every_gpu) devices.push_back(entry);
    for (int32 gpu = 0; entry == every_gpu && gpu < gpus; ++gpu) {
      if (is_share_of_rank(gpu, gpus, on_host)) devices.push_back(gpu);
    }
    if (devices.size() > most_engines)
      throw InputError{fmt::format("a registry has at most {} engines", most_engines)};
  }
  return devices;
}

/// Returns those that started, and adds the errors of the others to `failures`.
std::vector<std::shared_ptr<Engine>> start_side_by_side(const std::vector<int32>& devices,
                                                        const EngineOptions& options, Network::Place on_host,
                                                        std::vector<std::shared_ptr<Failure>>& failures) {
  const auto cpus = static_cast<int32>(std::count(devices.begin(), devices.end(), the_cpu));
  const int32 threads = cpus == 0 ? 0 : max(cores_of_rank(on_host) / cpus, 1);
  std::vector<std::future<std::shared_ptr<Engine>>> starts;
  starts.reserve(devices.size());
  for (const int32 device : devices) {
    starts.push_back(std::async(std::launch::async, [=]() -> std::shared_ptr<Engine> {
      if (device == the_cpu) return std::make_shared<CpuEngine>(threads, options);
      return std::make_shared<CudaEngine>(device, options);
    }));
  }
  std::vector<std::shared_ptr<Engine>> engines;
  for (auto& start : starts) {
    try {
      engines.push_back(start.get());
    } catch (...) {
      failures.push_back(std::make_shared<Failure>(std::current_exception(), ""));
    }
  }
  return engines;
}

/// Every GPU that works, or else the CPU.
StartedEngines start_automatically(const EngineOptions& options, Network::Place on_host) {
  std::string reason;
  try {
    std::vector<std::shared_ptr<Failure>> failures;
    auto engines = start_side_by_side(parse_devices("cuda", options, on_host), options, on_host, failures);
    if (engines.empty()) Failure::raise_all(failures);
    for (const auto& failure : failures)
      log(LogLevel::warning, "going on without a GPU: " + failure->message());
    return {std::move(engines)};
  } catch (const Error& error) {
    reason = error.what();
  }
  log(LogLevel::info, "using the CPU, because " + reason);
  return {{std::make_shared<CpuEngine>(cores_of_rank(on_host), options)}, reason};
}

}  // namespace

StartedEngines start_engines(std::string_view devices, const EngineOptions& options, Network::Place on_host) {
  if (const char* setting = std::getenv("STIGMO_DEVICES"); devices.empty() && setting) devices = setting;
  if (devices.empty() || normalized(devices) == "auto") return start_automatically(options, on_host);
  std::vector<std::shared_ptr<Failure>> failures;
  auto engines = start_side_by_side(parse_devices(devices, options, on_host), options, on_host, failures);
  Failure::raise_all(failures);
  return {std::move(engines)};
}

}  // namespace stigmo::detail
