// Scheduling on machines of different speeds, so that the slowest finishes early.
#pragma once

#include <stigmo/kernels/portable.hpp>
#include <vector>

namespace stigmo::detail {

struct Machine {
  double speed = 1;
  uint64 free_bytes = ~uint64{0};
  bool takes_more = true;
};

struct Load {
  std::size_t machine;  ///< where it is now
  double work = 0;      ///< its time on a machine of speed 1
  uint64 bytes = 0;
  bool can_move = true;
};

/// Returns a machine for each load. It starts from where they are, and moves or swaps loads away from the
/// machine that takes longest. If that gains less than measurements vary, all loads stay.
std::vector<std::size_t> balanced_assignment(std::vector<Machine> machines, const std::vector<Load>& loads);

}  // namespace stigmo::detail
