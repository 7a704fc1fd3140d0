#pragma once

#include <stigmo/objects/detail/strips.hpp>
#include <stigmo/objects/detail/topics.hpp>

namespace stigmo::detail {

/// The halo exchange, which copies nearby rows of other strips to this strip. Only tasks may call it, and
/// every engine rank makes the same calls.
class Halo {
 public:
  /// In rows on either side of the strip; 0 until `arrange` is called.
  int32 depth() const { return depth_; }
  void arrange(Device& device, const EngineRank& engine_rank, const Strips& strips, int64 pitch, int32 depth);

  /// Sends the rows of `plane` that other strips need, which are all within `depth` of this strip's ends.
  void send(Device& device, const Lattice& lattice, const float* plane);
  void receive(Device& device, const Lattice& lattice, float* plane);

 private:
  Exchange exchange_{halo_topic};
  int32 depth_ = 0;
  std::vector<Rows> sent_;  ///< in their order in the outbox
  std::vector<Rows> received_;
};

}  // namespace stigmo::detail
