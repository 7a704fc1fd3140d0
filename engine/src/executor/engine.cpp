#include <fmt/format.h>

#include <stigmo/engine/detail/fan_out.hpp>
#include <stigmo/engine/engine.hpp>

#include "executor/cuda_access.hpp"

namespace stigmo {
namespace {

void require_cuda_streams(const Engine& engine) {
  if (engine.info().kind == EngineKind::cuda) return;
  throw InputError{fmt::format("engine {} cannot be ordered with a CUDA stream: synchronize instead",
                               engine.info().label)};
}

}  // namespace

Engine::~Engine() { detail::stop_all({executor_.get()}); }

void Engine::synchronize() { detail::synchronize_all({executor_.get()}); }
void Engine::free_all() { detail::free_all({executor_.get()}); }

void Engine::stop() {
  detail::refuse_on_executor_thread("stop");
  detail::stop_all({executor_.get()});
}

void Engine::trim() {
  detail::refuse_on_executor_thread("trim");
  executor_->drain().get();
  executor_->reclaim();
}

void Engine::order_after(CudaStream stream) {
  require_cuda_streams(*this);
  std::shared_ptr<detail::Event> event;
  executor_->with_device([&](detail::Device& device) { event = device.cuda()->record_on(stream); });
  executor_->submit({.uses_anything = true},
                    [event](detail::Device& device) { device.wait(detail::Stream::compute, event); });
}

void Engine::order_before(CudaStream stream) {
  require_cuda_streams(*this);
  detail::refuse_on_executor_thread("order_before");
  // An event that is not yet recorded counts as reached, so it is handed over only afterwards.
  const auto event = executor_->ask(
      {.uses_anything = true}, [](detail::Device& device) { return device.record(detail::Stream::compute); });
  executor_->with_device([&](detail::Device& device) { device.cuda()->wait_on(stream, event); });
}

CudaStream Engine::stream_of(detail::Device& device) {
  return device.cuda() ? device.cuda()->stream() : nullptr;
}

void detail::require_loadable_kernels(Engine& engine) try {
  executor_of(engine).with_device([](Device& device) { device.cuda()->require_loadable_kernels(); });
} catch (const Error&) {
  Failure{std::current_exception(), "cannot use " + engine.info().label}.raise();
}

bool has_peer_access(const Engine& to, const Engine& from) {
  if (to.info().kind != from.info().kind) return false;
  bool has_access = true;
  executor_of(from).with_device([&](detail::Device& device) {
    if (device.cuda()) has_access = device.cuda()->can_be_read_by(to.info().ordinal);
  });
  return has_access;
}

}  // namespace stigmo
