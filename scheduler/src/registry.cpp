#include <fmt/format.h>

#include <stigmo/engine/detail/fan_out.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/directory.hpp>
#include <stigmo/scheduler/registry.hpp>

#include "device_list.hpp"

namespace stigmo {

Registry::Registry(std::string_view devices, const EngineOptions& options)
    : Registry{Ranks{}, devices, options} {}

Registry::Registry(Ranks ranks, std::string_view devices, const EngineOptions& options) {
  if (ranks.network && ranks.network->in_job().ranks > 1) network_ = std::move(ranks.network);
  auto started = detail::start_engines(devices, options, network_.get());
  for (const auto& engine : started.engines) executors_.push_back(&executor_of(*engine));
  directory_ = std::make_shared<detail::Directory>(std::move(started.engines));
  fallback_reason_ = std::move(started.fallback_reason);
}

Registry::~Registry() { shut_down(); }

Engine& Registry::engine(std::size_t index) const {
  if (index < engine_count()) return *directory_->engines()[index];
  throw InputError{fmt::format("there is no engine {}: the registry has {}", index, engine_count())};
}

void Registry::set_placement(Placement placement) {
  const std::lock_guard lock{placement_mutex_};
  placement_ = std::move(placement);
}

std::shared_ptr<detail::Slot> Registry::place(const detail::Arrival& arrival) {
  const auto& [kind, name, own_placement] = arrival;
  std::unique_lock lock{placement_mutex_};
  const Placement placement = own_placement ? own_placement : placement_;
  lock.unlock();

  const uint64 id = next_id_++;
  Engine& chosen = placement(*this, {id, kind, name});
  const std::size_t index = directory_->index_of(chosen);
  executors_[index]->check();
  auto slot = std::make_shared<detail::Slot>(
      directory_, id,
      name.empty() ? fmt::format("{} #{}", kind, id) : fmt::format("{} \"{}\" #{}", kind, name, id), chosen);
  directory_->add(slot);
  if (detail::is_logged(detail::LogLevel::info)) {
    detail::log(detail::LogLevel::info,
                fmt::format("placed {} on engine {} ({})", slot->name(), index, chosen.name()));
  }
  return slot;
}

std::size_t Registry::object_count() const { return directory_->size(); }

void Registry::synchronize_all() { detail::synchronize_all(executors_); }

void Registry::free_all() {
  detail::refuse_on_executor_thread("free_all");
  directory_->empty();
  detail::free_all(executors_);
}

void Registry::stop() {
  detail::refuse_on_executor_thread("stop");
  shut_down();
}

void Registry::shut_down() noexcept {
  directory_->close();
  detail::stop_all(executors_);
}

}  // namespace stigmo
