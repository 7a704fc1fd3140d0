#pragma once

#include <map>
#include <set>
#include <stigmo/scheduler/detail/slot.hpp>
#include <unordered_map>

namespace stigmo::detail {

/// What a registry holds, and its handles share: the engines, the live objects by ID, and engine-independent
/// values by name. Thread-safe.
class Directory {
 public:
  explicit Directory(std::vector<std::shared_ptr<Engine>> engines) : engines_{std::move(engines)} {}

  const std::vector<std::shared_ptr<Engine>>& engines() const { return engines_; }
  /// Throws InputError for an engine of another registry.
  std::size_t index_of(const Engine& engine) const;

  /// From now on the engine gets no object.
  void retire(const Engine& engine);
  bool is_retired(const Engine& engine) const;
  /// Throws StateError.
  void refuse_if_retired(const Engine& engine) const;
  /// Whether the engine is neither retired nor failed.
  bool is_in_service(const Engine& engine) const { return !is_retired(engine) && !engine.has_failed(); }
  /// Returns true only the first time that an engine is passed over.
  bool note_excluded(const Engine& engine);

  /// Throws StateError once closed, or if the slot's engine is retired.
  void add(const std::shared_ptr<Slot>& slot);
  void forget(uint64 id) noexcept;
  std::size_t size() const;
  /// In the order of their IDs.
  std::vector<std::shared_ptr<Slot>> slots() const;
  /// Null if there is none.
  std::shared_ptr<Slot> find(uint64 id) const;

  /// Keeps `value` until the next `empty`, unless the name is taken. Returns the value now stored under the
  /// name.
  std::shared_ptr<void> add_named(const std::string& name, const std::shared_ptr<void>& value);
  /// Null if there is none.
  std::shared_ptr<void> find_named(const std::string& name) const;

  /// Empties every slot and drops every name.
  void empty();
  /// Empties, and refuses additions from then on.
  void close();

 private:
  void refuse_if_closed() const;

  const std::vector<std::shared_ptr<Engine>> engines_;
  mutable std::mutex mutex_;
  std::unordered_map<uint64, std::weak_ptr<Slot>> slots_;
  std::map<std::string, std::shared_ptr<void>> named_;
  std::set<const Engine*> retired_;
  std::set<const Engine*> excluded_;
  bool is_closed_ = false;
};

}  // namespace stigmo::detail
