#pragma once

#include <stigmo/engine/detail/completion.hpp>
#include <stigmo/engine/detail/device.hpp>

namespace stigmo::detail {

class Executor;

/// Owns memory of an engine, and queues its free when destroyed, on any thread. `free_all` and `stop` free
/// the memory earlier, so use it only in tasks whose plan lists a Resource made before the allocation.
///
/// A task of that engine may also make and drop allocations, even while the engine stops. An allocation that
/// a task drops is freed at once, in the compute stream's order, so no other stream may still be using it. In
/// a user's task the free is queued as usual, since later tasks may hold raw pointers to the memory.
class Allocation {
 public:
  Allocation() = default;
  /// Uninitialized on the device, zeroed on the host. Throws OutOfMemory, which names `purpose`.
  Allocation(Executor& executor, uint64 bytes, const std::string& purpose, Space space = Space::device);

  template <class T>
  T* as() const {
    return static_cast<T*>(data_.get());
  }

 private:
  std::shared_ptr<void> data_;
};

/// Something that tasks read and write: the unit of lifetime, of failure and of ordering between streams.
class Resource {
 public:
  Resource(Executor& executor, std::string name);
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;

  Executor& executor() const { return *executor_; }
  const std::string& name() const { return name_; }

  bool is_freed() const;
  /// The failure of the work that should have written it, or null.
  std::shared_ptr<Failure> failure() const;
  /// Throws StateError if the resource is freed, or else its failure if it has one.
  void check() const;
  /// As `check`, but a failure that allows reading is not thrown. Returns whether there is such a failure.
  bool check_readable() const;

 private:
  friend class Batcher;
  friend class Issuer;

  std::shared_ptr<Executor> executor_;
  std::string name_;
  uint64 epoch_;
  std::atomic<bool> failed_{false};
  std::shared_ptr<Failure> failure_;  // written once, before failed_

  // The resource's last use. Only the executor thread touches these.
  Stream stream_ = Stream::compute;
  std::shared_ptr<Event> last_use_;
  bool changes_streams_ = false;
  // The Batcher's turn after the last held task that uses the resource, and after the last that writes it.
  uint64 used_until_ = 0;
  uint64 written_until_ = 0;
};

StateError freed_error(const std::string& name);

/// A resource that views can refer to.
class Storage : public Resource {
 public:
  using Resource::Resource;

  Space space = Space::device;
  bool moves = false;  ///< tasks change `data`, so only tasks may read it
  std::byte* data = nullptr;
  std::atomic<bool> is_disowned{false};  ///< its owner is gone, though queued tasks may still hold it
};

}  // namespace stigmo::detail
