#pragma once

#include <array>

#include "watcher.hpp"

namespace stigmo::detail {

/// Gives tasks to the device, on the executor thread: orders their lanes, spreads their failures, and hands
/// them to the watcher in flights.
class Issuer {
 public:
  Issuer(Device& device, Health& health, Backlog& backlog);
  /// Returns when every task is complete.
  ~Issuer() { close_flight(); }

  void issue(std::unique_ptr<Task> task);

  /// Ends the open flight with an event, and returns that. An event costs a third of a launch, so tasks whose
  /// futures nobody holds share one.
  std::shared_ptr<Event> close_flight(Lane lane = Lane::compute);

 private:
  std::shared_ptr<Failure> run(Task& task);
  void order_lanes(const TaskPlan& plan);
  void spread(const std::shared_ptr<Failure>& failure, const TaskPlan& plan);

  Device& device_;
  std::string engine_name_;
  Health& health_;
  Flight flight_;

  // By lane: whether it has work that the next user's task must wait for, and the other way round.
  std::array<bool, lane_count> is_ahead_of_user_{};
  std::array<bool, lane_count> is_behind_user_{};

  Watcher watcher_;
};

}  // namespace stigmo::detail
