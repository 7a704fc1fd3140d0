#pragma once

#include <stigmo/engine/detail/account.hpp>
#include <stigmo/engine/detail/completion.hpp>
#include <stigmo/engine/detail/device.hpp>

namespace stigmo::detail {

class Executor;
struct Task;
struct Use;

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
  explicit operator bool() const { return data_ != nullptr; }

 private:
  std::shared_ptr<void> data_;
};

/// Something that tasks read and write: the unit of lifetime, of failure and of ordering.
class Resource {
 public:
  Resource(Executor& executor, std::string name);
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;

  Executor& executor() const { return *executor_; }
  const std::string& name() const { return name_; }
  /// That of the object which the resource belongs to, or null.
  const std::shared_ptr<Account>& account() const { return account_; }
  /// Whether a task that reads any buffer may read this resource.
  virtual bool is_buffer() const { return false; }

  bool is_freed() const;
  /// The failure of the work that should have written it, or null.
  std::shared_ptr<Failure> failure() const;
  /// Throws StateError if the resource is freed, or else its failure if it has one.
  void check() const;
  /// As `check`, but a failure that allows reading is not thrown. Returns whether there is such a failure.
  bool check_readable() const;

 private:
  friend class FairQueue;
  friend class Issuer;
  friend class TaskGraph;

  std::shared_ptr<Executor> executor_;
  std::shared_ptr<Account> account_ = Account::current();
  uint64 epoch_;
  std::atomic<bool> failed_{false};
  std::shared_ptr<Failure> failure_;  // written once, before failed_
  std::string name_;

  /// What only the executor thread touches. It has a cache line of its own, since callers read the members
  /// around it for each task.
  struct alignas(64) Order {
    // The unfinished tasks that use it: the newest in its order, and the shared reads since the last write.
    Task* last_user = nullptr;
    std::vector<std::pair<Task*, Use*>> shared_readers;
    Stream stream = Stream::compute;  ///< of its last use
    bool changes_streams = false;
    /// The rounds of the FairQueue that it has used up: with other tasks, and with runs.
    double rounds_used[2] = {};
  } order_;
  std::shared_ptr<Event> last_use_;  ///< if it changes streams
};

StateError freed_error(const std::string& name);

/// A resource that views can refer to.
class Storage : public Resource {
 public:
  using Resource::Resource;

  bool is_buffer() const override { return !moves; }
  /// Called inside a user's task that has written the storage, to restore what its owner relies on.
  virtual void after_users_write(Device& /*device*/) {}

  Space space = Space::device;
  bool moves = false;  ///< tasks change `data`, so only tasks may read it
  std::byte* data = nullptr;
  std::atomic<bool> is_disowned{false};  ///< its owner is gone, though queued tasks may still hold it
};

}  // namespace stigmo::detail
