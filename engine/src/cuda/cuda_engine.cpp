#include <fmt/format.h>

#include <future>
#include <stigmo/engine/cuda_engine.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <thread>

#include "cuda/cuda_device.hpp"
#include "executor/process.hpp"
#include "executor/spin.hpp"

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
  std::packaged_task<Answer()> task{[ask] { return ask(detail::initialize_driver()); }};
  std::future<Answer> answer = task.get_future();
  std::thread thread = detail::start_thread([&] { return std::thread{std::move(task)}; });
  const std::string no_device = "no CUDA device was found: ";
  if (!detail::is_ready_within(answer, options.start_time_limit)) {
    thread.detach();
    throw DeviceError{fmt::format("{}the driver gave no answer within the time limit of {} ms", no_device,
                                  options.start_time_limit.count())};
  }
  thread.join();
  try {
    return answer.get();
  } catch (const Error& error) {
    throw DeviceError{no_device + error.what()};
  }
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
  const PrimaryContext context{device_at(ordinal)};
  const ContextScope scope{context.get()};
  work();
}

}  // namespace stigmo
