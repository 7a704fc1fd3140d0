#pragma once

#include <stigmo/engine/engine.hpp>

namespace stigmo::detail {

class Directory;

/// An object's place in a registry, and all that the registry knows of it.
class Slot {
 public:
  Slot(std::shared_ptr<Directory> directory, uint64 id, std::string name, std::shared_ptr<Engine> engine);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  uint64 id() const { return id_; }
  /// For messages: `grid #3`, or `grid "trail" #3`.
  const std::string& name() const { return name_; }
  Engine& engine() const { return *engine_; }

  /// Takes `object` over; `destroy` will get it on the engine's thread.
  void fill(void* object, void (*destroy)(void*));
  /// Throws StateError once emptied.
  std::shared_ptr<void> object() const;
  void empty();

 private:
  std::shared_ptr<Directory> directory_;
  uint64 id_;
  std::string name_;
  std::shared_ptr<Engine> engine_;
  mutable std::mutex mutex_;
  std::shared_ptr<void> object_;
  bool is_emptied_ = false;
};

}  // namespace stigmo::detail
