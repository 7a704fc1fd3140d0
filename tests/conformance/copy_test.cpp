#include <numeric>
#include <random>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/launch.hpp>
#include <thread>

#include "conformance/sample_kernels.hpp"
#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using testing::Each;

/// The engine under test, a second one on its device, and a CPU.
class Copies : public Conformance {
 protected:
  Registry others{engine.name() + ",cpu"};
  std::array<Engine*, 3> engines{&engine, &others.engine(0), &others.engine(1)};
};

TEST_F(Copies, RandomRegionsBetweenAnyTwoPlacesEqualAPlainModel) {
  constexpr Extent size{7, 5, 3};
  std::vector<Buffer<int, 3>> buffers;
  for (Engine* owner : engines) {
    buffers.emplace_back(*owner, size);
    buffers.emplace_back(*owner, size);
    buffers.push_back(HostBuffer<int, 3>{*owner, size});
  }
  std::vector<std::vector<int>> model(buffers.size(), std::vector<int>(size.count()));
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    std::iota(model[i].begin(), model[i].end(), 1000 * i);
    buffers[i].upload(model[i]);
  }

  std::mt19937 random{11};
  const auto below = [&](int64 n) { return static_cast<int64>(random() % n); };
  for (int round = 0; round < 300; ++round) {
    const int64 from = below(9);
    const int64 to = (from + 1 + below(8)) % 9;
    const Extent box = round % 9 == 0 ? size : Extent{1 + below(7), 1 + below(5), 1 + below(3)};
    const auto place = [&] {
      return Index3{below(8 - box.width), below(6 - box.height), below(4 - box.depth)};
    };
    const Index3 source = place();
    const Index3 target = place();
    copy(buffers[from].part(source, box), buffers[to].part(target, box));
    for (int64 i = 0; i < box.count(); ++i) {
      const auto at = [&](Index3 origin) {
        return (origin.z + i / box.width / box.height) * 35 + (origin.y + i / box.width % box.height) * 7 +
               origin.x + i % box.width;
      };
      model[to][at(target)] = model[from][at(source)];
    }
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) EXPECT_EQ(buffers[i].download().get(), model[i]) << i;
}

TEST_F(Copies, ColumnsOfOneBufferInterleaveWithoutOverlapping) {
  const Buffer<int, 2> image{engine, {2, 3}};
  image.upload({1, 0, 2, 0, 3, 0});
  copy(image.part({0, 0}, {1, 3}), image.part({1, 0}, {1, 3}));
  EXPECT_THAT(image.download().get(), testing::ElementsAre(1, 1, 2, 2, 3, 3));
}

TEST_F(Copies, OneLargerThanTheStagingAreaArrivesWhole) {
  std::vector<int> values(5'000'001);
  std::iota(values.begin(), values.end(), 0);
  const Buffer<int> here{engine, values.size()};
  const Buffer<int> there{*engines[1], values.size()};
  here.upload(values);
  copy(here.view(), there.view());
  EXPECT_TRUE(there.download().get() == values);
}

TEST_F(Copies, TheSourceMayBeDroppedAndItsMemoryReusedAtOnce) {
  for (Engine* other : {engines[1], engines[2]}) {
    const Buffer<int> target{*other, 4096};
    for (int round = 1; round <= 5; ++round) {
      {
        const Buffer<int> source{engine, 4096};
        source.fill(round);
        copy(source.view(), target.view());
      }
      Buffer<int>{engine, 4096}.fill(-1);
      EXPECT_THAT(target.download().get(), Each(round));
    }
  }
}

TEST_F(Copies, OppositeWaysFromTwoThreadsDoNotWaitForEachOther) {
  const auto shuttle = [](Engine& from, Engine& to) {
    const Buffer<int> source{from, 16};
    const Buffer<int> target{to, 16};
    for (int round = 1; round <= 100; ++round) {
      source.fill(round);
      copy(source.view(), target.view());
    }
    EXPECT_THAT(target.download().get(), Each(100));
  };
  const std::jthread back{[&] { shuttle(*engines[1], engine); }};
  shuttle(engine, *engines[1]);
}

TEST_F(Copies, AFailedSourceFailsItsTarget) {
  const PheromoneGrid grid{registry, {1, 1}};
  const Buffer<float, 2> target{*engines[2], {1, 1}};
  Gate gate{engine};
  grid.deposit({{0, 0}, {0, 0}}, 9e29F);
  const auto copied = copy(grid.view(), target.view());
  gate.open();
  EXPECT_THAT([&] { copied.get(); }, Fails<Error>("overflowed"));
  EXPECT_THAT([&] { target.download(); }, Fails<Error>("overflowed"));
}

TEST_F(Copies, PinnedOnesStayInOrderWithTheKernelsThatTheyOverlap) {
  constexpr int count = 2048;
  std::vector<HostBuffer<float>> batches;
  const Buffer<float> inputs[] = {{engine, count}, {engine, count}};
  const Buffer<float> outputs[] = {{engine, count}, {engine, count}};
  for (int i = 0; i < 8; ++i) {
    const HostBuffer<float>& batch = batches.emplace_back(engine, count);
    std::fill(batch.span().begin(), batch.span().end(), i);
    copy(batch.view(), inputs[i % 2].view());
    outputs[i % 2].fill(1);
    launch(engine, sample::multiply_add_kernel, {count}, 10, inputs[i % 2], outputs[i % 2]);
    copy(outputs[i % 2].view(), batch.view());
  }
  engine.synchronize();
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(std::count(batches[i].span().begin(), batches[i].span().end(), 10 * i + 1), count);
  }
}

}  // namespace
}  // namespace stigmo::test
