#include "device_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <future>
#include <stigmo/engine/cpu_engine.hpp>
#include <stigmo/engine/cuda_engine.hpp>
#include <stigmo/engine/detail/log.hpp>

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

std::vector<int32> parse_devices(std::string_view list, const EngineOptions& options) {
  const std::string text = normalized(list) + ',';
  std::vector<int32> entries;
  for (std::size_t start = 0; start < text.size(); start = text.find(',', start) + 1) {
    entries.push_back(parse_device(text.substr(start, text.find(',', start) - start), list));
  }
  std::vector<int32> devices;
  for (const int32 entry : entries) {
    // Counting also for cuda:N gives one message, rather than one an engine, where there is no driver.
    const int32 gpus = entry == the_cpu ? 0 : CudaEngine::device_count(options);
    for (int32 i = 0; i < (entry == every_gpu ? gpus : 1); ++i)
      devices.push_back(entry == every_gpu ? i : entry);
    if (devices.size() > most_engines)
      throw InputError{fmt::format("a registry has at most {} engines", most_engines)};
  }
  return devices;
}

/// Returns those that started, and adds the errors of the others to `failures`.
std::vector<std::shared_ptr<Engine>> start_side_by_side(const std::vector<int32>& devices,
                                                        const EngineOptions& options,
                                                        std::vector<std::shared_ptr<Failure>>& failures) {
  const auto cpus = static_cast<int32>(std::count(devices.begin(), devices.end(), the_cpu));
  const int32 threads = cpus == 0 ? 0 : max(CpuEngine::default_threads() / cpus, 1);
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
StartedEngines start_automatically(const EngineOptions& options) {
  std::string reason;
  try {
    std::vector<std::shared_ptr<Failure>> failures;
    auto engines = start_side_by_side(parse_devices("cuda", options), options, failures);
    if (engines.empty()) Failure::raise_all(failures);
    for (const auto& failure : failures)
      log(LogLevel::warning, "going on without a GPU: " + failure->message());
    return {std::move(engines)};
  } catch (const Error& error) {
    reason = error.what();
  }
  log(LogLevel::info, "using the CPU, because " + reason);
  return {{std::make_shared<CpuEngine>(CpuEngine::default_threads(), options)}, reason};
}

}  // namespace

StartedEngines start_engines(std::string_view devices, const EngineOptions& options) {
  if (const char* setting = std::getenv("STIGMO_DEVICES"); devices.empty() && setting) devices = setting;
  if (devices.empty() || normalized(devices) == "auto") return start_automatically(options);
  std::vector<std::shared_ptr<Failure>> failures;
  auto engines = start_side_by_side(parse_devices(devices, options), options, failures);
  Failure::raise_all(failures);
  return {std::move(engines)};
}

}  // namespace stigmo::detail
