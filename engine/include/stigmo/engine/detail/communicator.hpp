// A split object has a part on each of several engines, in one process or in many. The engines form a
// communicator, in which each has an engine rank. A call on the object queues the same task on every engine,
// and those tasks exchange messages.
//
// An object that is not split has a single engine rank, and sends no messages.
#pragma once

#include <stigmo/engine/detail/executor.hpp>
#include <stigmo/engine/detail/network.hpp>
#include <utility>

namespace stigmo::detail {

class Communicator;

/// One engine's place in a communicator. A plain "rank" is always an MPI process.
class EngineRank {
 public:
  /// The only engine rank of an object that is not split.
  EngineRank() = default;
  /// Makes a communicator of `engines` and, if there is a network, of the engines that the other ranks pass
  /// to the same call. Returns this process's engine ranks.
  static std::vector<EngineRank> make_communicator(const std::vector<Executor*>& engines,
                                                   std::shared_ptr<Network> network);

  int32 index() const { return index_; }
  int32 communicator_size() const { return communicator_size_; }
  bool is_alone() const { return communicator_size_ == 1; }
  /// The first engine rank in each process is that process's leader. The caller gets the leader's results and
  /// errors.
  bool leads() const;
  /// The index among the engine ranks of this process.
  std::size_t index_here() const;
  /// The weight of each engine rank's engine, from its options.
  std::span<const double> weights() const;
  /// Null unless the communicator spans several ranks.
  Network* network() const;
  /// Inside a task: what exchanges have brought this engine rank from its peers so far.
  int64 received_bytes() const;
  Communicator& communicator() const { return *communicator_; }

  // Collective calls, for use inside tasks. Every engine rank must make the same calls. They wait for the
  // other engine ranks, and throw if any has failed.

  /// Returns every engine rank's `own`, by index.
  template <class T>
  std::vector<T> all_gather(const T& own) const {
    if (is_alone()) return {own};
    std::vector<T> all;
    append_from_bytes(all, gather_shares(value_to_bytes(own)));
    return all;
  }

  enum class Recipients { all, leaders, own_leader, first };

  /// Gives the recipients every engine rank's list, by index. Other engine ranks get an empty result. With
  /// `own_leader`, the lists from other processes are empty.
  template <class T>
  std::vector<std::vector<T>> gather(std::vector<T> own, Recipients recipients = Recipients::leaders) const {
    std::vector<std::vector<T>> lists;
    if (is_alone()) {
      lists.push_back(std::move(own));
    } else {
      for (const Bytes& bytes : collect(to_bytes<T>(own), recipients))
        append_from_bytes(lists.emplace_back(), bytes);
    }
    return lists;
  }

  /// As `gather`, with the lists joined end to end.
  template <class T>
  std::vector<T> concatenate(std::vector<T> own, Recipients recipients = Recipients::leaders) const {
    if (is_alone()) return own;
    const Bytes sent = to_bytes<T>(std::exchange(own, {}));
    std::vector<Bytes> lists = collect(sent, recipients);
    std::size_t bytes = 0;
    for (const Bytes& list : lists) bytes += list.size();
    own.reserve(bytes / sizeof(T));
    for (Bytes& list : lists) append_from_bytes(own, std::exchange(list, {}));
    return own;
  }

  /// Sends each other engine rank its own message, by index. Returns the messages from them, and the own one.
  std::vector<Bytes> all_to_all(std::vector<Bytes> messages) const;

 private:
  /// All shares have the same length, and come back end to end.
  Bytes gather_shares(const Bytes& own) const;
  std::vector<Bytes> collect(const Bytes& own, Recipients recipients) const;

  std::shared_ptr<Communicator> communicator_;
  int32 index_ = 0;
  int32 communicator_size_ = 1;
};

/// The base class of objects that can be split. A handle holds the leader's part, which holds the other parts
/// in its process.
template <class T>
struct Part {
  EngineRank engine_rank;
  std::vector<std::shared_ptr<T>> followers;
};

/// The part of `leader`'s object on `engine_rank`, which may come from another object in the same
/// communicator.
template <class T>
const std::shared_ptr<T>& part_for(const std::shared_ptr<T>& leader, const EngineRank& engine_rank) {
  return engine_rank.leads() ? leader : leader->followers[engine_rank.index_here() - 1];
}

/// The object's parts in this process.
template <class T>
std::vector<std::shared_ptr<T>> parts_of(const std::shared_ptr<T>& leader) {
  std::vector<std::shared_ptr<T>> parts{leader};
  parts.insert(parts.end(), leader->followers.begin(), leader->followers.end());
  return parts;
}

/// A task that is not yet queued.
template <class Work>
struct Job {
  TaskPlan plan;
  Work work;
};
template <class Work>
Job(TaskPlan, Work) -> Job<Work>;

struct RankJob {
  EngineRank engine_rank;
  TaskPlan plan;
  std::function<void(Device&)> work;
  std::shared_ptr<Stepper>
      stepper{};  ///< for a run, whose `work` takes one chunk and is called until it ends
};

/// Queues a job for each engine rank of this process, the leader's first. `outcome` is done when all jobs
/// have finished, and fails if any job does. After an error, the communicator runs no more work.
void submit_together(std::vector<RankJob> jobs, std::shared_ptr<Completion> outcome);

/// Queues `job_for(part)` for each part of `object`, even if the queues are full. Returns the leader's
/// result.
template <class T, class JobFor>
auto submit_on_parts_at_once(const std::shared_ptr<T>& object, const JobFor& job_for) {
  auto job = job_for(object);
  if (object->engine_rank.is_alone())
    return object->executor().submit_at_once(std::move(job.plan), std::move(job.work));

  using Result = decltype(job.work(std::declval<Device&>()));
  const auto outcome = std::make_shared<Outcome<Result>>();
  std::vector<RankJob> jobs;
  jobs.push_back({object->engine_rank, std::move(job.plan),
                  [outcome = outcome.get(), work = std::move(job.work)](Device& device) {
                    if constexpr (std::is_void_v<Result>) {
                      work(device);
                    } else {
                      outcome->value.emplace(work(device));
                    }
                  }});
  for (const std::shared_ptr<T>& follower : object->followers) {
    auto next = job_for(follower);
    jobs.push_back({follower->engine_rank, std::move(next.plan), std::move(next.work)});
  }
  submit_together(std::move(jobs), outcome);
  return Future<Result>{outcome};
}

template <class T, class JobFor>
auto submit_on_parts(const std::shared_ptr<T>& object, const JobFor& job_for) {
  object->executor().wait_for_capacity(object.get());  // no part can be far behind the leader
  return submit_on_parts_at_once(object, job_for);
}

}  // namespace stigmo::detail
