// This suite splits objects over the engines that STIGMO_DEVICES names, and over all ranks if mpirun has
// started it. It checks that they have the same bits as unsplit objects on a CPU.
#pragma once

#include <stigmo/objects/detail/reference.hpp>
#include <stigmo/objects/world.hpp>

#include "integration/engines.hpp"
#include "support/scratch.hpp"

namespace stigmo::test {

/// Defined in mpi/ or no_mpi/.
Ranks ranks_of_test();

class SplitTest : public RegistryFixture {
 protected:
  void SetUp() override {
    start_registry(ranks_of_test());
    if (IsSkipped()) return;
    if (registry->engine_count() * registry->rank_count() == 1)
      GTEST_SKIP() << "needs several engines or ranks";
  }

  /// Makes an unsplit object and a split one, in that order.
  template <class Object, class Options>
  std::array<Object, 2> make_twins(Options options) {
    const Object whole{cpu, options};
    options.split = true;
    return {whole, Object{*registry, options}};
  }

  Registry cpu{"cpu"};
};

inline constexpr Edges all_edges[] = {Edges::torus, Edges::box, Edges::wrap_x, Edges::wrap_y};

}  // namespace stigmo::test
