// Runs every stage on every layout, checks that the layout's path was really taken, and compares the outcome
// with that of a launch for each stage on a CPU. A new stage gets a row in `scenarios`.
#include <fmt/format.h>

#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/detail/step_paths.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "conformance/encounter_rules.hpp"
#include "conformance/stage_rules.hpp"
#include "conformance/volume_rules.hpp"
#include "conformance/world_rules.hpp"
#include "support/conformance.hpp"

namespace stage_table {

using namespace stigmo;

enum class Layout { launched, fused, sorted, resident, batched, split, volume, split_volume };
constexpr const char* layout_names[] = {"Launched", "Fused", "Sorted", "Resident",
                                        "Batched",  "Split", "Volume", "SplitVolume"};

/// What fusion must make of a scenario.
enum class Fusion { none, one_step, several_steps };

struct Scenario {
  const char* name;
  /// Adds parts to a world that has the fields "a", which diffuses, and "b", which is still.
  void (*set_up)(const World& world, int64 agents);
  Fusion fusion = Fusion::none;
  bool ends_early = false;          ///< by a stop condition or a fault, after the first round of 32 steps
  bool is_sorted_by_lists = false;  ///< every population has a cell list, which takes the place of its sort
  bool stays_whole = false;
  bool may_reside = true;
  bool is_long = false;  ///< each step takes many passes

  friend std::ostream& operator<<(std::ostream& out, const Scenario& scenario) {
    return out << scenario.name;
  }
};

void add_mold(const World& world, int64 agents, bool exclusive = false) {
  world.spawn<rules::Physarum>(
      "mold", agents,
      {.trail = world.field("a"), .sensor_distance = 2, .deposit = 0.5F, .exclusive = exclusive});
}

void add_rivals(const World& world, int64 agents) {
  SpawnOptions wanting{.count = agents};
  wanting.agents.state = {{"wants", std::vector<double>(agents, 0.001)},
                          {"claims", std::vector<double>(agents, 0)}};
  world.spawn<probes::Rival>("rivals", wanting, {.food = world.field("b")});
}

/// In a volume, a cell's row chooses its layer too.
void add_source(const World& world, const std::string& field, Source source) {
  if (world.depth() != 0) {
    for (const Cell cell : std::exchange(source.cells, {}))
      source.cells_3d.push_back({cell.x, cell.y, cell.y * world.depth() / world.height()});
  }
  world.add_source(field, source);
}

/// Adds the physical field "c". Its faces hold values where they are closed.
void add_physical(const World& world, Physics physics) {
  if (detail::options_of(world).table) physics.boundary = {.top = 2, .bottom = 0};
  if (!physics.wind.empty() && world.depth() != 0) physics.wind.push_back(physics.wind[1]);
  world.add_field("c", {.physics = physics}).upload(world.field("a").download().get().cells);
}

/// Sources that overlap, in an order that matters, on the corners and so across every seam.
void add_sources(const World& world, const std::string& field) {
  const Cell last{world.width() - 1, world.height() - 1};
  add_source(world, field, {{{0, 0}, {1, 0}, last, {5, last.y / 2}}, 0.3F});
  add_source(world, field, {{{1, 0}, {last.x, 0}}, 2, true});
  add_source(world, field, {{{1, 0}, last}, 0.7F});
}

void add_surveyor(const World& world, int radius) {
  world.add_cell_rule<probes::Surveyor>("survey", {world.field("a"), world.field("b"), radius});
}

void add_riser(const World& world, int bad_step = 0) {
  world.add_cell_rule<probes::Riser>("rise", {world.field("a"), bad_step});
}

void add_traders(const World& world, int64 agents, const char* trail = "a") {
  world.spawn<probes::Trader>("traders", 2 * agents, {.trail = world.field(trail), .is_deadly = true});
}

/// With a Riser, stops the world in about its 35th step.
void stop_on_rise(const World& world) {
  world.field("a").set_rates(0.4F, 0);
  const double open_cells = 2 * world.field("b").summary().get().sum;
  world.stop_when({{.quantity = "fields.a.sum", .at_least = 35.2 * open_cells}});
}

constexpr Scenario scenarios[] = {
    {"Diffusion", [](const World&, int64) {}},
    {"Deposits", [](const World& world, int64 agents) { add_mold(world, agents); }},
    {"Claims", [](const World& world, int64 agents) { add_mold(world, agents, true); }},
    {"Takes", add_rivals},
    {"Crowds",
     [](const World& world, int64 agents) {
       SpawnOptions crowd{.count = agents + 256};
       const WorldSnapshot start = world.snapshot().get();
       const auto& row = start.fields[1].values.cells;
       crowd.agents.x.assign(
           crowd.count, static_cast<float>(std::max_element(row.begin(), row.begin() + 8) - row.begin()));
       crowd.agents.y.assign(crowd.count, 0);
       crowd.agents.z.assign(world.depth() == 0 ? 0 : crowd.count, 0);
       world.spawn<rules::Ant>("ants", crowd,
                               {.food = world.field("b"),
                                .trail = world.field("a"),
                                .nest_radius = 1e9F,
                                .departures = INT32_MAX});
       add_source(world, "b", {{{static_cast<int32>(crowd.agents.x[0]), 0}}, 100, true});
     }},
    {"Births",
     [](const World& world, int64 agents) {
       world.spawn<probes::Breeder>("breeders", {.count = agents, .room = 4 * agents + 400},
                                    {.litter = 1, .mortality = 1});
     }},
    {"SourcesOfADiffusingField", [](const World& world, int64) { add_sources(world, "a"); },
     Fusion::several_steps},
    {"SourcesOfAStillField", [](const World& world, int64) { add_sources(world, "b"); }},
    {"SourcesAmongAgents",
     [](const World& world, int64 agents) {
       add_sources(world, "a");
       add_mold(world, agents);
     }},
    {"APointwiseCellRule",
     [](const World& world, int64) {
       world.field("b").set_rates(0.3F, 0);
       world.add_cell_rule<rules::GrayScott>("reaction", {world.field("b"), world.field("a")});
     },
     Fusion::several_steps},
    {"ACellRuleThatLooksAround",
     [](const World& world, int64) {
       add_sources(world, "a");
       add_sources(world, "b");
       add_surveyor(world, 1);
     },
     Fusion::several_steps},
    {"ACellRuleAmongAgents",
     [](const World& world, int64 agents) {
       add_mold(world, agents);
       add_surveyor(world, 2);
     },
     Fusion::one_step},
    {"TwoCellRulesOfOneField",
     [](const World& world, int64) {
       add_riser(world);
       world.add_cell_rule<probes::Shift>("shift", {world.field("a"), world.field("b")});
     }},
    {"AStopOnASum",
     [](const World& world, int64) {
       add_riser(world);
       add_sources(world, "b");
       stop_on_rise(world);
     },
     Fusion::several_steps, true},
    {"AStopOnASumWithoutARule",
     [](const World& world, int64) {
       world.field("a").set_rates(0.4F, 0.1F);
       world.stop_when(
           {{.quantity = "fields.a.sum", .at_most = 0.024 * world.field("a").summary().get().sum}});
     },
     Fusion::several_steps, true},
    {"AStopOnASumAmongAgents",
     [](const World& world, int64 agents) {
       world.spawn<rules::Physarum>("mold", agents, {.trail = world.field("a"), .deposit = 0.01F});
       add_riser(world);
       stop_on_rise(world);
     },
     Fusion::one_step, true},
    {"AStopOnACount",
     [](const World& world, int64 agents) {
       world.spawn<probes::Depositor>("markers", agents, {.trail = world.field("a")});
       world.stop_when(
           {{.quantity = "agents.markers.deposits", .at_least = 35.0 * static_cast<double>(agents)}});
     },
     Fusion::none, true},
    {"AFaultOfACell", [](const World& world, int64) { add_riser(world, 35); }, Fusion::several_steps, true},
    {"FaultsOfAnAgentAndACellInOneStep",
     [](const World& world, int64 agents) {
       world.spawn<probes::Offender>("offenders", agents, {world.field("b"), world.field("a"), 2});
       add_riser(world, 35);
     },
     Fusion::one_step, true},
    {.name = "ASumOverNeighbors",
     .set_up = [](const World& world,
                  int64 agents) { world.spawn<rules::Bird>("birds", agents, {.sight = 3}); },
     .is_sorted_by_lists = true},
    {.name = "CapturesAndSending",
     .set_up = [](const World& world, int64 agents) { add_traders(world, agents); },
     .is_sorted_by_lists = true},
    {"CapturesOfAnotherPopulation",
     [](const World& world, int64 agents) {
       world.spawn<rules::Wolf>("wolves", agents, {.breeding = 0.02F});
       world.spawn<rules::Sheep>("sheep", 2 * agents, {.grass = world.field("b"), .gain = 20});
     }},
    {"BirthsIntoAnotherPopulation",
     [](const World& world, int64 agents) {
       world.spawn<probes::Larva>("larvae", {.room = 20 * agents}, {.twinning = 0.1F});
       world.spawn<probes::Layer>("layers", agents, {.ground = world.field("a"), .laying = 0.2F});
     }},
    {.name = "Jumps",
     .set_up =
         [](const World& world, int64 agents) {
           world.spawn<probes::Hopper>("hoppers", agents, {.mortality = 0.1F});
           world.spawn<rules::Household>("households", agents, {});
         },
     .stays_whole = true},
    {.name = "ATransientField",
     .set_up =
         [](const World& world, int64 agents) {
           world.add_field("c", {.diffusion = 0.2F, .transient = true});
           add_traders(world, agents, "c");
         },
     .is_sorted_by_lists = true},
    {.name = "AStopOnACellRuleThatCountsAgents",
     .set_up =
         [](const World& world, int64 agents) {
           world.spawn<rules::Bird>("birds", agents, {.sight = 1});
           world.add_cell_rule<probes::Census>("census", {world.field("a"), "birds", "agents.birds.vx.mean"});
           world.stop_when(
               {{.quantity = "cells.census.found", .at_least = 35.0 * static_cast<double>(agents)}});
         },
     .ends_early = true,
     .is_sorted_by_lists = true},
    {.name = "AReplayedStepWithACellListAndAMeasure",
     .set_up =
         [](const World& world, int64 agents) {
           add_riser(world);
           stop_on_rise(world);
           world.spawn<rules::Bird>("birds", agents, {.sight = 3});
           world.add_cell_rule<probes::Census>("census", {world.field("b"), "birds", "agents.birds.vx.mean"});
         },
     .fusion = Fusion::one_step,
     .ends_early = true,
     .is_sorted_by_lists = true},
    {"ACellRuleThatReadsAMeasure",
     [](const World& world, int64 agents) {
       add_mold(world, agents);
       world.add_cell_rule<probes::Gauge>("gauge", {world.field("b"), "fields.a.sum", {0.01F, 1}});
     },
     Fusion::one_step},
    {.name = "APhysicalField",
     .set_up = [](const World& world,
                  int64) { add_physical(world, {.diffusivity = 1.1, .decay = 0.01, .wind = {0.3, -1.2}}); },
     .may_reside = false},
    {.name = "AStiffFieldWithAMapUntilAStop",
     .set_up =
         [](const World& world, int64) {
           Raster<float> map = world.field("a").download().get();
           for (float& diffusivity : map.cells) diffusivity *= 25;
           add_physical(world, {.diffusivity = map});
           world.add_cell_rule<probes::Riser>("rise", {world.add_field("clock")}, {.every = 5});
           world.stop_when(
               {{.quantity = "fields.clock.sum", .at_least = 15 * world.field("b").summary().get().sum}});
         },
     .ends_early = true,
     .may_reside = false,
     .is_long = true},
    {.name = "WindFromFields",
     .set_up =
         [](const World& world, int64) {
           add_physical(world, {.wind = {"b", "gust"}});
           world.add_cell_rule<probes::Gusts>("gusts", {world.add_field("gust")}, {.every = 2});
         },
     .may_reside = false},
    {.name = "ExchangeAndContestsEveryThirdStep",
     .set_up =
         [](const World& world, int64 agents) {
           world.spawn<probes::Diver>("divers", {.count = agents, .every = 3},
                                      {.food = world.field("b"), .signal = world.field("a")});
           add_mold(world, agents, true);
         },
     .may_reside = false},
};

struct Outcome {
  int64 steps = 0;
  std::string fault;
  uint64 digest = 0;

  bool operator==(const Outcome&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
    return out << outcome.steps << " steps to " << outcome.digest << ' ' << outcome.fault;
  }
};

class StageTable : public test::Conformance,
                   public testing::WithParamInterface<std::tuple<Scenario, Layout>> {
 protected:
  static constexpr int64 steps = 43;

  World make(Registry& host, const WorldOptions& options) const {
    const World world{host, options};
    std::vector<float> values =
        detail::random_values(world.width(), world.height() * max(world.depth(), 1), 1).cells;
    world
        .add_field(
            "a",
            {.diffusion = 0.4F, .evaporation = 0.01F, .neighbors = options.seed % 2 && !is_volume ? 4 : 8})
        .upload(values);
    for (float& value : values) value = 0.45F + value / 10;
    world.add_field("b").upload(values);
    scenario.set_up(world, layout == Layout::sorted ? 4200 : 20);
    // Only agents are sorted, and a block needs a rule's kernel. These agents leave the fields as they are.
    if (world.populations().empty() && (layout == Layout::sorted || is_resident))
      world.spawn<probes::Walker>("bystanders", layout == Layout::sorted ? 4200 : 3, {world.field("a")});
    return world;
  }

  /// A split world cannot be read after a fault.
  Outcome outcome_of(const World& world, const stigmo::Run& run) const {
    Outcome outcome;
    try {
      run.get();
    } catch (const RuleError& error) {
      outcome.fault = std::string_view{error.what()}.substr(std::string_view{error.what()}.find("in step"));
      if (is_split) return outcome;
    }
    const WorldSummary summary = world.summary().get();
    return {summary.steps, outcome.fault, summary.digest};
  }

  std::vector<WorldOptions> domains() const {
    if (layout == Layout::sorted) return {{.width = 256, .height = 256}};
    if (is_volume) {
      const Walls walls{9, 4, detail::random_walls(9, 4 * 10, 0.1F, 1).cells, 10};
      const WorldOptions walled{.seed = 1, .table = NeighborTable::walled(walls, Edges::wrap_x)};
      if (is_simulated()) return {walled};
      return {{.width = 8, .height = 3, .depth = 14}, walled};
    }
    // Several tiles each way where they are the point, and a grid narrower than a tile's margin.
    const bool is_large = layout == Layout::fused && !is_simulated() && scenario.may_reside;
    const int32 width = is_large ? 1100 : 24;
    const int32 height = is_large ? 300 : 14;
    std::vector<WorldOptions> all{
        {.width = width, .height = height},
        {.seed = 1,
         .table = NeighborTable::walled(detail::random_walls(width + 1, height, 0.1F, 1), Edges::wrap_x)}};
    if (!scenario.may_reside) return all;
    if (layout == Layout::fused) all.push_back({.width = 130, .height = 19, .edges = Edges::box});
    if (layout == Layout::fused) all.push_back({.width = 9, .height = 5, .edges = Edges::wrap_y, .seed = 1});
    return all;
  }

  void expect_the_path(const detail::StepPaths& paths, bool has_agents) const {
    EXPECT_EQ(paths.resident > 0, is_resident);
    EXPECT_EQ(paths.launched > 0, !is_resident);
    EXPECT_EQ(paths.sorts > 0, layout == Layout::sorted && !scenario.is_sorted_by_lists);
    // A split world exchanges agents in every step, and is then not fused.
    const bool is_fused = scenario.fusion != Fusion::none &&
                          (layout == Layout::fused || (layout == Layout::split && !has_agents));
    EXPECT_EQ(paths.fused >= 32, is_fused);
    EXPECT_EQ(paths.replays, is_fused && scenario.ends_early);
    if (is_fused) {
      EXPECT_EQ(paths.steps_in_pass > 1, scenario.fusion == Fusion::several_steps);
    }
  }

  const Scenario scenario = std::get<0>(GetParam());
  const Layout layout = std::get<1>(GetParam());
  const bool is_resident = layout == Layout::resident || layout == Layout::batched;
  const bool is_volume = layout == Layout::volume || layout == Layout::split_volume;
  const bool is_split = layout == Layout::split || layout == Layout::split_volume;
};

TEST_P(StageTable, GivesWhatPlainLaunchesGiveOnACpu) {
  if (is_resident && !is_on_gpu()) GTEST_SKIP() << "a CPU has no resident worlds";
  if (is_resident && !scenario.may_reside) GTEST_SKIP() << "a stage has no form for one block";
  if ((layout == Layout::sorted || layout == Layout::split_volume || scenario.is_long) && is_simulated())
    GTEST_SKIP() << "too large for the simulated driver";
  if (is_split && scenario.stays_whole) GTEST_SKIP() << "a world with jumps is never split";
  const std::string name = engine.info().name;
  Registry host{is_split ? fmt::format("{0},{0},{0}", name) : name};
  Registry cpu{"cpu"};
  for (WorldOptions options : domains()) {
    const World reference = make(cpu, options);
    SCOPED_TRACE(fmt::format("{} x {}", reference.width(), reference.height()));
    const bool has_agents = !reference.populations().empty();
    detail::paths_of(reference).may_fuse = false;
    detail::paths_of(reference).lanes = detail::StepPaths::Lanes::never;
    const Outcome expected = outcome_of(reference, reference.run(steps));
    EXPECT_EQ(expected.steps < steps, scenario.ends_early) << expected;

    options.split = is_split;
    std::vector<World> worlds;
    for (int copy = layout == Layout::batched ? 3 : 1; copy > 0; --copy) {
      detail::StepPaths& paths = detail::paths_of(worlds.emplace_back(make(host, options)));
      paths.may_reside = is_resident;
      paths.lanes =
          layout == Layout::fused ? detail::StepPaths::Lanes::never : detail::StepPaths::Lanes::always;
      paths.may_fuse = layout == Layout::fused || is_split || is_volume;
    }
    test::Gate gate{host.engine(0)};
    std::vector<stigmo::Run> runs;
    runs.reserve(worlds.size());
    for (const World& world : worlds) runs.push_back(world.run(steps));
    gate.open();
    for (std::size_t copy = 0; copy < worlds.size(); ++copy) {
      EXPECT_EQ(outcome_of(worlds[copy], runs[copy]), expected);
      EXPECT_EQ(worlds[copy].is_split(), is_split);
      expect_the_path(detail::paths_of(worlds[copy]), has_agents);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, StageTable,
                         testing::Combine(testing::ValuesIn(scenarios),
                                          testing::Values(Layout::launched, Layout::fused, Layout::sorted,
                                                          Layout::resident, Layout::batched, Layout::split,
                                                          Layout::volume, Layout::split_volume)),
                         [](const auto& row) {
                           return fmt::format("{}_{}", std::get<0>(row.param).name,
                                              layout_names[static_cast<int>(std::get<1>(row.param))]);
                         });

}  // namespace stage_table
