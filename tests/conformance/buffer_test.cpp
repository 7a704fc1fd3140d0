#include <bit>
#include <cmath>
#include <numeric>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/launch.hpp>

#include "conformance/sample_kernels.hpp"
#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using testing::Each;
using testing::ElementsAre;

using Buffers = Conformance;
using Kernels = Conformance;

TEST_F(Buffers, TenViewsOfOneBufferAreFilledAndReadApart) {
  const Buffer<float> values{engine, 1000};
  for (int i = 0; i < 10; ++i) values.part(100 * i, 100).fill(static_cast<float>(i + 1));
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(values.part(100 * i, 100).download().get(), std::vector<float>(100, static_cast<float>(i + 1)));
  }
  EXPECT_THAT(values.element(999).download().get(), ElementsAre(10));
}

TEST_F(Buffers, StartZeroedEvenInReusedMemoryAndMayBeEmpty) {
  Buffer<int>{engine, 500}.fill(7);
  engine.synchronize();
  EXPECT_THAT((Buffer<int>{engine, 500}.download().get()), Each(0));

  const Buffer<int, 2> empty{engine, {0, 5}};
  empty.fill(1).get();
  empty.upload({}).get();
  copy(empty.view(), empty.view()).get();
  EXPECT_TRUE(empty.download().get().empty());
}

template <class Value, class Box>
void expect_fill_of_a_region(const Box& box, const Value& value) {
  box.part({1, 1, 1}, {3, 2, 2}).fill(value);
  const auto values = box.download().get();
  for (int i = 0; i < 60; ++i) {
    const bool is_inside = i % 5 >= 1 && i % 5 < 4 && i / 5 % 4 >= 1 && i / 5 % 4 < 3 && i / 20 >= 1;
    EXPECT_EQ(values[i], is_inside ? value : Value{}) << i;
  }
}

TEST_F(Buffers, ARegionIsFilledWithElementsOfAnySize) {
  using Color = std::array<uint8, 3>;
  using Wide = std::array<double, 5>;
  expect_fill_of_a_region(Buffer<Color, 3>{engine, {5, 4, 3}}, Color{1, 2, 3});
  expect_fill_of_a_region(Buffer<Wide, 3>{engine, {5, 4, 3}}, Wide{1, 2, 3, 4, 5});
  expect_fill_of_a_region(HostBuffer<Color, 3>{engine, {5, 4, 3}}, Color{1, 2, 3});
}

TEST_F(Buffers, AViewReadsTheSameBytesAsAnotherType) {
  const Buffer<float, 2> values{engine, {2, 2}};
  values.row(1).upload({1, -2});
  EXPECT_THAT(values.row(1).as<const uint32>().download().get(), ElementsAre(0x3F80'0000, 0xC000'0000));
  EXPECT_EQ(values.as<uint8>().extent(), (Extent{8, 2}));
  EXPECT_THAT([&] { values.element(0).as<double>(); }, IsRefusedWith("elements of 8 bytes"));
  EXPECT_THAT([&] { values.row(0).as<uint8>().part(1, 4).as<int>(); }, IsRefusedWith("aligned to 4"));
}

TEST_F(Buffers, WrongRangesAndLengthsAreRefused) {
  const Buffer<int> values{engine, 10};
  const Buffer<int, 2> image{engine, {4, 3}};
  constexpr int64 huge = std::numeric_limits<int64>::max();
  EXPECT_THAT([&] { values.part(8, 3); }, IsRefusedWith("3 at 8", "past the end", "10 elements"));
  EXPECT_THAT([&] { values.part(1, huge); }, IsRefusedWith("past the end"));
  EXPECT_THAT([&] { values.part(2, 4).element(4); }, IsRefusedWith("past the end"));
  EXPECT_THAT([&] { image.part({0, 2}, {4, 2}); }, IsRefusedWith("4 × 2 at (0, 2, 0)", "4 × 3"));
  EXPECT_THAT([&] { values.upload({1, 2}); }, IsRefusedWith("2 values", "10 elements"));
  EXPECT_THAT([&] { copy(values.part(0, 2), values.part(5, 3)); }, IsRefusedWith("lengths differ"));
  EXPECT_THAT([&] { copy(values.part(0, 4), values.part(3, 4)); }, IsRefusedWith("overlap"));
  EXPECT_THAT([&] { (Buffer<int, 3>{engine, {huge, huge, 0}}); }, IsRefusedWith("too large"));
  EXPECT_THAT([&] { (Buffer<int>{engine, -1}); }, IsRefusedWith("negative"));
  EXPECT_THAT([&] { (Buffer<int>{engine, {4, 3}}); }, IsRefusedWith("1-dimensional"));
}

TEST_F(Buffers, AViewFailsAsSoonAsItsBufferIsGoneThoughQueuedWorkGoesOn) {
  Gate gate{engine};
  std::optional<Buffer<int>> values{std::in_place, engine, 4};
  const View<int> view = values->part(1, 2);
  view.fill(5);
  const auto queued = view.download();
  values.reset();
  EXPECT_THAT([&] { view.fill(1); }, Fails<StateError>("gone"));
  gate.open();
  EXPECT_THAT(queued.get(), ElementsAre(5, 5));
}

TEST_F(Buffers, StatisticsFollowUseAndTrimEmptiesTheCache) {
  constexpr uint64 mebibyte = 1 << 20;
  {
    const Buffer<uint8> first{engine, 3 * mebibyte};
    const Buffer<uint8> second{engine, mebibyte};
    EXPECT_EQ(engine.memory().in_use, 4 * mebibyte);
    engine.synchronize();
  }
  engine.synchronize();
  EXPECT_EQ(engine.memory().in_use, 0);
  EXPECT_GE(engine.memory().cached, 4 * mebibyte);
  engine.trim();
  EXPECT_EQ(engine.memory().cached, 0);
  EXPECT_EQ(engine.memory().peak, 4 * mebibyte);
}

TEST_F(Buffers, AShortageWaitsForPendingFreesAndATrueOneLeavesTheEngineUsable) {
  Registry limited{engine.name(), {.memory_limit = 1 << 20}};
  Engine& small = limited.engine();
  small.submit([] { std::this_thread::sleep_for(std::chrono::milliseconds{20}); });
  PheromoneGrid{limited, {256, 256}}.step();
  const Buffer<uint8> large{small, 768 << 10};
  EXPECT_THAT([&] { (Buffer<uint8>{small, 512 << 10}); },
              Fails<OutOfMemory>("512.0 KiB", "limit of 1.0 MiB", "768.0 KiB"));
  large.element(5).fill(9);
  EXPECT_THAT(large.part(4, 2).download().get(), ElementsAre(0, 9));
}

TEST_F(Buffers, AllocationDoesNotWaitBehindQueuedWork) {
  const Gate gate{engine};
  const Buffer<float> values{engine, 1000};
  EXPECT_EQ(engine.memory().in_use, 4000);
}

TEST_F(Buffers, BorrowedMemoryIsUsedInPlaceAndKeptUntilItsWorkIsDone) {
  auto owner = std::make_shared<Buffer<int, 2>>(engine, Extent{4, 2});
  const View<int, 2> whole = *owner;
  Gate gate{engine};
  Buffer<int, 2>::borrow(engine, whole.pointer() + 1, {2, 2}, 4, std::move(owner)).fill(3);
  const auto values = whole.download();
  gate.open();
  EXPECT_THAT(values.get(), ElementsAre(0, 3, 3, 0, 0, 3, 3, 0));

  int on_host = 0;
  const auto borrow = [&] { Buffer<int>::borrow(engine, is_on_gpu() ? &on_host : nullptr, {1}); };
  EXPECT_THAT(borrow, IsRefusedWith("not aligned memory of " + engine.name()));
}

TEST_F(Kernels, RoundEachOperationOnItsOwnAndKeepTheirOwnArguments) {
  const int32 count = 70'001;
  const auto x = detail::random_values(count, 1, 1).cells;
  auto y = detail::random_values(count, 1, 2).cells;
  const Buffer<float> xs{engine, count};
  const Buffer<float> ys{engine, count};
  Gate gate{engine};
  xs.upload(x);
  ys.upload(y);
  for (const float factor : {0.3F, -1.7F}) {
    launch(engine, sample::multiply_add_kernel, {count}, factor, xs, ys);
    for (int32 i = 0; i < count; ++i) y[i] = factor * x[i] + y[i];
  }
  launch(engine, sample::multiply_add_kernel, {0}, 5, xs, ys);
  gate.open();
  EXPECT_TRUE(detail::same_bits(ys.download().get(), y));
}

TEST_F(Kernels, RoundEverySquareRootCorrectly) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> x{
      0.0F,          -0.0F,     Limits::infinity(),   -Limits::infinity(),  Limits::quiet_NaN(),
      Limits::max(), 0x1p-100F, Limits::denorm_min(), -Limits::denorm_min()};
  // Every mantissa with an even and an odd exponent, and a sample of all floats.
  const uint64 stride = is_simulated() ? 8191 : 1;
  for (uint64 bits = 0; bits < 1 << 24; bits += stride) {
    x.push_back(std::bit_cast<float>(static_cast<uint32>(0x3F800000 + bits)));
    if (bits % 4 == 0) x.push_back(std::bit_cast<float>(static_cast<uint32>(bits * 256 + bits % 251)));
  }
  const Buffer<float> values{engine, std::ssize(x)};
  values.upload(x);
  launch(engine, sample::take_root_kernel, {std::ssize(x)}, values);
  const std::vector<float> roots = values.download().get();
  const auto is_root_of = [](float root, float value) {
    const float expected = std::sqrt(value);
    return std::isnan(expected) ? std::isnan(root) : detail::bits_of(root) == detail::bits_of(expected);
  };
  const auto wrong = std::ranges::mismatch(roots, x, is_root_of).in2;
  EXPECT_TRUE(wrong == x.end()) << std::hexfloat << *wrong;
}

TEST_F(Kernels, SeeAGridAsItStandsWhenTheyRun) {
  const PheromoneGrid grid{registry, {.width = 3, .height = 2, .evaporation = 0.5F}};
  const View<const float, 2> view = grid.view();
  const Buffer<float, 2> turned{engine, {2, 3}};
  grid.upload({2, 4, 6, 8, 10, 12});
  grid.step();
  launch(engine, sample::transpose_kernel, view.extent(), view, turned);
  EXPECT_THAT(turned.download().get(), ElementsAre(1, 4, 2, 5, 3, 6));

  const auto lent =
      Buffer<const float, 2>::borrow(engine, view.pointer(), view.extent(), view.row_pitch() / 4);
  EXPECT_THAT(lent.download().get(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(Kernels, VisitEveryIndexOfThreeDimensionsOnce) {
  const Buffer<int64, 3> box{engine, {9, 12, 8}};
  const Buffer<int64> calls{engine, 1};
  const auto inner = box.part({1, 1, 1}, {7, 11, 5});
  launch(engine, sample::weigh_kernel, inner.extent(), {1, 7, 77}, inner, calls);
  std::vector<int64> expected(385);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(inner.download().get(), expected);
  EXPECT_THAT(calls.download().get(), ElementsAre(385));
}

TEST_F(Kernels, RefuseViewsThatTheirEngineCannotReach) {
  Registry elsewhere{engine.name()};
  const Buffer<float> here{engine, 4};
  const auto launching = [&](const View<float>& x, Extent extent) {
    return [=, &here, this] { launch(engine, sample::multiply_add_kernel, extent, 1, x, here); };
  };
  const View<float> dangling = Buffer<float>{engine, 4};
  EXPECT_THAT(launching(dangling, {4}), Fails<StateError>("gone"));
  const Buffer<float> there{elsewhere.engine(), 4};
  EXPECT_THAT(launching(there, {4}), IsRefusedWith("another engine"));
  const HostBuffer<float> pinned{engine, 4};
  EXPECT_THAT(launching(pinned, {4}), IsRefusedWith("not on the device"));
  EXPECT_THAT(launching(here, {2, 2}), IsRefusedWith("multiply_add is 1-dimensional"));
}

}  // namespace
}  // namespace stigmo::test
