// Choosing agents on the device. Only tasks may call this class.
#pragma once

#include <stigmo/kernels/detail/output/output_kernels.hpp>
#include <stigmo/objects/detail/readout.hpp>

#include "agents/agent_store.hpp"

namespace stigmo::detail {

class Chooser {
 public:
  /// Throws InputError if the choice names a member that the agents lack.
  Chooser(Device& device, Executor& executor, const AgentStore& store, const AgentChoice& choice);

  ChosenAgents copy(const std::vector<std::string>& members, uint32 max_agents = UINT32_MAX) const;
  /// Returns a PixelAgents for each pixel. The choice must leave out all agents beyond the grid.
  Allocation bin(const PixelGrid& grid, MemberPlace sampled) const;
  MemberPlace place_of(const std::string& member) const;

 private:
  /// A copy on the device, which has at least one byte.
  template <class T>
  Allocation uploaded(const std::vector<T>& values) const;

  Device& device_;
  Executor& executor_;
  const AgentStore& store_;
  Allocation ranges_;
  Allocation ids_;
  AgentTest test_{};
};

}  // namespace stigmo::detail
