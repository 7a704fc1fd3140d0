#pragma once

#include <stigmo/engine/detail/exchange.hpp>
#include <stigmo/objects/detail/strips.hpp>

namespace stigmo::detail {

/// Brings a strip the rows of other strips that lie near it. For tasks, of every member alike.
class Halo {
 public:
  /// In rows on either side; 0 until arranged.
  int32 depth() const { return depth_; }
  void arrange(Device& device, const EngineRank& engine_rank, const Strips& strips, int64 pitch, int32 depth);

  /// Sends the rows of `plane` that others need, which are all within `depth` of the strip's ends.
  void send(Device& device, const Lattice& lattice, const float* plane);
  void receive(Device& device, const Lattice& lattice, float* plane);

 private:
  Exchange exchange_;
  int32 depth_ = 0;
  std::vector<Rows> sent_;  ///< as they lie in the outbox
  std::vector<Rows> received_;
};

}  // namespace stigmo::detail
