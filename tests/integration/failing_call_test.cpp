// Each driver call of a scenario fails in turn. The user must get an error or the right result, and the
// simulated driver must see no race and no leak.
#include <stigmo/config/bundled_rules.hpp>
#include <stigmo/config/rules/physarum.hpp>
#include <stigmo/engine/detail/exchange.hpp>
#include <stigmo/engine/launch.hpp>
#include <stigmo/engine/when_all.hpp>
#include <stigmo/objects/detail/step_paths.hpp>

#include "engines.hpp"
#include "integration_kernels.hpp"
#include "split_call.hpp"

namespace stigmo::test {
namespace {

constexpr int unknown_error = 999, out_of_memory = 2;

struct Injection {
  const char* name;
  bool for_good;
  int code;
  bool peer_access;
};

constexpr Injection injections[] = {{"Once", false, unknown_error, true},
                                    {"OnceForLackOfMemory", false, out_of_memory, false},
                                    {"ForGood", true, unknown_error, true}};

/// `scenario` gets two GPUs, checks the results that it gets, and returns whether all went well.
void fail_each_call(const Injection& injection, const std::function<bool(Registry&)>& scenario) {
  int failed_scenarios = 0;
  for (long long n = 1; !testing::Test::HasFailure(); ++n) {
    SCOPED_TRACE("failing call " + std::to_string(n));
    const Simulation simulation;
    simulation.set("DEVICES", 2);
    simulation.set("PEER_ACCESS", injection.peer_access);
    simulation.set("FAIL_FOR_GOOD", injection.for_good);
    simulation.set("FAIL_CODE", injection.code);
    simulation.set("FAIL_CALL", n);
    std::optional<Registry> registry;
    const bool went_well = survives([&] { registry.emplace("cuda"); }) && scenario(*registry);
    registry.reset();
    failed_scenarios += !went_well;
    if (simulation.count() >= n) continue;
    EXPECT_TRUE(went_well);
    break;
  }
  EXPECT_GT(failed_scenarios, 20);
}

/// Allocate, upload, step, copy, read, free and stop. Futures are dropped wherever a user might drop
/// them, so an error must find its way to the read.
bool run_whole_lifecycle(Registry& registry) {
  Engine &first = registry.engine(0), &second = registry.engine(1);
  const auto step_a_grid = [&] {
    EXPECT_EQ(stepped_pulse(registry).download().get().cells, pulse_after_step());
  };
  const auto copy_and_compute = [&] {
    const HostBuffer<int32> host{first, 8};
    const Buffer<int32> here{first, 8}, there{second, 8};
    std::ranges::copy(counting(8), host.span().begin());
    copy(host.view(), here.view());
    launch(first, scale_and_add_kernel, here.extent(), 1, 1, here);
    copy(here.view(), there.view());
    launch(second, scale_and_add_kernel, there.extent(), 1, 1, there);
    copy(there.view(), here.view());
    copy(here.view(), host.view()).get();
    EXPECT_THAT(host.span(), testing::ElementsAreArray(counting(8, 3)));
  };
  const auto replay_a_graph = [&] {
    const PheromoneGrid grid{registry, {.width = 1, .height = 1, .evaporation = 0.5F}};
    grid.fill(0x1p96F);
    for (int repeat = 0; repeat < 3; ++repeat) grid.run(32);
    EXPECT_THAT(grid.download().get().cells, testing::ElementsAre(1));
  };
  std::atomic<int> calls{0};
  int continuations = 0;
  const auto continue_after_chunks = [&] {
    const auto count = [&](const auto& future) {
      future.on_ready([&] { ++calls; });
      ++continuations;
      return future;
    };
    const PheromoneGrid grid{registry, {.table = NeighborTable::hexagonal(2, 2, Edges::box), .split = true}};
    const Buffer<float> source{first, 1}, target{second, 1};
    const stigmo::Run run = count(grid.run(11));
    count(when_all(run, count(copy(source.view(), target.view())))).get();
  };
  const bool outcomes[] = {
      survives(step_a_grid),    survives(continue_after_chunks),        survives(copy_and_compute),
      survives(replay_a_graph), survives([&] { registry.free_all(); }), survives(step_a_grid)};
  registry.stop();
  EXPECT_EQ(calls, continuations);
  return std::ranges::count(outcomes, false) == 0;
}

/// Two engine ranks send each other so many records that they pass through the host in two pieces.
bool exchange_records(Registry& registry) {
  using detail::Exchange;
  constexpr int64 words = 140'000, bytes = words * sizeof(uint32);
  static const std::vector<uint32> message = [] {
    std::vector<uint32> made(words);
    for (uint32 i = 0; i < words; ++i) made[i] = i % 1024;
    made[0] = (bytes - Exchange::count_bytes) / sizeof(uint32);
    return made;
  }();
  std::array<Exchange, 2> exchanges;
  std::array<std::vector<uint32>, 2> received;
  const bool went_well = survives([&] {
    call_on_every_engine(registry, [&](const detail::EngineRank& engine_rank, detail::Device& device) {
      const int32 self = engine_rank.index();
      Exchange& exchange = exchanges[self];
      exchange.arrange(device, engine_rank, {{1 - self, {0, bytes}, {0, bytes}, sizeof(uint32)}});
      device.write(reinterpret_cast<uint32*>(exchange.begin_turn()), message.data(), words);
      exchange.send(device);
      received[self].resize(words);
      device.read(received[self].data(), reinterpret_cast<const uint32*>(exchange.receive(device)), words);
    }).done.get();
  });
  registry.stop();  // a call that one engine has refused may still be running on the other
  EXPECT_TRUE(!went_well || (received[0] == message && received[1] == message));
  return went_well;
}

World small_mold(Registry& registry, const WorldOptions& options) {
  const World world{registry, options};
  world.spawn<rules::Physarum>(
      "mold", 6, {.trail = world.add_field("trail", {.diffusion = 0.5F}), .sensor_distance = 1});
  return world;
}

uint64 digest_of_split_world(Registry& registry) {
  const World world = small_mold(registry, {.width = 4, .height = 24, .split = true});
  world.run(2);
  if (world.is_split()) detail::move_seams(world, {9});
  world.step();
  world.restore(world.snapshot().get());
  world.step();
  return world.summary().get().digest;
}

/// With two rules, each step of the batch takes two launches.
std::vector<uint64> digests_of_a_batch(Registry& registry) {
  std::vector<World> worlds;
  for (const uint64 seed : {1, 2, 3, 4})
    worlds.push_back(small_mold(registry, {.width = 4, .height = 4, .seed = seed}));
  for (const World& world : worlds) world.spawn("people", bundled_rules().at("epidemic"), {.count = 2});
  for (const World& world : worlds) world.run(2);
  std::vector<uint64> digests(worlds.size());
  std::ranges::transform(worlds, digests.begin(),
                         [](const World& world) { return world.summary().get().digest; });
  return digests;
}

class FailingCallSimulated : public testing::TestWithParam<Injection> {};

TEST_P(FailingCallSimulated, GivesAnErrorOrTheRightResultAndLeaksNothing) {
  STIGMO_NEEDS_SIMULATION();
  fail_each_call(GetParam(), run_whole_lifecycle);
}

TEST_P(FailingCallSimulated, LosesNoRecordOfAnExchange) {
  STIGMO_NEEDS_SIMULATION();
  fail_each_call(GetParam(), exchange_records);
}

INSTANTIATE_TEST_SUITE_P(, FailingCallSimulated, testing::ValuesIn(injections),
                         [](const auto& test) { return test.param.name; });

/// Worlds make thousands of calls, so they get only the one kind of failure that they try to work around.
TEST(FailingCallOfWorldsSimulated, GivesAnErrorOrTheDigestsOfACpu) {
  STIGMO_NEEDS_SIMULATION();
  Registry cpu{"cpu"};
  const uint64 of_split_world = digest_of_split_world(cpu);
  const std::vector<uint64> of_batch = digests_of_a_batch(cpu);
  fail_each_call({"", false, out_of_memory, true}, [&](Registry& registry) {
    const bool split_went_well =
        survives([&] { EXPECT_EQ(digest_of_split_world(registry), of_split_world); });
    return survives([&] { EXPECT_EQ(digests_of_a_batch(registry), of_batch); }) && split_went_well;
  });
}

TEST(FailingCallOfWorldsSimulated, AFaultInAnyLaunchOfASplitWorldIsReportedAndFreesNothingEarly) {
  STIGMO_NEEDS_SIMULATION();
  for (long long n = 1; !HasFailure(); ++n) {
    SCOPED_TRACE("faulting launch " + std::to_string(n));
    const Simulation simulation;
    simulation.set("DEVICES", 2);
    simulation.set("PEER_ACCESS", n % 2);
    simulation.set("FAULT_LAUNCH", n);
    Registry registry{"cuda"};
    if (survives([&] { digest_of_split_world(registry); })) {
      EXPECT_GT(n, simulation.count("cuLaunchKernel")) << "a fault went unreported";
      break;
    }
    EXPECT_THAT([&] { registry.synchronize_all(); },
                ThrowsMessage<DeviceError>(HasSubstr("ILLEGAL_ADDRESS")));
  }
}

}  // namespace
}  // namespace stigmo::test
