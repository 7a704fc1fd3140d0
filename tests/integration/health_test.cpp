// One of several devices has faulted, or other code has filled it.
#include <stigmo/config/sweep.hpp>
#include <stigmo/engine/cuda_engine.hpp>

#include "engines.hpp"
#include "support/scratch.hpp"

namespace stigmo::test {
namespace {

class HealthSimulated : public SimulatedTest {
 protected:
  static void expect_new_grids_to_avoid(Registry& registry, const Engine& avoided) {
    for (const Placement& placement : {Placement{}, Placement::round_robin(), Placement::weighted(),
                                       Placement::least_loaded(), Placement::by_name({})}) {
      registry.set_placement(placement);
      std::vector<PheromoneGrid> grids;
      std::map<const Engine*, int> counts;
      for (int i = 0; i < 12; ++i) ++counts[&grids.emplace_back(stepped_pulse(registry)).engine()];
      for (const PheromoneGrid& grid : grids) EXPECT_EQ(grid.download().get().cells, pulse_after_step());
      EXPECT_FALSE(counts.contains(&avoided));
      EXPECT_NE(&World(registry, {.width = 4, .height = 4}).engine(), &avoided);
    }
  }

  std::multiset<std::string> rows_of_sweep(Registry& registry, const std::string& folder) const {
    run_sweep(registry, {model, {}, 12}, {.out = scratch / folder});
    return scratch.lines(folder + "/runs.csv");
  }

  Scratch scratch;
  const Model model = Model::load(scratch.write("model.toml", R"(
    steps = 3
    world = {width = 6, height = 5}
    fields.trail = {diffusion = 0.5}
    agents.a = {rule = "physarum", count = 4, sensor_distance = 2}
  )"));
};

TEST_F(HealthSimulated, NewObjectsAvoidADeviceThatHasFaulted) {
  simulation.set("DEVICES", 3);
  Registry registry{"cuda"};
  Engine& victim = registry.engine(1);
  const PheromoneGrid lost{registry, {.width = 8, .height = 8, .placement = Placement::on(victim)}};
  simulation.set("FAULT_LAUNCH", 1);
  EXPECT_THROW(lost.step().get(), DeviceError);
  EXPECT_TRUE(victim.has_failed());
  EXPECT_EQ(victim.memory().available, 0);
  expect_new_grids_to_avoid(registry, victim);
  EXPECT_THROW((PheromoneGrid{registry, {.width = 8, .height = 8, .placement = Placement::on(victim)}}),
               DeviceError);
  EXPECT_EQ(registry.rebalance(), 0);
  EXPECT_THAT([&] { registry.retire(victim); }, ThrowsMessage<StateError>(HasSubstr("grid #1 stays")));
}

TEST_F(HealthSimulated, NewObjectsAvoidADeviceThatOtherCodeHasFilled) {
  simulation.set("DEVICES", 3);
  simulation.set("MEMORY", 1 << 20);
  CudaEngine other{1};
  const Buffer<uint8> hog{other, 1 << 20};
  Registry registry{"cuda"};
  EXPECT_EQ(registry.engine(1).memory().available, 0);
  expect_new_grids_to_avoid(registry, registry.engine(1));
}

TEST_F(HealthSimulated, ASweepOutlivesAFaultUnlessNoDeviceIsLeft) {
  Registry cpu{"cpu"};
  const auto expected = rows_of_sweep(cpu, "expected");
  Registry registry{"cuda"};
  simulation.set("FAULT_LAUNCH", 6);
  EXPECT_EQ(rows_of_sweep(registry, "one fault"), expected);
  EXPECT_NE(registry.engine(0).has_failed(), registry.engine(1).has_failed());
  EXPECT_EQ(rows_of_sweep(registry, "one device"), expected);
  simulation.set("FAULT_LAUNCH", 6);
  EXPECT_THROW(rows_of_sweep(registry, "no device"), DeviceError);
}

}  // namespace
}  // namespace stigmo::test
