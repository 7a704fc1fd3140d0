#include <fmt/core.h>

#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/directory.hpp>
#include <thread>
#include <utility>

namespace stigmo::detail {

Slot::Slot(std::shared_ptr<Directory> directory, uint64 id, std::string name, Engine& engine)
    : directory_{std::move(directory)}, id_{id}, name_{std::move(name)}, engine_{&engine} {}

Slot::~Slot() { directory_->forget(id_); }

std::shared_ptr<void> Slot::own(void* object, Engine& engine) const {
  return {object, [executor = executor_of(engine).shared_from_this(), destroy = destroy_](void* dropped) {
            executor->dispose([=] { destroy(dropped); });
          }};
}

void Slot::fill(void* object, void (*destroy)(void*)) {
  destroy_ = destroy;
  auto owner = own(object, engine());
  const std::lock_guard lock{mutex_};
  if (!is_emptied_) object_.swap(owner);
}

std::shared_ptr<void> Slot::object() const {
  std::unique_lock lock{mutex_};
  if (is_moving_) refuse_on_executor_thread("using an object while it moves");
  has_moved_.wait(lock, [this] { return !is_moving_; });
  if (!object_) throw freed_error(name_);
  return object_;
}

void Slot::empty() {
  std::shared_ptr<void> dropped;  // after the lock, since a destructor may use this slot
  const std::lock_guard lock{mutex_};
  is_emptied_ = true;
  object_.swap(dropped);
}

std::shared_ptr<void> Slot::take_when_idle() {
  for (int attempt = 0; attempt < 200; ++attempt) {
    object();
    executor_of(engine()).drain().get();
    std::unique_lock lock{mutex_};
    if (!is_moving_ && object_.use_count() == 1) {
      is_moving_ = true;
      return object_;
    }
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds{10 * attempt});
  }
  throw StateError{fmt::format("{} cannot move while it is locked, or another thread keeps using it", name_)};
}

void Slot::move_to(Engine& target, const Copy& copy) {
  refuse_on_executor_thread("moving an object");
  const std::size_t index = directory_->index_of(target);
  if (&target == &engine()) return;
  const auto old = take_when_idle();
  std::shared_ptr<void> moved;
  const auto finish = [&] {
    const std::lock_guard lock{mutex_};
    if (moved && !is_emptied_) {
      object_.swap(moved);
      engine_ = &target;
    }
    is_moving_ = false;
    has_moved_.notify_all();
  };
  try {
    moved = copy(old, [&](void* made) { return own(made, target); });
  } catch (...) {
    finish();
    throw;
  }
  finish();
  log(LogLevel::info, fmt::format("moved {} to engine {} ({})", name_, index, target.name()));
}

}  // namespace stigmo::detail
