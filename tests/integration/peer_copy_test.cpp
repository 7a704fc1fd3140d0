// Copies between engines, and between the streams of one engine.
#include <stigmo/engine/launch.hpp>
#include <thread>

#include "engines.hpp"
#include "integration_kernels.hpp"

namespace stigmo::test {
namespace {

constexpr int64 peer_copy_count = 600;

/// Queues work before and after a copy on both ends, with no wait on the host, and checks what arrives.
bool copy_keeps_its_place(Engine& from, Engine& to, const std::function<void()>& when_queued = [] {}) {
  const Buffer<int32> source{from, peer_copy_count};
  const Buffer<int32> target{to, peer_copy_count};
  source.upload(counting(peer_copy_count));
  target.fill(-1);
  copy(source.view(), target.view());
  source.fill(0);
  launch(to, scale_and_add_kernel, target.extent(), 1, 10, target);
  when_queued();
  return target.download().get() == counting(peer_copy_count, 11);
}

using PeerCopy = EnginesTest;

TEST_F(PeerCopy, ACopyBetweenAnyTwoEnginesKeepsItsPlaceInBothQueues) {
  for (std::size_t from = 0; from < engine_count(); ++from) {
    for (std::size_t to = 0; to < engine_count(); ++to) {
      EXPECT_TRUE(copy_keeps_its_place(engine(from), engine(to))) << "from " << from << " to " << to;
    }
  }
}

TEST_F(PeerCopy, TheTargetGetsTheOldDataThoughTheSourceIsDroppedAndItsMemoryReused) {
  for (std::size_t i = 0; i < engine_count(); ++i) {
    const Buffer<int32> target{engine(i + 1), peer_copy_count};
    {
      const Buffer<int32> source{engine(i), peer_copy_count};
      source.upload(counting(peer_copy_count));
      copy(source.view(), target.view());
    }
    const Buffer<int32> successor{engine(i), peer_copy_count};
    successor.fill(-1);
    EXPECT_EQ(target.download().get(), counting(peer_copy_count));
  }
}

TEST_F(PeerCopy, ThreadsCopyingRoundTheRingInBothDirectionsDoNotDeadlock) {
  const auto circle = [this](std::size_t stride) {
    Buffer<int32> carried{engine(0), peer_copy_count};
    carried.upload(counting(peer_copy_count));
    for (std::size_t hop = 1; hop <= 24; ++hop) {
      Buffer<int32> next{engine(hop * stride), peer_copy_count};
      copy(carried.view(), next.view());
      launch(engine(hop * stride), scale_and_add_kernel, next.extent(), 1, 1, next);
      carried = std::move(next);
    }
    EXPECT_EQ(carried.download().get(), counting(peer_copy_count, 25));
  };
  const std::jthread forward{circle, 1}, backward{circle, engine_count() - 1};
}

class PeerCopySimulated : public SimulatedTest {
 protected:
  using Scenario = std::function<bool(Registry&, const std::function<void()>& when_queued)>;

  /// For each event wait that `scenario` makes, whether dropping it is a violation.
  std::vector<bool> needed_waits(const char* devices, const Scenario& scenario) {
    std::vector<bool> needed;
    for (long long dropped = 1, waits = 1; dropped <= waits; ++dropped) {
      Registry registry{devices};
      EXPECT_TRUE(scenario(registry, [] {}));  // the first copy also makes the trial copy
      registry.synchronize_all();
      EXPECT_EQ(simulation.take_violations(), "");
      const long long before = simulation.count("cuStreamWaitEvent");
      simulation.set("DROP_WAIT", dropped);
      freeze();
      survives([&] { scenario(registry, [&] { thaw(registry); }); });
      waits = simulation.count("cuStreamWaitEvent") - before;
      registry.stop();
      needed.push_back(!simulation.take_violations().empty());
    }
    return needed;
  }

  static bool copy_first_to_second(Registry& registry, const std::function<void()>& when_queued = [] {}) {
    return copy_keeps_its_place(registry.engine(0), registry.engine(1), when_queued);
  }
};

TEST_F(PeerCopySimulated, UsesPeerCopiesWherePeerAccessWorks) {
  Registry registry{"cuda"};
  EXPECT_TRUE(copy_first_to_second(registry));
  const long long before = simulation.count("cuMemcpyPeerAsync");
  EXPECT_TRUE(copy_first_to_second(registry));
  EXPECT_EQ(simulation.count("cuMemcpyPeerAsync") - before, 1);
}

TEST_F(PeerCopySimulated, DataArrivesWithoutPeerAccess) {
  simulation.set("PEER_ACCESS", 0);
  Registry registry{"cuda"};
  EXPECT_TRUE(copy_first_to_second(registry));
  EXPECT_EQ(simulation.count("cuMemcpyPeerAsync"), 0);
}

TEST_F(PeerCopySimulated, DataArrivesWherePeerCopiesWriteNothing) {
  simulation.set("PEER_COPIES_WRITE_NOTHING", 1);
  Registry registry{"cuda"};
  EXPECT_TRUE(copy_first_to_second(registry));
  EXPECT_TRUE(copy_keeps_its_place(registry.engine(1), registry.engine(0)));
}

TEST_F(PeerCopySimulated, DroppingAnyEventWaitOfADirectCopyIsCaught) {
  EXPECT_THAT(needed_waits("cuda:0,cuda:1", copy_first_to_second), testing::ElementsAre(true, true));
  EXPECT_THAT(needed_waits("cuda:0,cuda:0", copy_first_to_second), testing::ElementsAre(true, true));
}

TEST_F(PeerCopySimulated, DroppingAnyEventWaitOfAStagedCopyIsCaught) {
  simulation.set("PEER_ACCESS", 0);
  EXPECT_THAT(needed_waits("cuda:0,cuda:1", copy_first_to_second), testing::ElementsAre(true, true));
}

TEST_F(PeerCopySimulated, AKernelBetweenPinnedCopiesWaitsOnceForEachStream) {
  const std::vector<bool> needed = needed_waits("cuda:0", [](Registry& registry, const auto& when_queued) {
    Engine& engine = registry.engine();
    const HostBuffer<int32> host{engine, peer_copy_count};
    const Buffer<int32> values{engine, peer_copy_count};
    std::ranges::copy(counting(peer_copy_count), host.span().begin());
    copy(host.view(), values.view());
    launch(engine, scale_and_add_kernel, values.extent(), 1, 1, values);
    const Future<void> downloaded = copy(values.view(), host.view());
    when_queued();
    downloaded.get();
    return std::ranges::equal(host.span(), counting(peer_copy_count, 2));
  });
  // The download also waits for the upload, which the kernel between them implies. The last two are thaw's.
  EXPECT_THAT(needed, testing::ElementsAre(true, true, true, false, false, false));
}

}  // namespace
}  // namespace stigmo::test
