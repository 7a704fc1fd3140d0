#pragma once

#include <stigmo/engine/detail/network.hpp>
#include <stigmo/scheduler/handle.hpp>
#include <stigmo/scheduler/placement.hpp>

namespace stigmo {

namespace detail {

struct Arrival {
  std::string_view kind;
  std::string_view name;
  Placement placement;
};

/// As Registry::create, for an object that wants its slot's name: `make(slot)` returns a new T.
template <class T, class Make>
Handle<T> create_in(Registry& registry, const Arrival& arrival, Make make);

}  // namespace detail

/// The processes that work together; see mpi_ranks. By default, this one alone.
struct Ranks {
  std::shared_ptr<detail::Network> network;
};

/// Owns the engines and places objects on them. Every member is safe from any thread; those that wait throw
/// StateError on an executor thread.
///
///   stigmo::Registry registry;              // every GPU, or else the CPU
///   stigmo::Registry two{"cuda:0,cuda:1"};
class Registry {
 public:
  /// Starts the engines in parallel. `devices` is "auto" or a comma list of "cpu", "cuda" (every GPU) and
  /// "cuda:N", in which an entry may repeat. Empty stands for STIGMO_DEVICES, or else "auto". Throws
  /// InputError for a wrong list, and DeviceError if a device that it names cannot be started.
  explicit Registry(std::string_view devices = {}, const EngineOptions& options = {});
  /// Every rank calls this, and waits for the others. Ranks on one machine divide its cores among them, and
  /// also the GPUs of "auto" and "cuda". Split objects then span the engines of all ranks, and every rank
  /// must make the same calls on them in the same order.
  explicit Registry(Ranks ranks, std::string_view devices = {}, const EngineOptions& options = {});
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  /// Stops every engine.
  ~Registry();

  std::size_t engine_count() const { return executors_.size(); }
  Engine& engine(std::size_t index = 0) const;
  int32 rank() const { return network_ ? network_->in_job().rank : 0; }
  int32 rank_count() const { return network_ ? network_->in_job().ranks : 1; }
  /// Why "auto" chose the CPU. Empty if it did not.
  const std::string& fallback_reason() const { return fallback_reason_; }

  /// For objects whose options name no placement. Round-robin until it is set.
  void set_placement(Placement placement);

  /// Gives an object the next ID, counting from 1, and makes it on this thread as `T(engine, arguments...)`
  /// for the engine that the placement chooses. `kind` names it in logs and errors.
  template <class T, class... Arguments>
  Handle<T> create(std::string_view kind, Arguments&&... arguments) {
    return create<T>(Placement{}, kind, std::forward<Arguments>(arguments)...);
  }
  template <class T, class... Arguments>
  Handle<T> create(const Placement& placement, std::string_view kind, Arguments&&... arguments) {
    return detail::create_in<T>(*this, {kind, {}, placement}, [&](const detail::Slot& slot) {
      return new T(slot.engine(), std::forward<Arguments>(arguments)...);
    });
  }

  std::size_t object_count() const;

  // These start on every engine before they wait for any, and throw one error that lists every failure.

  /// Waits until every device has finished all that was queued before, and throws errors not yet reported.
  void synchronize_all();
  /// Synchronizes, then frees every object and table, and all cached memory. Old handles throw StateError.
  void free_all();
  /// Refuses new work, finishes what is queued, frees everything and ends the threads. Idempotent. Errors
  /// not yet reported are logged.
  void stop();

 private:
  template <class T, class Make>
  friend Handle<T> detail::create_in(Registry& registry, const detail::Arrival& arrival, Make make);
  friend detail::Directory& directory_of(const Registry& registry) { return *registry.directory_; }
  /// Null for a process that works alone.
  friend const std::shared_ptr<detail::Network>& network_of(const Registry& registry) {
    return registry.network_;
  }

  std::shared_ptr<detail::Slot> place(const detail::Arrival& arrival);
  void shut_down() noexcept;

  std::shared_ptr<detail::Network> network_;
  std::vector<detail::Executor*> executors_;
  std::string fallback_reason_;
  std::shared_ptr<detail::Directory> directory_;
  std::atomic<uint64> next_id_{1};
  std::mutex placement_mutex_;
  Placement placement_;
};

template <class T, class Make>
Handle<T> detail::create_in(Registry& registry, const Arrival& arrival, Make make) {
  auto slot = registry.place(arrival);
  slot->fill(make(*slot), [](void* object) { delete static_cast<T*>(object); });
  return Handle<T>{std::move(slot)};
}

}  // namespace stigmo
