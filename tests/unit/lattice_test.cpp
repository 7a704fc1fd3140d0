#include <gtest/gtest.h>

#include <cmath>
#include <stigmo/kernels/detail/rules/movement.hpp>

namespace stigmo::detail {
namespace {

TEST(Lattice, NeighborsTurnFromPlusXTowardPlusY) {
  const Cell expected[] = {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
  for (int k = 0; k < 8; ++k) EXPECT_EQ((Cell{neighbor_dx(k), neighbor_dy(k)}), expected[k]) << k;
}

TEST(Lattice, ClosedEdgesBlockExactlyTheNeighborsBeyondThem) {
  for (const Edges edges : {Edges::torus, Edges::box, Edges::wrap_x, Edges::wrap_y}) {
    const Lattice lattice{3, 3, row_pitch(3), edges, 8, nullptr};
    for (int cell = 0; cell < 9; ++cell) {
      for (int k = 0; k < 8; ++k) {
        Cell neighbor{cell % 3 + neighbor_dx(k), cell / 3 + neighbor_dy(k)};
        EXPECT_EQ((lattice.edge_passages({cell % 3, cell / 3}) >> k & 1) != 0, lattice.fold(neighbor));
      }
    }
  }
}

TEST(Lattice, TheFurthestLooksLandOnATorusHoweverSmallItIs) {
  for (int side = 1; side <= 9; ++side) {
    for (int reach = 0; reach <= 9; ++reach) {
      const auto axis = WorldAxis::of(side, true);
      const KernelParams params{.across = axis, .down = axis, .laps = axis.laps(static_cast<float>(reach))};
      const auto furthest = static_cast<float>(2 * reach);
      EXPECT_TRUE(spot_at(params, std::nextafter(axis.length, 0.0F) + furthest, 0 - furthest).exists)
          << "side " << side << ", reach " << reach;
    }
  }
}

}  // namespace
}  // namespace stigmo::detail
