#pragma once

#include <stigmo/engine/engine.hpp>

namespace stigmo::detail {

class Directory;

/// An object's place in a registry, and all that the registry knows of it. Thread-safe.
class Slot {
 public:
  Slot(std::shared_ptr<Directory> directory, uint64 id, std::string name, Engine& engine);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  uint64 id() const { return id_; }
  /// For messages: `grid #3`, or `grid "trail" #3`.
  const std::string& name() const { return name_; }
  Engine& engine() const { return *engine_; }

  /// Takes `object` over; `destroy` will get it on the engine's thread.
  void fill(void* object, void (*destroy)(void*));
  /// Waits out a move. Throws StateError once emptied.
  std::shared_ptr<void> object() const;
  void empty();

  /// Takes over a new object on the target of a move, as `fill` does.
  using Own = std::function<std::shared_ptr<void>(void*)>;
  using Copy = std::function<std::shared_ptr<void>(const std::shared_ptr<void>& old, const Own& own)>;
  /// Puts what `copy` returns in the object's place. `copy` gets the object once no task or caller holds it.
  /// If it throws, the object stays where it was.
  void move_to(Engine& target, const Copy& copy);

 private:
  std::shared_ptr<void> own(void* object, Engine& engine) const;
  std::shared_ptr<void> take_when_idle();

  std::shared_ptr<Directory> directory_;
  uint64 id_;
  std::string name_;
  std::atomic<Engine*> engine_;
  void (*destroy_)(void*) = nullptr;

  mutable std::mutex mutex_;
  mutable std::condition_variable has_moved_;
  std::shared_ptr<void> object_;
  bool is_moving_ = false;
  bool is_emptied_ = false;
};

}  // namespace stigmo::detail
