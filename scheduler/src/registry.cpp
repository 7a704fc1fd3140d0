#include <fmt/format.h>

#include <stigmo/engine/detail/fan_out.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/directory.hpp>
#include <stigmo/scheduler/registry.hpp>

#include "balancer.hpp"
#include "device_list.hpp"
#include "failover.hpp"

namespace stigmo {

Registry::Registry(std::string_view devices, const EngineOptions& options)
    : Registry{Ranks{}, devices, options} {}

Registry::Registry(Ranks ranks, std::string_view devices, const EngineOptions& options) {
  start(std::move(ranks), devices, {&options, 1}, false);
}

void Registry::start(Ranks ranks, std::string_view devices, std::span<const EngineOptions> options,
                     bool is_for_each) {
  if (ranks.network && ranks.network->in_job().ranks > 1) network_ = std::move(ranks.network);
  auto started = detail::start_engines(devices, {options, is_for_each}, network_.get());
  for (const auto& engine : started.engines) executors_.push_back(&executor_of(*engine));
  directory_ = std::make_shared<detail::Directory>(std::move(started.engines));
  balancer_ = std::make_shared<detail::Balancer>();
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

Placement Registry::placement() {
  const std::lock_guard lock{placement_mutex_};
  return placement_;
}

std::shared_ptr<detail::Slot> Registry::place(detail::Arrival arrival,
                                              const std::function<void(detail::Slot&)>& fill) {
  const Placement chosen = (arrival.placement ? arrival.placement : placement())
                               .matching(arrival.traits.kind, arrival.traits.name);
  const uint64 id = next_id_++;
  const auto companion = chosen.companion_ == 0 ? nullptr : directory_->find(chosen.companion_);
  arrival.traits.group = companion ? companion->traits().group : id;
  if (chosen.is_pinned_) arrival.traits.move = nullptr;

  std::shared_ptr<detail::Slot> placed;
  detail::place_with_failover(*this, id, arrival, chosen, [&](Engine& engine) {
    auto slot = std::make_shared<detail::Slot>(directory_, id, arrival.traits, engine);
    directory_->add(slot);
    const detail::Account::Scope scope{slot->account()};
    fill(*slot);
    placed = slot;
  });
  if (detail::is_logged(detail::LogLevel::info)) {
    detail::log(detail::LogLevel::info,
                fmt::format("placed {} on engine {} ({})", placed->name(),
                            directory_->index_of(placed->engine()), placed->engine().name()));
  }
  return placed;
}

std::size_t Registry::object_count() const { return directory_->size(); }

std::vector<ObjectInfo> Registry::objects() const {
  std::vector<ObjectInfo> objects;
  for (const auto& slot : directory_->slots()) {
    const detail::Account& account = *slot->account();
    objects.push_back({slot->id(), slot->traits().kind, slot->traits().name, &slot->engine(), account.bytes,
                       account.busy_seconds, account.priority});
  }
  return objects;
}

std::size_t Registry::rebalance() {
  detail::refuse_on_executor_thread("rebalancing");
  return balancer_->rebalance(*directory_);
}

void Registry::retire(Engine& engine) {
  detail::refuse_on_executor_thread("retiring an engine");
  detail::evacuate(*this, engine, placement());
}

void Registry::cancel_all() noexcept {
  for (detail::Executor* executor : executors_) executor->cancel_runs();
}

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
