#include <fmt/format.h>

#include <algorithm>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/directory.hpp>
#include <thread>
#include <utility>

namespace stigmo::detail {

std::string object_name(const ObjectTraits& traits, uint64 id) {
  return traits.name.empty() ? fmt::format("{} #{}", traits.kind, id)
                             : fmt::format("{} \"{}\" #{}", traits.kind, traits.name, id);
}

Slot::Slot(std::shared_ptr<Directory> directory, uint64 id, ObjectTraits traits, Engine& engine)
    : directory_{std::move(directory)},
      id_{id},
      traits_{std::move(traits)},
      name_{object_name(traits_, id)},
      engine_{&engine} {}

Slot::~Slot() {
  account_->is_dropped = true;
  directory_->forget(id_);
}

void Slot::set_priority(int32 priority) const {
  constexpr int32 max_priority = Account::max_priority;
  if (priority < -max_priority || priority > max_priority)
    throw InputError{
        fmt::format("a priority is from {} to {}, not {}", -max_priority, max_priority, priority)};
  account_->priority = priority;
}

std::shared_ptr<void> Slot::own(void* object, Engine& engine) const {
  return {object, [executor = executor_of(engine).shared_from_this(), destroy = destroy_,
                   is_users = traits_.is_users](void* dropped) {
            executor->dispose([=] { destroy(dropped); }, is_users);
          }};
}

void Slot::fill(void* object, void (*destroy)(void*)) {
  destroy_ = destroy;
  auto owner = own(object, engine());
  const std::lock_guard lock{mutex_};
  if (!is_emptied_) object_.swap(owner);
}

std::shared_ptr<void> Slot::object() const {
  const std::thread::id caller = std::this_thread::get_id();
  std::unique_lock lock{mutex_};
  if (move_ == Move::copies) refuse_on_executor_thread("using an object while it moves");
  if (move_ != Move::none && !is_engine_thread()) {
    // After two more drains, one of which began after this call, none of the caller's tasks holds the object.
    changed_.wait(lock, [&, settled = drains_ + 2] {
      return move_ == Move::none || (drains_ >= settled && is_held_by(caller));
    });
  }
  if (!object_) throw freed_error(name_);
  std::shared_ptr<void>& reference = references_[caller];
  if (!reference) reference = {object_.get(), [owner = object_](void* /*same*/) mutable { owner.reset(); }};
  return reference;
}

void Slot::empty() {
  std::shared_ptr<void> dropped;  // after the lock, since a destructor may use this slot
  const std::lock_guard lock{mutex_};
  is_emptied_ = true;
  account_->is_dropped = true;
  object_.swap(dropped);
  references_.clear();
}

bool Slot::is_held_by(std::thread::id thread) const {
  const auto found = references_.find(thread);
  // Unlike reading the count alone, copying the pointer synchronizes with threads that have dropped their
  // copies.
  return found != references_.end() && std::shared_ptr{found->second}.use_count() > 2;
}

std::shared_ptr<void> Slot::take_when_idle() {
  using namespace std::chrono_literals;
  for (auto waited = 0us;;) {
    executor_of(engine()).fence_for(account_).get();
    std::unique_lock lock{mutex_};
    if (!object_) throw freed_error(name_);
    if (std::ranges::none_of(references_, [this](const auto& entry) { return is_held_by(entry.first); })) {
      move_ = Move::copies;
      return object_;
    }
    // The moving thread's own lock is unlikely to be released, but another thread may be in a long call.
    if (waited > (is_held_by(std::this_thread::get_id()) ? 200ms : 60s))
      throw StateError{fmt::format("{} cannot move while it is locked", name_)};
    ++drains_;
    changed_.notify_all();
    lock.unlock();
    const auto pause = 10us + waited / 16;
    std::this_thread::sleep_for(pause);
    waited += pause;
  }
}

void Slot::move_to(Engine& target, const Copy& copy) {
  refuse_on_executor_thread("moving an object");
  const std::size_t index = directory_->index_of(target);
  {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return move_ == Move::none; });
    if (&target == &engine()) return;
    directory_->refuse_if_retired(target);
    move_ = Move::waits_for_holders;
  }
  std::shared_ptr<void> moved;
  const auto finish = [&] {
    const std::lock_guard lock{mutex_};
    if (moved && !is_emptied_) {
      object_.swap(moved);
      references_.clear();
      engine_ = &target;
      ++moves_;
    }
    move_ = Move::none;
    changed_.notify_all();
  };
  try {
    const Account::Scope scope{account_};
    moved = copy(take_when_idle(), [&](void* made) { return own(made, target); });
  } catch (...) {
    finish();
    throw;
  }
  finish();
  log(LogLevel::info, fmt::format("moved {} to engine {} ({})", name_, index, target.name()));
}

}  // namespace stigmo::detail
