#pragma once

#include <stigmo/scheduler/detail/slot.hpp>

namespace stigmo {

template <class T>
class Handle;

namespace detail {

template <class T>
struct Part;

/// A handle on a part of another object, which shares the whole object's ID and lifetime. `select` gets the
/// whole object and returns a std::shared_ptr to the part.
template <class T, class Whole, class Select>
Handle<T> part_of(const Handle<Whole>& whole, Select select);

/// Handle::move_to in two stages: `make(old)` returns a new T, and `fill` gets shared pointers to the old and
/// the new.
template <class T, class Make, class Fill>
void move_object(const Handle<T>& handle, Engine& engine, const Make& make, const Fill& fill);

}  // namespace detail

/// Shares ownership of an object in a registry. The object is destroyed on its engine's thread, after the
/// work queued there, when the last handle is dropped or at `free_all` or `stop`.
template <class T>
class Handle {
 public:
  Handle() = default;
  explicit Handle(std::shared_ptr<detail::Slot> slot) : slot_{std::move(slot)} {}

  /// Keeps the object alive for as long as the result is held. Throws StateError if it has been freed.
  std::shared_ptr<T> lock() const { return part_ ? part_() : std::static_pointer_cast<T>(slot().object()); }
  std::shared_ptr<T> operator->() const { return lock(); }

  uint64 id() const { return slot().id(); }
  const std::string& name() const { return slot().name(); }
  Engine& engine() const { return slot().engine(); }

  /// From −4 to 4, and 0 at first. When objects compete for an engine, each level doubles an object's share
  /// of the time, and the higher level goes first.
  void set_priority(int32 priority) const { slot().set_priority(priority); }

  /// Waits for the object's queued work, and replaces it by `T(engine, old)` on another engine of its
  /// registry. Every handle follows, and calls from other threads wait meanwhile. If that throws, nothing has
  /// changed.
  void move_to(Engine& engine) const {
    detail::move_object(
        *this, engine, [&](const T& old) { return new T(engine, old); }, [](const auto&, const auto&) {});
  }

 private:
  template <class Selected, class Whole, class Select>
  friend Handle<Selected> detail::part_of(const Handle<Whole>& whole, Select select);
  template <class Moved, class Make, class Fill>
  friend void detail::move_object(const Handle<Moved>& handle, Engine& engine, const Make& make,
                                  const Fill& fill);

  detail::Slot& slot() const {
    if (!slot_) throw StateError{"this handle is empty, or has been moved from"};
    return *slot_;
  }

  std::shared_ptr<detail::Slot> slot_;
  std::function<std::shared_ptr<T>()> part_;
};

template <class T, class Whole, class Select>
Handle<T> detail::part_of(const Handle<Whole>& whole, Select select) {
  Handle<T> part{whole.slot_};
  part.part_ = [whole, select] {
    const std::shared_ptr<Whole> locked = whole.lock();
    return std::shared_ptr<T>{locked, select(*locked).get()};
  };
  return part;
}

template <class T, class Make, class Fill>
void detail::move_object(const Handle<T>& handle, Engine& engine, const Make& make, const Fill& fill) {
  if (handle.part_) throw InputError{"a part of " + handle.name() + " moves only with the whole"};
  if constexpr (std::is_convertible_v<T*, Part<T>*>) {
    if (!handle->engine_rank.is_alone())
      throw InputError{handle.name() + " is split over all engines, and cannot move to one"};
  }
  handle.slot().move_to(engine, [&](const std::shared_ptr<void>& old, const Slot::Own& own) {
    const auto typed = std::static_pointer_cast<T>(old);
    auto made = std::static_pointer_cast<T>(own(make(std::as_const(*typed))));
    fill(typed, made);
    return made;
  });
}

}  // namespace stigmo
