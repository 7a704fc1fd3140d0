#include <fmt/core.h>

#include <stigmo/engine/detail/fan_out.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/directory.hpp>
#include <stigmo/scheduler/registry.hpp>

#include "device_list.hpp"

namespace stigmo {

Registry::Registry(std::string_view devices, const EngineOptions& options)
    : directory_{std::make_shared<detail::Directory>()} {
  auto started = detail::start_engines(devices, options);
  engines_ = std::move(started.engines);
  fallback_reason_ = std::move(started.fallback_reason);
  for (const auto& engine : engines_) executors_.push_back(&executor_of(*engine));
}

Registry::~Registry() { shut_down(); }

Engine& Registry::engine(std::size_t index) const {
  if (index < engines_.size()) return *engines_[index];
  throw InputError{fmt::format("there is no engine {}: the registry has {}", index, engines_.size())};
}

std::shared_ptr<detail::Slot> Registry::place(std::string_view kind) {
  const uint64 id = next_id_++;
  const std::size_t index = (id - 1) % engines_.size();
  executors_[index]->check();
  auto slot =
      std::make_shared<detail::Slot>(directory_, id, fmt::format("{} #{}", kind, id), engines_[index]);
  directory_->add(slot);
  if (detail::is_logged(detail::LogLevel::info)) {
    detail::log(detail::LogLevel::info,
                fmt::format("placed {} on engine {} ({})", slot->name(), index, slot->engine().name()));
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
