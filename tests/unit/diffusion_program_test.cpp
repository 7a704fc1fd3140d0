#include <gtest/gtest.h>
#include <hwy/aligned_allocator.h>
#include <hwy/targets.h>

#include <random>
#include <stigmo/kernels/detail/diffusion/tiles.hpp>
#include <stigmo/kernels/detail/field/field_kernels.hpp>
#include <vector>

namespace stigmo::detail {
namespace {

constexpr uint32 unwritten = 0x7FC0DEAD;

/// A random grid whose padding is NaN. With `walls`, its left third has scattered ones, and the rest is open
/// or solid in large blocks. With `faint`, every other few rows hold values of either sign around the cutoff.
class RandomGrid {
 public:
  RandomGrid(Lattice shape, bool walls, std::mt19937& random, bool faint = true)
      : lattice(shape), values(shape.pitch * shape.height, float_of(unwritten)), passages_(values.size()) {
    const int64 words = divide_up(shape.width, 32);
    std::vector<uint32> bits(words * shape.height);
    for_each_cell([&](Cell cell, int64) {
      const bool is_wall = 3 * cell.x < shape.width ? random() % 4 == 0 : (cell.x / 48 + cell.y / 9) % 2 != 0;
      bits[cell.y * words + cell.x / 32] |= uint32{is_wall} << cell.x % 32;
    });
    if (walls) lattice.passages = passages_.data();
    for_each_cell([&](Cell cell, int64 at) {
      passages_[at] = WallBits{shape, bits.data()}.passages(cell);
      const float draw = std::uniform_real_distribution<float>{faint ? -1.0F : 0, 2}(random);
      values[at] = lattice.is_wall(cell) ? 0 : draw * (faint && cell.y % 8 >= 4 ? 3 * cutoff : 1);
    });
  }

  template <class Visit>
  void for_each_cell(const Visit& visit) const {
    for (int32 y = 0; y < lattice.height; ++y) {
      for (int32 x = 0; x < lattice.width; ++x) visit(Cell{x, y}, lattice.offset({x, y}));
    }
  }

  void step_plainly(Rates rates) {
    const std::vector<float> old = values;
    for_each_cell([&](Cell cell, int64 at) {
      const uint32 open = lattice.open_neighbors(cell);
      float around[8];
      for (int32 k = 0; k < 8; ++k)
        around[k] = old[open >> k & 1 ? lattice.offset(lattice.neighbor(cell, k)) : at];
      values[at] = lattice.neighbors == 8 ? step_cell<8>(old[at], around, rates)
                                          : step_cell<4>(old[at], around, rates);
    });
  }

  /// What the program writes for `pass`, whose array pointers are filled in here.
  std::vector<float> step_by_program(DiffusionPass pass, int32 threads) const {
    const auto source = hwy::AllocateAligned<float>(values.size());
    const auto target = hwy::AllocateAligned<float>(values.size());
    std::copy(values.begin(), values.end(), source.get());
    std::fill_n(target.get(), values.size(), float_of(unwritten));
    pass.source = source.get();
    pass.target = target.get();
    const int64 parts = diffuse.plan_cpu(&pass, threads);
    for (int64 part = 0; part < parts; ++part) diffuse.run_cpu(&pass, part, parts);
    return {target.get(), target.get() + values.size()};
  }

  /// Counts wrong cells: `written` must equal this grid in the pass's rows, and be untouched elsewhere.
  int differences(const std::vector<float>& written, const DiffusionPass& pass) const {
    int count = 0;
    for_each_cell([&](Cell cell, int64 at) {
      const bool inside = cell.y >= pass.first_row && cell.y < pass.end_row;
      count += bits_of(written[at]) != (inside ? bits_of(values[at]) : unwritten);
    });
    return count;
  }

  Lattice lattice;
  std::vector<float> values;

 private:
  std::vector<uint8> passages_;
};

Lattice lattice_of(int32 width, int32 height, Edges edges = Edges::torus, int32 neighbors = 8) {
  return {width, height, row_pitch(width), edges, neighbors, nullptr};
}

DiffusionPass pass_over_some_rows(const Lattice& lattice, int32 steps, std::mt19937& random) {
  const auto trim = [&] { return static_cast<int32>(random() % 2 * (random() % lattice.height) / 2); };
  return {nullptr, nullptr,
          lattice, {0.7F / static_cast<float>(lattice.neighbors), 0.03F},
          trim(),  lattice.height - trim(),
          steps};
}

TEST(DiffusionProgram, EverySimdTargetGivesThePlainRulesBitsInAnyRows) {
  const Cell sizes[] = {{1, 1},   {2, 5},    {5, 2},    {1, 600}, {16, 19},
                        {33, 21}, {144, 27}, {1984, 6}, {8211, 2}};
  std::mt19937 random{1};
  for (int32 round = 0; round < 144; ++round) {
    const auto [width, height] = sizes[round % 9];
    RandomGrid grid{lattice_of(width, height, Edges{round / 9 % 4}, round / 36 % 2 ? 4 : 8), round >= 72,
                    random, random() % 2 == 0};
    const DiffusionPass pass = pass_over_some_rows(
        grid.lattice, steps_in_pass(grid.lattice, random() % 4 ? 1 + static_cast<int64>(random() % 10) : 1),
        random);
    std::vector<std::pair<const char*, std::vector<float>>> results;
    for (int64 targets = hwy::SupportedTargets(); targets; targets &= targets - 1) {
      hwy::SetSupportedTargetsForTest(targets & -targets);
      results.emplace_back(hwy::TargetName(targets & -targets), grid.step_by_program(pass, 1 + round % 5));
    }
    hwy::SetSupportedTargetsForTest(0);
    for (int32 step = 0; step < pass.steps; ++step) grid.step_plainly(pass.rates);
    for (const auto& [target, written] : results)
      EXPECT_EQ(grid.differences(written, pass), 0) << target << ' ' << round;
  }
}

TEST(DiffusionProgram, ValuesFadeToZeroWhateverTheyStartFromAndWhereverTheyLie) {
  const Rates rates[] = {{0.3F / 8, 0.01F}, {1e-3F, 0}, {0.124F, 0.5F}, {0.125F, 0}, {0, 0.9F}, {0.1F, 1}};
  std::mt19937 random{7};
  for (int32 round = 0; round < 6 * 128; ++round) {
    RandomGrid grid{lattice_of(41, 37, Edges{round / 6 % 2}), false, random};
    grid.for_each_cell([&](Cell, int64 at) { grid.values[at] = 0; });
    const float seeds[] = {std::ldexp(1.0F, -round / 6), -std::ldexp(1.0F, -round / 6), -0.0F};
    grid.values[grid.lattice.offset({static_cast<int32>(random() % 41), static_cast<int32>(random() % 37)})] =
        seeds[random() % 4 ? 0 : 1 + random() % 2];
    const DiffusionPass pass{
        nullptr, nullptr, grid.lattice, rates[round % 6], 0, 37, 2 + static_cast<int32>(random() % 7)};
    const std::vector<float> written = grid.step_by_program(pass, 1);
    for (int32 step = 0; step < pass.steps; ++step) grid.step_plainly(pass.rates);
    EXPECT_EQ(grid.differences(written, pass), 0) << round;
  }
}

TEST(DiffusionProgram, BandsOfABoxJoinSeamlesslyAfterTheLongestPass) {
  std::mt19937 random{2};
  RandomGrid grid{lattice_of(70, 501, Edges::box), false, random};
  const DiffusionPass pass{nullptr, nullptr, grid.lattice, {0.1F, 0}, 0, 501, max_steps_in_pass};
  ASSERT_GT(diffuse.plan_cpu(&pass, 3), 1);
  const std::vector<float> written = grid.step_by_program(pass, 3);
  for (int32 step = 0; step < pass.steps; ++step) grid.step_plainly(pass.rates);
  EXPECT_EQ(grid.differences(written, pass), 0);
}

TEST(DiffusionProgram, AGridLargerThanTheCacheStepsAlikeWhereverItsTargetLies) {
  std::mt19937 random{6};
  const Lattice lattice = lattice_of(1024, 4100);
  const int64 cells = lattice.pitch * lattice.height;
  const auto memory = hwy::AllocateAligned<float>(2 * cells + 512);
  RandomGrid top{lattice_of(1024, 8), false, random};
  std::copy(top.values.begin(), top.values.end(), memory.get());
  DiffusionPass pass{memory.get(), nullptr, lattice, {0.1F, 0.1F}, 1, 7, 1};
  top.step_plainly(pass.rates);
  for (const int64 gap : {0, 512}) {
    pass.target = memory.get() + cells + gap;
    std::fill_n(pass.target, top.values.size(), float_of(unwritten));
    diffuse.run_cpu(&pass, 0, 1);
    EXPECT_EQ(top.differences({pass.target, pass.target + top.values.size()}, pass), 0) << gap;
  }
}

TEST(DiffusionProgram, TalliesAreAddedBeforeTheStep) {
  std::mt19937 random{3};
  RandomGrid grid{lattice_of(37, 9), false, random};
  std::vector<uint32> tallies(tallied_cells(grid.lattice.pitch, grid.lattice.height) / 4);
  for (uint32& word : tallies) word = random();
  const float unit = 0.1F;
  DiffusionPass pass = pass_over_some_rows(grid.lattice, 1, random);
  pass.tallies = tallies.data();
  pass.tally_unit = &unit;
  const std::vector<float> written = grid.step_by_program(pass, 1);
  grid.for_each_cell([&](Cell cell, int64 at) {
    const uint32 word = tallies[tally_word(grid.lattice.pitch, cell.x, cell.y)];
    grid.values[at] += static_cast<float>(tally_in(word, cell.x)) * unit;
  });
  grid.step_plainly(pass.rates);
  EXPECT_EQ(grid.differences(written, pass), 0);
}

TEST(DiffusionProgram, AHaltedPassWritesNothing) {
  std::mt19937 random{4};
  const RandomGrid grid{lattice_of(9, 9), false, random};
  const uint32 halted = 1;
  DiffusionPass pass = pass_over_some_rows(grid.lattice, 1, random);
  pass.halted = &halted;
  for (const float value : grid.step_by_program(pass, 1)) ASSERT_EQ(bits_of(value), unwritten);
}

/// The tiles of the launch that a GPU would get for the pass.
std::vector<Tile> tiles_on_gpu(const DiffusionPass& pass, const GpuLimits& limits) {
  const GpuLaunch launch = diffuse.plan_gpu(&pass, limits);
  const uint32 warps = launch.threads / 32;
  std::vector<Tile> tiles;
  if (pass.steps == 1 || is_for_walking(pass, limits)) {
    const uint32 count = launch.blocks * warps;
    for (uint32 i = 0; i < count; ++i)
      tiles.push_back(pass.steps == 1 ? EvenTiling{pass, 1, single_step_rows}.tile(i)
                                      : WalkTiling{pass}.tile(i, count));
  } else {
    for (uint32 i = 0; i < launch.blocks; ++i)
      tiles.push_back(EvenTiling::of_stacks(pass, static_cast<int32>(warps)).tile(i));
  }
  std::erase_if(tiles, [](Tile tile) { return tile.is_empty(); });
  return tiles;
}

TEST(DiffusionProgram, AGpusTilesCoverEachRowOfEachColumnBandOnce) {
  std::mt19937 random{5};
  for (int32 round = 0; round < 400; ++round) {
    const auto side = [&] { return static_cast<int32>(1 + random() % (1 << (4 + random() % 10))); };
    const int32 width = side();
    const int32 steps = std::min(1 + round / 4 % 12, max_steps_in_pass);
    const DiffusionPass pass =
        pass_over_some_rows(lattice_of(width, side(), Edges{round % 4}), steps, random);
    std::vector<std::vector<std::pair<int32, int32>>> column_bands(count_column_bands(pass.lattice, steps));
    for (const Tile tile : tiles_on_gpu(pass, {1 + round % 7 * 25, 0}))
      column_bands.at(tile.first_column / column_band_width(steps))
          .emplace_back(tile.first_row, tile.end_row);
    for (auto& column_band : column_bands) {
      std::sort(column_band.begin(), column_band.end());
      int32 covered = pass.first_row;
      for (const auto& [first, end] : column_band) ASSERT_EQ(std::exchange(covered, end), first) << round;
      ASSERT_EQ(covered, pass.end_row) << round;
    }
  }
}

}  // namespace
}  // namespace stigmo::detail
