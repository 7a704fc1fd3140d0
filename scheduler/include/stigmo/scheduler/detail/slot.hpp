#pragma once

#include <map>
#include <stigmo/engine/engine.hpp>
#include <thread>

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

  /// Takes ownership of `object`, which is later passed to `destroy` on the engine's thread.
  void fill(void* object, void (*destroy)(void*));
  /// Waits for any move to end. Throws StateError once the slot is emptied.
  std::shared_ptr<void> object() const;
  void empty();

  /// Takes ownership of a new object on the target of a move, as `fill` does.
  using Own = std::function<std::shared_ptr<void>(void*)>;
  using Copy = std::function<std::shared_ptr<void>(const std::shared_ptr<void>& old, const Own& own)>;
  /// Puts what `copy` returns in the object's place. `copy` gets the object once no task or caller holds it.
  /// If it throws, the object stays where it was.
  void move_to(Engine& target, const Copy& copy);

 private:
  std::shared_ptr<void> own(void* object, Engine& engine) const;
  /// Waits until nothing holds the object, and returns it. The caller must have set `move_`.
  std::shared_ptr<void> take_when_idle();
  /// Whether that thread, or a task that it has queued, holds the object.
  bool is_held_by(std::thread::id thread) const;

  std::shared_ptr<Directory> directory_;
  uint64 id_;
  std::string name_;
  std::atomic<Engine*> engine_;
  void (*destroy_)(void*) = nullptr;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::shared_ptr<void> object_;
  /// Each thread gets the object through a reference count of its own, so that a move can tell a thread that
  /// is in the middle of a call, and must be let through, from one that starts a new call, and must wait.
  mutable std::map<std::thread::id, std::shared_ptr<void>> references_;
  enum class Move { none, waits_for_holders, copies } move_ = Move::none;
  uint64 drains_ = 0;  ///< how often a move has waited for the engine's queue
  bool is_emptied_ = false;
};

}  // namespace stigmo::detail
