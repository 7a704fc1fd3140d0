#include <stigmo/scheduler/detail/directory.hpp>
#include <utility>

namespace stigmo::detail {

std::size_t Directory::index_of(const Engine& engine) const {
  for (std::size_t index = 0; index < engines_.size(); ++index) {
    if (engines_[index].get() == &engine) return index;
  }
  throw InputError{"an object can live only on an engine of its own registry"};
}

void Directory::refuse_if_closed() const {
  if (is_closed_) throw StateError{"the registry has been stopped"};
}

void Directory::add(const std::shared_ptr<Slot>& slot) {
  const std::lock_guard lock{mutex_};
  refuse_if_closed();
  slots_.emplace(slot->id(), slot);
}

void Directory::forget(uint64 id) noexcept {
  const std::lock_guard lock{mutex_};
  slots_.erase(id);
}

std::size_t Directory::size() const {
  const std::lock_guard lock{mutex_};
  return slots_.size();
}

std::shared_ptr<void> Directory::add_named(const std::string& name, const std::shared_ptr<void>& value) {
  const std::lock_guard lock{mutex_};
  refuse_if_closed();
  return named_.try_emplace(name, value).first->second;
}

std::shared_ptr<void> Directory::find_named(const std::string& name) const {
  const std::lock_guard lock{mutex_};
  refuse_if_closed();
  const auto found = named_.find(name);
  return found == named_.end() ? nullptr : found->second;
}

void Directory::empty() {
  std::unique_lock lock{mutex_};
  const auto slots = std::exchange(slots_, {});
  const auto named = std::exchange(named_, {});
  lock.unlock();
  for (const auto& [id, known] : slots) {
    if (const auto slot = known.lock()) slot->empty();
  }
}

void Directory::close() {
  {
    const std::lock_guard lock{mutex_};
    is_closed_ = true;
  }
  empty();
}

}  // namespace stigmo::detail
