#include "device_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <future>
#include <iterator>
#include <sstream>
#include <stigmo/engine/cpu_engine.hpp>
#include <stigmo/engine/cuda_engine.hpp>
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/gpu_sharing.hpp>
#include <thread>

namespace stigmo::detail {
namespace {

// A device is a GPU's ordinal, or one of these.
constexpr int32 the_cpu = -1;
constexpr int32 every_gpu = -2;

constexpr std::size_t max_engines = 256;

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

/// This rank's share of the GPUs that it sees. A launcher may show each rank all of its machine's GPUs, or
/// only some. A rank that wants none, or finds none, still takes part in the all-gather, since the others
/// wait for it.
std::vector<int32> share_of_gpus(bool wants_any, const EngineOptions& options, Network* network) {
  std::vector<std::string> own;
  std::exception_ptr failure;
  try {
    if (wants_any) own = gpu_uuids(options);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  std::vector<std::vector<std::string>> seen{own};
  if (network) {
    seen.clear();
    for (const Bytes& list : all_gather(*network, fmt::format("{}", fmt::join(own, " ")))) {
      std::istringstream words{list};
      seen.emplace_back(std::istream_iterator<std::string>{words}, std::istream_iterator<std::string>{});
    }
  }
  if (failure) std::rethrow_exception(failure);
  return share_gpus(seen)[network ? network->in_job().rank : 0];
}

/// A launcher may or may not have bound each rank to cores of its own.
int32 cores_of_rank(Network::Place on_host) {
  const int32 share = max(static_cast<int32>(std::thread::hardware_concurrency()) / on_host.ranks, 1);
  return on_host.ranks == 1 ? CpuEngine::default_threads() : min(CpuEngine::default_threads(), share);
}

std::vector<int32> parse_devices(std::string_view list, const EngineOptions& options, Network* network) {
  const std::string text = normalized(list) + ',';
  std::vector<int32> entries;
  for (std::size_t start = 0; start < text.size(); start = text.find(',', start) + 1) {
    entries.push_back(parse_device(text.substr(start, text.find(',', start) - start), list));
  }
  const std::vector<int32> share =
      share_of_gpus(std::ranges::count(entries, every_gpu) != 0, options, network);
  std::vector<int32> devices;
  for (const int32 entry : entries) {
    // Where there is no driver, counting devices here gives one error rather than one for each engine.
    if (entry >= 0) CudaEngine::device_count(options);
    if (entry == every_gpu) {
      devices.insert(devices.end(), share.begin(), share.end());
    } else {
      devices.push_back(entry);
    }
    if (devices.size() > max_engines)
      throw InputError{fmt::format("a registry has at most {} engines", max_engines)};
  }
  return devices;
}

/// Engines on one device are labelled with their index in the registry.
EngineOptions options_of_engine(const std::vector<int32>& devices, std::size_t index, ListOptions list) {
  EngineOptions options = list.all[list.is_for_each ? index : 0];
  const bool is_labelled = !options.label.empty();
  const int32 device = devices[index];
  if (is_labelled ? !list.is_for_each && devices.size() > 1 : std::ranges::count(devices, device) > 1) {
    const std::string name = device == the_cpu ? "cpu" : fmt::format("cuda:{}", device);
    options.label = fmt::format("{} (engine {})", is_labelled ? options.label : name, index);
  }
  return options;
}

/// Returns the engines that started, and adds the errors of the others to `failures`.
std::vector<std::shared_ptr<Engine>> start_side_by_side(const std::vector<int32>& devices, ListOptions list,
                                                        Network::Place on_host,
                                                        std::vector<std::shared_ptr<Failure>>& failures) {
  const auto cpus = static_cast<int32>(std::count(devices.begin(), devices.end(), the_cpu));
  const int32 threads = cpus == 0 ? 0 : max(cores_of_rank(on_host) / cpus, 1);
  std::vector<std::future<std::shared_ptr<Engine>>> starts;
  starts.reserve(devices.size());
  for (const int32 device : devices) {
    const EngineOptions options = options_of_engine(devices, starts.size(), list);
    const auto start = [=]() -> std::shared_ptr<Engine> {
      if (device == the_cpu)
        return std::make_shared<CpuEngine>(options.threads == 0 ? threads : options.threads, options);
      return std::make_shared<CudaEngine>(device, options);
    };
    starts.push_back(start_thread([&] { return std::async(std::launch::async, start); }));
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
StartedEngines start_automatically(const EngineOptions& options, Network* network, Network::Place on_host) {
  std::string reason;
  try {
    std::vector<std::shared_ptr<Failure>> failures;
    auto engines =
        start_side_by_side(parse_devices("cuda", options, network), {{&options, 1}}, on_host, failures);
    std::erase_if(engines, [&](const std::shared_ptr<Engine>& engine) {
      try {
        require_loadable_kernels(*engine);
        return false;
      } catch (const Error&) {
        failures.push_back(std::make_shared<Failure>(std::current_exception(), ""));
        return true;
      }
    });
    if (engines.empty()) Failure::raise_all(failures);
    for (const auto& failure : failures)
      log(LogLevel::warning, "going on without a GPU: " + failure->message());
    return {std::move(engines)};
  } catch (const Error& error) {
    reason = error.what();
  }
  log(LogLevel::info, "using the CPU, because " + reason);
  return {
      {std::make_shared<CpuEngine>(options.threads == 0 ? cores_of_rank(on_host) : options.threads, options)},
      reason};
}

}  // namespace

StartedEngines start_engines(std::string_view devices, ListOptions options, Network* network) {
  const Network::Place on_host = network ? network->on_host() : Network::Place{};
  if (const char* setting = std::getenv("STIGMO_DEVICES"); devices.empty() && setting) devices = setting;
  const bool is_automatic = devices.empty() || normalized(devices) == "auto";
  if (is_automatic && options.is_for_each)
    throw InputError{"options for each engine need a list of devices, and \"auto\" is none"};
  if (is_automatic) return start_automatically(options.all[0], network, on_host);
  const std::vector<int32> listed =
      parse_devices(devices, options.all.empty() ? EngineOptions{} : options.all[0], network);
  if (options.is_for_each && options.all.size() != listed.size()) {
    throw InputError{fmt::format("the device list \"{}\" makes {} engines, but there are options for {}",
                                 devices, listed.size(), options.all.size())};
  }
  std::vector<std::shared_ptr<Failure>> failures;
  auto engines = start_side_by_side(listed, options, on_host, failures);
  Failure::raise_all(failures);
  return {std::move(engines)};
}

}  // namespace stigmo::detail
