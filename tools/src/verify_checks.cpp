// What `stigmo verify` checks. Sizes are odd, so that no edge falls where a tile or a vector ends.
#include <fmt/format.h>

#include <stigmo/config/bundled_rules.hpp>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/objects/detail/reference.hpp>
#include <stigmo/objects/detail/vector_reference.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <stigmo/objects/world.hpp>

#include "verify.hpp"

namespace stigmo::command {
namespace {

constexpr int32 checked_width = 261;
constexpr int32 checked_height = 45;

Raster<float> checked_values(uint64 seed) {
  return detail::random_values(checked_width, checked_height, seed);
}

void expect_bits(const std::vector<float>& actual, const std::vector<float>& expected,
                 std::string_view what) {
  if (actual.size() != expected.size()) {
    throw Error{fmt::format("{}: there are {} values, not {}", what, actual.size(), expected.size())};
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (detail::bits_of(actual[i]) == detail::bits_of(expected[i])) continue;
    throw Error{fmt::format("{}: value {} is {}, not {}", what, i, actual[i], expected[i])};
  }
}

void check_buffers(const Subject& subject) {
  Raster<float> expected = checked_values(1);
  const Extent extent{checked_width, checked_height};
  const HostBuffer<float, 2> sent{subject.engine, extent}, received{subject.engine, extent};
  const Buffer<float, 2> values{subject.engine, extent};
  std::ranges::copy(expected.cells, sent.span().begin());
  copy(sent.view(), values.view());
  values.part({3, 5}, {100, 20}).fill(7);
  copy(values.view(), received.view()).get();
  for (int32 y = 5; y < 25; ++y) std::fill_n(&expected(3, y), 100, 7.0F);
  expect_bits({received.span().begin(), received.span().end()}, expected.cells, "through pinned memory");
  expect_bits(values.download().get(), expected.cells, "through ordinary memory");
}

/// The source is overwritten right after the copy is queued, which must not reach the target.
void check_copies(Engine& from, const Subject& subject) {
  const Raster<float> values = checked_values(2);
  const Extent extent{checked_width, checked_height};
  const Buffer<float, 2> source{from, extent}, whole{subject.engine, extent};
  const Buffer<float, 2> column{subject.engine, {1, checked_height}};
  source.upload(values.cells);
  copy(source.view(), whole.view());
  copy(source.part({9, 0}, column.extent()), column.view());
  source.fill(0);
  std::vector<float> expected_column(checked_height);
  for (int32 y = 0; y < checked_height; ++y) expected_column[y] = values(9, y);
  expect_bits(whole.download().get(), values.cells, "a whole buffer");
  expect_bits(column.download().get(), expected_column, "a column");
}

void check_steps(const Subject& subject, bool has_walls) {
  for (const Edges edges : {Edges::torus, Edges::box, Edges::wrap_x, Edges::wrap_y}) {
    for (const int32 neighbors : {8, 4}) {
      detail::ReferenceGrid reference{checked_values(3), 0.3F, 0.01F, edges, neighbors};
      const auto grid = subject.make<PheromoneGrid>(GridOptions{
          checked_width, checked_height, reference.diffusion, reference.evaporation, edges, neighbors});
      if (has_walls) reference.walls = detail::random_walls(checked_width, checked_height, 0.1F, 4);
      grid.set_walls(reference.walls);
      grid.upload(reference.values.cells);
      for (std::size_t i = 0; i < reference.walls.cells.size(); ++i) {
        if (reference.walls.cells[i]) reference.values.cells[i] = 0;
      }
      constexpr int64 steps = 8 + 4 + 2 + 1;  // a pass of every depth
      grid.run(steps);
      reference.run(steps);
      expect_bits(
          grid.download().get().cells, reference.values.cells,
          fmt::format("{} with {} neighbors", detail::edge_names()[static_cast<int>(edges)], neighbors));
    }
  }
}

void check_queries(const Subject& subject) {
  const GridOptions options{.width = checked_width, .height = checked_height, .edges = Edges::wrap_x};
  const PheromoneGrid grid = subject.make<PheromoneGrid>(options), peer{subject.cpu, options};
  const Raster<float> values = checked_values(5);
  std::vector<Position> positions;
  for (const float share : values.cells) positions.emplace_back(share * 100, share * 40);
  for (const PheromoneGrid& each : {grid, peer}) {
    each.set_walls(detail::random_walls(checked_width, checked_height, 0.1F, 6));
    each.upload(values.cells);
    each.deposit(positions, values.cells);
  }
  expect_bits(grid.download().get().cells, peer.download().get().cells, "deposits");
  expect_bits(grid.uphill_map().get().cells, peer.uphill_map().get().cells, "uphill");
  expect_bits(grid.window_mean_map(2).get().cells, peer.window_mean_map(2).get().cells, "window means");
  if (grid.gradient_map().get() != peer.gradient_map().get()) throw Error{"the gradients differ"};
  if (grid.summary().get() != peer.summary().get()) throw Error{"the sum, extremes or digest differ"};
}

/// Every stage of a step: deposits, claims, takes, births, deaths and a cell rule, among walls.
void check_agents(const Subject& subject, bool split) {
  WorldOptions options{.table = NeighborTable::walled(detail::random_walls(61, checked_height, 0.05F, 7))};
  const World peer{subject.cpu, options};
  options.split = split;
  const World world = split ? World{subject.registry, options} : subject.make<World>(options);
  for (const World& each : {world, peer}) {
    each.add_field("trail", {.diffusion = 0.5F, .evaporation = 0.1F});
    each.add_field("capacity").fill(3);
    each.add_field("stock");
    each.add_cell_rule("regrowth", bundled_rules().at("regrowth"));
    each.spawn("mold", bundled_rules().at("physarum"), {.count = 301}, {{"exclusive", true}});
    each.spawn("foragers", bundled_rules().at("foragers"), {.count = 201},
               {{"sugar", "stock"}, {"endowment", 5}, {"birth_wealth", 8}});
    each.run(10);
  }
  expect_bits(world.field("trail").download().get().cells, peer.field("trail").download().get().cells,
              "the trail");
  if (world.summary().get().digest != peer.summary().get().digest)
    throw Error{"the agents or their sugar differ"};
}

/// Cell lists, a sum over neighbors, captures, jumps and a measure.
void check_neighbors(const Subject& subject) {
  const WorldOptions options{.width = 61, .height = checked_height};
  const World world = subject.make<World>(options);
  const World peer{subject.cpu, options};
  for (const World& each : {world, peer}) {
    each.add_field("grass").fill(1);
    for (const auto& [name, rule] : {std::pair{"birds", "flocking"},
                                     {"sheep", "sheep"},
                                     {"wolves", "wolves"},
                                     {"households", "schelling"}})
      each.spawn(name, bundled_rules().at(rule), {.count = 201});
    each.stop_when({{.quantity = "agents.sheep.energy.mean", .at_least = 6}});
    each.run(5);
  }
  if (world.summary().get().digest != peer.summary().get().digest) throw Error{"the agents differ"};
}

/// Passes of every depth in a volume, a stiff field with a wind field, and agents that exchange and divide.
void check_volumes(const Subject& subject) {
  const WorldOptions options{
      .width = 67, .height = 29, .edges = Edges::box, .depth = 7, .cell_size = 20, .dt = 0.01};
  const World world = subject.make<World>(options);
  const World peer{subject.cpu, options};
  for (const World& each : {world, peer}) {
    each.add_field("necrosis", {.diffusion = 0.5F}).upload(detail::random_values(67, 29 * 7, 11).cells);
    each.add_field("oxygen", {.physics = Physics{.diffusivity = 1e5, .boundary = {.all = 38}}}).fill(38);
    each.add_field("drug", {.physics = Physics{1e6, 0.1, {.left = 1}, {"necrosis", 500.0, -300.0}}});
    each.spawn("cells", bundled_rules().at("tumor"), {.count = 2001, .every = 2}, {{"division_rate", 5}});
    each.run(3);
  }
  if (world.summary().get().digest != peer.summary().get().digest) throw Error{"the fields or agents differ"};
}

void check_distances(const Subject& subject) {
  for (const auto& [length, count] : {std::pair{3, 4201}, {checked_width, checked_height}, {8211, 2}}) {
    const std::vector<float> query = detail::random_values(length, 1, 7).cells;
    const std::vector<float> vectors = detail::random_values(length, count, 8).cells;
    const VectorSet set{subject.engine, length};
    set.add(vectors);
    for (const Metric metric : {Metric::euclidean, Metric::manhattan}) {
      const std::vector<float> expected = detail::reference_distances(query, vectors, metric);
      expect_bits(set.distances(query, metric).get(), expected, fmt::format("vectors of length {}", length));
      if (set.nearest(query, 5, metric).get() != detail::reference_nearest(expected, 5))
        throw Error{"the nearest vectors differ"};
    }
  }
}

void check_heat_map(const Subject& subject) {
  const std::vector<float> series = detail::random_values(checked_width, 1, 9).cells;
  const std::vector<float> centers = detail::random_values(10, checked_height, 10).cells;
  const std::vector<PatternTemplate> templates{{{1, 3, 2, 1}, centers}, {std::vector<int64>(9, 2), centers}};
  if (heat_map(subject.engine, series, templates, 0.9F).get() !=
      detail::reference_heat_map(series, templates, 0.9F))
    throw Error{"the counts differ"};
}

}  // namespace

std::vector<Check> checks_for(const Registry& registry) {
  std::vector<Check> checks = {
      {"buffers and views", check_buffers},
      {"grid steps", [](const Subject& subject) { check_steps(subject, false); }},
      {"grid steps with walls", [](const Subject& subject) { check_steps(subject, true); }},
      {"deposits and queries, as on a CPU", check_queries},
      {"agents and cell rules, as on a CPU", [](const Subject& subject) { check_agents(subject, false); }},
      {"agents that see each other, as on a CPU", check_neighbors},
      {"volumes and physical fields, as on a CPU", check_volumes},
      {"distances", check_distances},
      {"heat maps", check_heat_map},
  };
  if (registry.engine_count() > 1)
    checks.push_back(
        {"a world split over all engines", [](const Subject& subject) { check_agents(subject, true); }});
  for (std::size_t i = 0; i < registry.engine_count(); ++i) {
    checks.push_back({fmt::format("copies from engine {}", i),
                      [&from = registry.engine(i)](const Subject& subject) { check_copies(from, subject); }});
  }
  return checks;
}

}  // namespace stigmo::command
