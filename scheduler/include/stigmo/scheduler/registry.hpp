#pragma once

#include <stigmo/engine/detail/network.hpp>
#include <stigmo/scheduler/handle.hpp>
#include <stigmo/scheduler/placement.hpp>

namespace stigmo {

namespace detail {

class Balancer;

struct Arrival {
  ObjectTraits traits;
  Placement placement;
  bool allocates_later = false;  ///< so making it does not show whether its bytes fit
  bool can_retry = true;         ///< after an engine has refused it, it can be made again for another
};

/// As Registry::create, for an object that wants its slot's name: `make(slot)` returns a new T.
template <class T, class Make>
Handle<T> create_in(Registry& registry, Arrival arrival, Make make);

/// Whether T has the constructor that Handle::move_to needs, rather than one that takes just anything.
template <class T>
concept Movable =
    !std::is_constructible_v<T, Engine&, const Arrival&> && std::is_constructible_v<T, Engine&, const T&>;

}  // namespace detail

/// The processes that work together; see mpi_ranks. By default, this one alone.
struct Ranks {
  std::shared_ptr<detail::Network> network;
};

/// An entry of Registry::objects.
struct ObjectInfo {
  uint64 id = 0;
  std::string kind;
  std::string name;          ///< from its options; may be empty
  Engine* engine = nullptr;  ///< of a split object, that of this process's first strip
  uint64 bytes = 0;          ///< of device memory, without the neighbor tables that objects share
  double busy_seconds = 0;   ///< its part of its engines' busy time
  int32 priority = 0;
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
  // The same with options for each engine of the list, which cannot be "auto". These are templates only so
  // that `{}` still selects the constructors above.
  //
  //   stigmo::Registry mixed{"cuda:0,cpu", {{.weight = 20}, {.threads = 4}}};
  template <class = void>
  Registry(std::string_view devices, const std::vector<EngineOptions>& options)
      : Registry{Ranks{}, devices, options} {}
  template <class = void>
  Registry(Ranks ranks, std::string_view devices, const std::vector<EngineOptions>& options) {
    start(std::move(ranks), devices, options, true);
  }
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
    detail::Arrival arrival{{std::string{kind}}, placement};
    arrival.traits.is_users = true;
    if constexpr (detail::Movable<T>)
      arrival.traits.move = [](const std::shared_ptr<detail::Slot>& slot, Engine& to) {
        Handle<T>{slot}.move_to(to);
      };
    // The first try may use up an argument that is moved.
    arrival.can_retry = ((std::is_reference_v<Arguments> || std::is_trivially_copyable_v<Arguments>) && ...);
    return detail::create_in<T>(*this, std::move(arrival), [&](const detail::Slot& slot) {
      return new T(slot.engine(), std::forward<Arguments>(arguments)...);
    });
  }

  std::size_t object_count() const;
  /// The live objects, in the order of their IDs.
  std::vector<ObjectInfo> objects() const;

  // These two move objects as `move_to` does, so they wait for those objects' work and invalidate their
  // views.

  /// Moves objects so that the engines need equal times for the work that each object has had since the last
  /// call. Returns how many have moved. An engine's speed is judged by its weight at first, and then by
  /// measurement.
  std::size_t rebalance();
  /// Gives the engine no more objects, and moves its objects to the others. If some cannot move, it moves the
  /// rest and throws one StateError that lists them.
  void retire(Engine& engine);

  /// Cancels every run that is queued or under way, as Run::cancel does. It does not wait.
  void cancel_all() noexcept;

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
  friend Handle<T> detail::create_in(Registry& registry, detail::Arrival arrival, Make make);
  friend detail::Directory& directory_of(const Registry& registry) { return *registry.directory_; }
  /// Null for a process that works alone.
  friend const std::shared_ptr<detail::Network>& network_of(const Registry& registry) {
    return registry.network_;
  }

  void start(Ranks ranks, std::string_view devices, std::span<const EngineOptions> options, bool is_for_each);
  Placement placement();
  std::shared_ptr<detail::Slot> place(detail::Arrival arrival,
                                      const std::function<void(detail::Slot&)>& fill);
  void shut_down() noexcept;

  std::shared_ptr<detail::Network> network_;
  std::vector<detail::Executor*> executors_;
  std::string fallback_reason_;
  std::shared_ptr<detail::Directory> directory_;
  std::shared_ptr<detail::Balancer> balancer_;
  std::atomic<uint64> next_id_{1};
  std::mutex placement_mutex_;
  Placement placement_;
};

template <class T, class Make>
Handle<T> detail::create_in(Registry& registry, Arrival arrival, Make make) {
  return Handle<T>{registry.place(std::move(arrival), [&](Slot& slot) {
    slot.fill(make(slot), [](void* object) { delete static_cast<T*>(object); });
  })};
}

}  // namespace stigmo
