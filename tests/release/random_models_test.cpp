// Holds random models to one digest on every layout, and the pinned ones to the digest that was released.
#include <fmt/format.h>

#include <future>
#include <random>
#include <stigmo/kernels/detail/program.hpp>
#include <stigmo/objects/detail/step_paths.hpp>
#include <stigmo/stigmo.hpp>

#include "release/random_model.hpp"
#include "support/registry_fixture.hpp"
#include "support/scratch.hpp"

namespace stigmo::test {
namespace {

std::string digest_of(const World& world) { return fmt::format("{:016x}", world.summary().get().digest); }

/// By seed. The last digest on a line counts, since a corrected one follows the one that was released.
std::map<uint64, std::string> pinned_digests() {
  std::map<uint64, std::string> digests;
  std::ifstream file{STIGMO_SOURCE_DIR "/tests/release/data/digests.txt"};
  for (std::string line; std::getline(file, line);) {
    std::istringstream words{line.substr(0, line.find('#'))};
    uint64 seed = 0;
    for (words >> seed; seed != 0 && words >> digests[seed];) {
    }
  }
  return digests;
}

/// STIGMO_RANDOM_MODELS asks for more than the usual number.
uint64 last_seed() {
  const char* const setting = std::getenv("STIGMO_RANDOM_MODELS");
  return setting ? std::stoul(setting) : last_pinned_seed + 18;
}

/// A registry of one CPU engine with so many threads.
std::unique_ptr<Registry> cpu_with_threads(const char* threads) {
  const ScopedVariable setting{"STIGMO_CPU_THREADS", threads};
  return std::make_unique<Registry>("cpu");
}

/// The layouts are those of the engines that STIGMO_DEVICES names.
class RandomModels : public RegistryFixture {
 protected:
  RandomModels() { detail::compiles_at_once = true; }

  static bool may_reside() {
    const char* const setting = std::getenv("STIGMO_RESIDENT");
    return !setting || std::string_view{setting} != "0";
  }

  /// `run(model)` takes a world of the model to its end in some way, and returns it.
  void expect_the_same_digests(const std::function<World(const Model&)>& run) const {
    const std::map<uint64, std::string> pinned = pinned_digests();
    for (uint64 seed = 1; seed <= last_seed(); ++seed) {
      const RandomModel random = random_model(seed, folder);
      if (random.is_large && Simulation::available()) continue;
      SCOPED_TRACE(fmt::format("the model of seed {}:\n{}", seed, random.text));
      const std::string expected =
          seed <= last_pinned_seed ? pinned.at(seed) : digest_of(run_unfused(random.model));
      EXPECT_EQ(digest_of(run(random.model)), expected);
    }
  }

  static World run_on(Registry& engines, const Model& model, const InstanceOptions& options = {}) {
    const World world = model.instantiate(engines, options);
    world.run(model.steps()).get();
    return world;
  }

  World run_unfused(const Model& model) const {
    const World world = model.instantiate(*one_thread);
    detail::paths_of(world).may_fuse = false;
    detail::paths_of(world).lanes = detail::StepPaths::Lanes::never;
    world.run(model.steps()).get();
    return world;
  }

  std::unique_ptr<Registry> one_thread = cpu_with_threads("1");
  Scratch folder;
};

TEST_F(RandomModels, HaveTheirDigestsWhenWhole) {
  expect_the_same_digests([&](const Model& model) { return run_on(*registry, model); });
}

TEST_F(RandomModels, HaveTheirDigestsOnAnyNumberOfThreads) {
  for (const char* threads : {"1", "5"}) {
    const auto cpu = cpu_with_threads(threads);
    expect_the_same_digests([&](const Model& model) { return run_on(*cpu, model); });
  }
}

TEST_F(RandomModels, HaveTheirDigestsInSimdLanesAndOneAgentAtATime) {
  using enum detail::StepPaths::Lanes;
  for (const auto lanes : {always, never}) {
    int64 models_in_lanes = 0;
    expect_the_same_digests([&](const Model& model) {
      const World world = model.instantiate(*one_thread);
      detail::paths_of(world).lanes = lanes;
      world.run(model.steps()).get();
      models_in_lanes += detail::paths_of(world).agents_in_lanes > 0;
      return world;
    });
    EXPECT_EQ(models_in_lanes > 20, lanes == always && detail::has_simd()) << models_in_lanes;
  }
}

TEST_F(RandomModels, HaveTheirDigestsInABatch) {
  expect_the_same_digests([&](const Model& model) {
    Engine& engine = registry->engine();
    std::vector<World> worlds;
    for (const Model& one : {model.with_settings({"seed=1"}), model})
      worlds.push_back(one.instantiate(*registry, {Placement::on(engine)}));
    // The engine finds both runs queued. The first is shorter, so the batch loses a world on the way.
    std::promise<void> queued;
    engine.submit([all_queued = queued.get_future()] { all_queued.wait(); });
    worlds[0].run(5);
    worlds[1].run(model.steps());
    queued.set_value();
    return worlds[1];
  });
}

TEST_F(RandomModels, HaveTheirDigestsInStrips) {
  if (registry->engine_count() == 1) GTEST_SKIP() << "needs several engines";
  expect_the_same_digests([&](const Model& model) { return run_on(*registry, model, {.split = true}); });
}

/// An event then falls within a run that others follow, whether they are queued before it happens or after.
TEST_F(RandomModels, HaveTheirDigestsInStripsThatRunInPieces) {
  if (registry->engine_count() == 1) GTEST_SKIP() << "needs several engines";
  expect_the_same_digests([&](const Model& model) {
    const World world = model.instantiate(*registry, {.split = true});
    for (int64 step = 0; step < model.steps(); step += 5) {
      const stigmo::Run run = world.run(std::min<int64>(5, model.steps() - step));
      if (step % 15 != 5) run.get();
    }
    return world;
  });
}

TEST_F(RandomModels, HaveTheirDigestsWhileTheirSeamsMove) {
  if (registry->engine_count() == 1) GTEST_SKIP() << "needs several engines";
  std::mt19937 random{1};
  expect_the_same_digests([&](const Model& model) {
    const World world = model.instantiate(*registry, {.split = true});
    std::vector<int32> seams = detail::seams_of(world).layers;
    const int64 layers = world.depth() == 0 ? world.height() : world.depth();
    for (int64 step = 0; step < model.steps(); step += 7) {
      for (int32& seam : seams) seam = static_cast<int32>(random() % (layers + 1));
      std::ranges::sort(seams);
      detail::move_seams(world, seams);
      EXPECT_EQ(detail::seams_of(world).layers, seams);
      world.run(std::min<int64>(7, model.steps() - step));
    }
    return world;
  });
}

TEST_F(RandomModels, HaveTheirDigestsWhenResumedOnAnotherLayout) {
  expect_the_same_digests([&](const Model& model) {
    const Model first_third = model.with_settings({fmt::format("steps={}", model.steps() / 3)});
    run_model(first_third, first_third.instantiate(*registry, {.split = true}),
              {.checkpoint = folder / "saved"});
    const World world = model.instantiate(*one_thread);
    run_model(model, world, {.resume = folder / "saved"});
    return world;
  });
}

/// A launch for each stage would be several for each step.
TEST_F(RandomModels, RunResidentOnAGpuUnlessThatIsTurnedOff) {
  Engine& engine = registry->engine();
  if (engine.info().kind != EngineKind::cuda) GTEST_SKIP() << "needs a GPU";
  int64 resident = 0;
  for (uint64 seed = 1; seed < 16; ++seed) {
    const World world = random_model(seed, folder).model.instantiate(*registry, {Placement::on(engine)});
    if (world.populations().empty()) continue;
    engine.synchronize();
    const int64 before = engine.activity().launches;
    const int64 steps = world.run(8).get();
    resident += engine.activity().launches - before < steps;
  }
  EXPECT_EQ(resident > 0, may_reside());
}

TEST_F(RandomModels, ARuleInPythonHasItsDigestWhenResidentOrInLanes) {
  const bool is_on_gpu = registry->engine().info().kind == EngineKind::cuda;
  const auto run = [&](const Rule& rule) {
    const World world{*registry, {.width = 20, .height = 20, .placement = Placement::on(registry->engine())}};
    detail::paths_of(world).lanes = detail::StepPaths::Lanes::always;
    world.add_field("trail", {.diffusion = 0.5F});
    world.spawn("mold", rule, {.count = 100}, {{"exclusive", true}});
    world.run(10).get();
    EXPECT_EQ(detail::paths_of(world).resident > 0, is_on_gpu && may_reside());
    EXPECT_EQ(detail::paths_of(world).agents_in_lanes > 0, !is_on_gpu && detail::has_simd());
    return digest_of(world);
  };
  EXPECT_EQ(run(Rule::from_file(STIGMO_SOURCE_DIR "/tests/python_rules/twins.py", "Physarum")),
            run(bundled_rules().at("physarum")));
}

TEST_F(RandomModels, ThatArePinnedUseEveryFeatureOfTheRelease) {
  std::string all;
  int stopped = 0;
  for (uint64 seed = 1; seed <= last_pinned_seed; ++seed) {
    const RandomModel random = random_model(seed, folder);
    all += random.text;
    stopped += run_on(*one_thread, random.model).summary().get().stopped;
  }
  for (const char* feature : {"'torus'",
                              "'box'",
                              "'wrap-x'",
                              "'wrap-y'",
                              "walls =",
                              "graph =",
                              "'hexagonal'",
                              "neighbors = 4",
                              "initial = '",
                              "disc =",
                              "rectangle =",
                              "cells =",
                              "nodes =",
                              "uniform =",
                              "choice =",
                              "add =",
                              "hold =",
                              "[agents.p2]",
                              "region =",
                              "state =",
                              "'physarum'",
                              "exclusive = true",
                              "exclusive = false",
                              "'ants'",
                              "'foragers'",
                              "'Wanderer'",
                              "keeps_apart = true",
                              "keeps_apart = false",
                              "'regrowth'",
                              "'gray_scott'",
                              "'Weather'",
                              ".sum'",
                              ".count'",
                              ".born'"})
    EXPECT_NE(all.find(feature), all.npos) << feature;
  EXPECT_GE(stopped, 4);
  EXPECT_LE(stopped, 24);
}

/// Not a test: it prints the lines of data/digests.txt for the build that is about to be released.
TEST_F(RandomModels, DISABLED_PrintTheirDigests) {
  for (uint64 seed = 1; seed <= last_seed(); ++seed)
    fmt::print("{} {}\n", seed, digest_of(run_on(*one_thread, random_model(seed, folder).model)));
}

}  // namespace
}  // namespace stigmo::test
