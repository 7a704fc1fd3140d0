#include <stigmo/scheduler/detail/directory.hpp>
#include <utility>

namespace stigmo::detail {

Slot::Slot(std::shared_ptr<Directory> directory, uint64 id, std::string name, std::shared_ptr<Engine> engine)
    : directory_{std::move(directory)}, id_{id}, name_{std::move(name)}, engine_{std::move(engine)} {}

Slot::~Slot() { directory_->forget(id_); }

void Slot::fill(void* object, void (*destroy)(void*)) {
  std::shared_ptr<void> owner{object, [executor = executor_of(*engine_).shared_from_this(), destroy](
                                          void* dropped) { executor->dispose([=] { destroy(dropped); }); }};
  const std::lock_guard lock{mutex_};
  if (!is_emptied_) object_.swap(owner);
}

std::shared_ptr<void> Slot::object() const {
  const std::lock_guard lock{mutex_};
  if (!object_) throw freed_error(name_);
  return object_;
}

void Slot::empty() {
  std::shared_ptr<void> dropped;  // after the lock, since a destructor may use this slot
  const std::lock_guard lock{mutex_};
  is_emptied_ = true;
  object_.swap(dropped);
}

}  // namespace stigmo::detail
