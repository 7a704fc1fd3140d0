#pragma once

#include <map>
#include <stigmo/engine/engine.hpp>
#include <thread>

namespace stigmo::detail {

class Directory;
class Slot;

/// What a registry knows of an object from the start.
struct ObjectTraits {
  std::string kind;
  std::string name{};  ///< from its options; may be empty
  uint64 bytes = 0;    ///< an estimate
  /// Moves the object to another engine. Null if the registry cannot, or must not.
  void (*move)(const std::shared_ptr<Slot>& slot, Engine& target) = nullptr;
  bool is_users = false;  ///< its destructor is a user's code
  bool is_split = false;
  uint64 group = 0;  ///< objects that were placed beside each other share the first one's ID here
};

/// An object's place in a registry, and all that the registry knows of it. Thread-safe.
class Slot {
 public:
  Slot(std::shared_ptr<Directory> directory, uint64 id, ObjectTraits traits, Engine& engine);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  uint64 id() const { return id_; }
  const std::string& name() const { return name_; }
  Engine& engine() const { return *engine_; }
  const ObjectTraits& traits() const { return traits_; }
  const std::shared_ptr<Account>& account() const { return account_; }
  /// How often the object has changed engines.
  int64 moves() const { return moves_; }
  /// Throws InputError for a priority that is out of range.
  void set_priority(int32 priority) const;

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
  ObjectTraits traits_;
  std::string name_;
  std::shared_ptr<Account> account_ = std::make_shared<Account>();
  std::atomic<Engine*> engine_;
  std::atomic<int64> moves_{0};
  void (*destroy_)(void*) = nullptr;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::shared_ptr<void> object_;
  /// Each thread gets the object through a reference count of its own, so that a move can tell a thread that
  /// is in the middle of a call, and must be let through, from one that starts a new call, and must wait.
  mutable std::map<std::thread::id, std::shared_ptr<void>> references_;
  enum class Move { none, waits_for_holders, copies } move_ = Move::none;
  uint64 drains_ = 0;  ///< how often a move has waited for the object's tasks
  bool is_emptied_ = false;
};

/// For messages: `grid #3`, or `grid "trail" #3`.
std::string object_name(const ObjectTraits& traits, uint64 id);

}  // namespace stigmo::detail
