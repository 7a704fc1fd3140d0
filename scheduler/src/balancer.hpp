#pragma once

#include <stigmo/scheduler/detail/directory.hpp>

namespace stigmo::detail {

/// Does the work of Registry::rebalance, and remembers what it has measured. Thread-safe.
class Balancer {
 public:
  std::size_t rebalance(const Directory& directory);

 private:
  /// What is known of one object.
  struct Record {
    // Its account and its moves at the last call.
    double busy_seconds = 0;
    int64 work = 0;
    int64 moves = 0;

    double recent_seconds = 0;  ///< between the last two calls
    /// For each engine that it has been on, by index: the logarithm of its seconds for a step or a task.
    std::map<std::size_t, double> log_costs;
  };

  void measure(const Directory& directory, const std::vector<std::shared_ptr<Slot>>& slots);
  std::vector<double> estimate_speeds(const Directory& directory,
                                      const std::vector<std::shared_ptr<Slot>>& slots);

  std::mutex mutex_;
  std::unordered_map<uint64, Record> records_;
};

}  // namespace stigmo::detail
