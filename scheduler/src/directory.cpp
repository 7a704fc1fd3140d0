#include <stigmo/scheduler/detail/directory.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

StateError retired_error(const Engine& engine) {
  return StateError{"engine " + engine.info().label + " is retired, and takes no more objects"};
}

}  // namespace

std::size_t Directory::index_of(const Engine& engine) const {
  for (std::size_t index = 0; index < engines_.size(); ++index) {
    if (engines_[index].get() == &engine) return index;
  }
  throw InputError{"an object can live only on an engine of its own registry"};
}

void Directory::refuse_if_closed() const {
  if (is_closed_) throw StateError{"the registry has been stopped"};
}

void Directory::retire(const Engine& engine) {
  const std::lock_guard lock{mutex_};
  refuse_if_closed();
  retired_.insert(&engine);
}

bool Directory::is_retired(const Engine& engine) const {
  const std::lock_guard lock{mutex_};
  return retired_.contains(&engine);
}

void Directory::refuse_if_retired(const Engine& engine) const {
  if (is_retired(engine)) throw retired_error(engine);
}

bool Directory::note_excluded(const Engine& engine) {
  const std::lock_guard lock{mutex_};
  return excluded_.insert(&engine).second;
}

void Directory::add(const std::shared_ptr<Slot>& slot) {
  const std::lock_guard lock{mutex_};
  refuse_if_closed();
  if (retired_.contains(&slot->engine())) throw retired_error(slot->engine());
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

std::vector<std::shared_ptr<Slot>> Directory::slots() const {
  std::vector<std::shared_ptr<Slot>> all;  // before the lock, since a slot's destructor takes that
  const std::lock_guard lock{mutex_};
  all.reserve(slots_.size());
  for (const auto& [id, known] : slots_) {
    if (auto slot = known.lock()) all.push_back(std::move(slot));
  }
  std::ranges::sort(all, {}, &Slot::id);
  return all;
}

std::shared_ptr<Slot> Directory::find(uint64 id) const {
  const std::lock_guard lock{mutex_};
  const auto found = slots_.find(id);
  return found == slots_.end() ? nullptr : found->second.lock();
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
