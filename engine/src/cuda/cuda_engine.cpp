#include <fmt/format.h>

#include <future>
#include <stigmo/engine/cuda_engine.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <thread>
#include <variant>

#include "cuda/cuda_device.hpp"
#include "executor/process.hpp"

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
      options);
  // The driver has set up its own teardown by now, so this runs before it.
  static std::once_flag exit_is_handled;
  std::call_once(exit_is_handled, detail::stop_engines_at_exit);
  return executor;
}

/// Starts the driver and returns `ask(device count)`. Throws DeviceError if there is no device.
template <class Answer>
Answer ask_driver(const EngineOptions& options, Answer (*ask)(int32)) {
  // A wedged driver never returns from cuInit, so the call gets a thread that can be left behind.
  std::packaged_task<std::variant<Answer, std::string>()> task{[ask]() -> std::variant<Answer, std::string> {
    try {
      return ask(detail::initialize_driver());
    } catch (const Error& error) {
      return error.what();
    }
  }};
  auto future = task.get_future();
  std::thread thread = detail::start_thread([&] { return std::thread{std::move(task)}; });
  const bool is_in_time = future.wait_for(options.start_time_limit) == std::future_status::ready;
  is_in_time ? thread.join() : thread.detach();
  const auto answer = is_in_time ? future.get()
                                 : fmt::format("the driver gave no answer within the time limit of {} ms",
                                               options.start_time_limit.count());
  if (const auto* why_none = std::get_if<std::string>(&answer))
    throw DeviceError{"no CUDA device was found: " + *why_none};
  return std::get<Answer>(answer);
}

}  // namespace

CudaEngine::CudaEngine(int32 ordinal, const EngineOptions& options)
    : Engine{start_cuda_executor(ordinal, options)} {}

int32 CudaEngine::device_count(const EngineOptions& options) {
  return ask_driver<int32>(options, [](int32 count) { return count; });
}

std::vector<std::string> detail::gpu_uuids(const EngineOptions& options) {
  return ask_driver<std::vector<std::string>>(options, [](int32 count) {
    std::vector<std::string> uuids;
    for (int32 ordinal = 0; ordinal < count; ++ordinal) uuids.push_back(device_uuid(ordinal));
    return uuids;
  });
}

void detail::with_current_gpu(int32 ordinal, const std::function<void()>& work) {
  initialize_driver();
  CUdevice device = 0;
  CUcontext context = nullptr;
  driver().DeviceGet(&device, ordinal);
  driver().DevicePrimaryCtxRetain(&context, device);
  const std::shared_ptr<void> retained{
      context, [device](void* /*same*/) { driver().DevicePrimaryCtxRelease.or_log(device); }};
  const ContextScope scope{context};
  work();
}

}  // namespace stigmo
