#include <fmt/core.h>

#include <future>
#include <stigmo/engine/cuda_engine.hpp>
#include <thread>

#include "cuda/cuda_device.hpp"
#include "process.hpp"

namespace stigmo {
namespace {

std::shared_ptr<detail::Executor> start_cuda_executor(int32 ordinal, const EngineOptions& options) {
  const int32 count = CudaEngine::device_count(options);
  if (ordinal < 0 || ordinal >= count) {
    throw DeviceError{fmt::format(
        "there is no device cuda:{}: {}", ordinal,
        count == 1 ? "the only one is cuda:0" : fmt::format("they are cuda:0 to cuda:{}", count - 1))};
  }
  auto executor = detail::Executor::start(
      fmt::format("cuda:{}", ordinal),
      [ordinal, limit = options.memory_limit] {
        return std::make_unique<detail::CudaDevice>(ordinal, limit);
      },
      options.memory_limit, options.start_time_limit);
  // The driver has set up its own teardown by now, so this runs before it.
  static std::once_flag exit_is_handled;
  std::call_once(exit_is_handled, detail::stop_engines_at_exit);
  return executor;
}

struct DeviceCount {
  int32 count = 0;
  std::string why_none;
};

}  // namespace

CudaEngine::CudaEngine(int32 ordinal, const EngineOptions& options)
    : Engine{start_cuda_executor(ordinal, options)} {}

int32 CudaEngine::device_count(const EngineOptions& options) {
  // A wedged driver never returns from cuInit, so the call gets a thread that can be left behind.
  std::packaged_task<DeviceCount()> count{[]() -> DeviceCount {
    try {
      return {detail::initialize_driver()};
    } catch (const Error& error) {
      return {0, error.what()};
    }
  }};
  auto answer = count.get_future();
  std::thread thread{std::move(count)};
  const bool is_in_time = answer.wait_for(options.start_time_limit) == std::future_status::ready;
  is_in_time ? thread.join() : thread.detach();
  const DeviceCount found =
      is_in_time ? answer.get()
                 : DeviceCount{0, fmt::format("the driver gave no answer within the time limit of {} ms",
                                              options.start_time_limit.count())};
  if (found.count == 0) throw DeviceError{"no CUDA device was found: " + found.why_none};
  return found.count;
}

}  // namespace stigmo
