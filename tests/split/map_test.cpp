#include <stigmo/objects/detail/picture.hpp>
#include <stigmo/objects/detail/readout.hpp>
#include <stigmo/objects/detail/stored_map.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "split/split.hpp"
#include "split/split_rules.hpp"

namespace stigmo::test {
namespace {

/// Walls in a file, of which a StoredMap holds nothing at first.
class SplitMap : public SplitTest {
 protected:
  static constexpr int32 width = 70;
  static constexpr int32 height = 1200;

  void write_walls() const { write_npy(file, {width, height, {walls.cells.begin(), walls.cells.end()}}); }

  std::shared_ptr<const detail::StoredMap> stored_walls() const {
    write_walls();
    return std::make_shared<detail::StoredMap>(file, detail::MapUse::walls, MapSize{}, 0);
  }

  Scratch scratch;
  std::filesystem::path file = scratch / "walls.npy";
  Walls walls = detail::random_walls(width, height, 0.3F, 1);
};

TEST_F(SplitMap, WallsThatStayInTheirFileGiveTheWorldOfWallsInMemory) {
  EXPECT_EQ(detail::table_with_walls(stored_walls(), Edges::box, true),
            NeighborTable::walled_hexagonal(walls, Edges::box));
  const World whole{cpu, {.table = NeighborTable::walled(walls)}};
  const World split{*registry,
                    {.table = detail::table_with_walls(stored_walls(), Edges::torus, false), .split = true}};
  for (const World& world : {whole, split}) {
    const WorldField trail = world.add_field("trail", {.diffusion = 0.5F});
    trail.fill(1);
    world.spawn<seams::Marcher>("marchers", {.count = 300, .region = Rectangle{31, 3, 35, height - 3}},
                                {.trail = trail});
    world.step();
  }
  EXPECT_EQ(split.summary().get().digest, whole.summary().get().digest);

  std::vector<uint8> shown;
  const detail::PixelGrid grid = detail::Viewport{}.grid({width, height}, height);
  for (const float value : detail::reduce_field(split, "trail", grid)()) shown.push_back(std::isnan(value));
  EXPECT_TRUE(registry->rank() == 0 ? shown == walls.cells : shown.empty());
}

TEST_F(SplitMap, RowsAreReadAgainOnlyIfNotHeldAndMustNotHaveChanged) {
  const auto map = stored_walls();
  const detail::Rows across_the_edge{height - 2, 5};
  map->hold(across_the_edge);
  for (const int32 y : {1, 700}) walls(0, y) ^= 1;
  write_walls();
  EXPECT_NE(map->copy({0, 3}).is_wall({0, 1}), walls(0, 1) != 0);
  EXPECT_THAT([&] { map->copy({690, 20}); }, IsRefusedWith("walls.npy has changed"));
}

}  // namespace
}  // namespace stigmo::test
