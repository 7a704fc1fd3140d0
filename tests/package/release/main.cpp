// A program written against release 0.1, which uses all of its public C++ interface and prints what it gets.
// It must go on compiling as it is, and go on printing expected.txt, which that release printed.
#include <fstream>
#include <iostream>
#include <numeric>
#include <stigmo/config/rules/all.hpp>
#include <stigmo/stigmo.hpp>

#ifdef WITH_MPI
#include <stigmo/scheduler/mpi.hpp>
#endif

#include "own_kernels.hpp"

namespace {

using namespace stigmo;

void put(const auto& value) { std::cout << ' ' << value; }
void put(Cell cell) { std::cout << " (" << cell.x << ',' << cell.y << ')'; }
void put(Gradient gradient) { std::cout << " (" << gradient.x << ',' << gradient.y << ')'; }
void put(Nearby nearby) { std::cout << ' ' << nearby.index << ':' << nearby.distance; }
void put(uint8 byte) { put(int{byte}); }
template <class T>
void put(const std::vector<T>& values) {
  for (const T& value : values) put(value);
}
template <class T>
void put(const Raster<T>& raster) {
  put(raster.width);
  put(raster.height);
  put(raster(1, 1));
  put(raster.cells.back());
}
template <class T>
void put(const Future<T>& future) {
  put(future.get());
}

void show(const char* label, const auto&... values) {
  std::cout << label << ':';
  (put(values), ...);
  std::cout << '\n';
}

template <class Expected>
bool throws(const auto& call) try {
  call();
  return false;
} catch (const Expected& error) {
  return dynamic_cast<const Error*>(&error) != nullptr && *error.what() != 0;
}

std::vector<float> ramp(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 1.0F);
  return values;
}

struct Tally {
  Tally(Engine& engine, int first) : cells{engine, 2} { cells.fill(first); }
  Tally(Engine& engine, const Tally& old) : cells{engine, 2} { copy(old.cells.view(), cells.view()).get(); }
  Buffer<int> cells;
};

void use_engines() {
  CpuEngine engine{2, EngineOptions{1 << 20, std::chrono::seconds{30}}};
  const DeviceInfo& info = engine.info();
  show("engine", engine.name(), info.kind == EngineKind::cpu, info.name, info.model.empty(),
       info.memory_bytes > 0, info.processors, info.ordinal, info.uuid.size(), info.compute_capability,
       info.driver_version, info.shared_bytes, CpuEngine::default_threads() > 0);
  const Future<int> answer = engine.submit([](CudaStream stream) { return stream ? 0 : 42; });
  answer.wait();
  show("future", answer.ready(), answer.wait_for(std::chrono::seconds{1}), answer);
  show("errors", throws<StateError>([&] { answer.get(); }),
       throws<OutOfMemory>([&] { const Buffer<float> large{engine, 1 << 20}; }),
       throws<InputError>([&] { const Module module{engine, "no image"}; }));
  engine.submit([] {});
  engine.synchronize();
  engine.trim();
  const EngineActivity activity = engine.activity();
  const MemoryStats memory = engine.memory();
  show("activity", activity.queued >= 0, activity.peak_queued > 0, activity.finished > 0, activity.launches,
       activity.busy_seconds >= 0, memory.in_use, memory.cached, memory.peak);
  engine.free_all();
  engine.stop();
}

/// Never called, since it needs a GPU.
[[maybe_unused]] void use_a_gpu(std::string_view image, CudaStream stream) {
  CudaEngine engine{CudaEngine::device_count({}) - 1, {.memory_limit = 0, .start_time_limit = {}}};
  const Buffer<float> values{engine, 8};
  engine.order_after(stream);
  Module{engine, image}.launch("entry", ModuleLaunch{{1}, {8}, 0}, values, 2.0F).get();
  engine.order_before(stream);
  show("peer", has_peer_access(engine, engine), engine.info().kind == EngineKind::cuda);
}

#ifdef WITH_MPI
/// Never called, since it needs a launcher.
[[maybe_unused]] void use_ranks() { const Registry registry{mpi_ranks(MPI_COMM_WORLD)}; }
#endif

void use_registry() {
  Registry registry{Ranks{}, "cpu,cpu", EngineOptions{}};
  show("registry", registry.engine_count(), registry.rank(), registry.rank_count(),
       registry.fallback_reason().size());
  const auto index_of = [&](const auto& object) { return int{&object.engine() == &registry.engine(1)}; };
  const Handle<Tally> first = registry.create<Tally>("tally", 7);
  const Placement own{[](const Registry& all, const Newcomer& newcomer) -> Engine& {
    return all.engine(newcomer.id > 0 && newcomer.kind == "tally" && newcomer.name.empty() ? 1 : 0);
  }};
  for (const Placement& placement :
       {Placement::round_robin(), Placement::on(registry.engine(1)), Placement::beside(first), own,
        Placement::by_name({{"tal*", Placement::on(registry.engine(1))}})}) {
    show("placed", static_cast<bool>(placement), index_of(registry.create<Tally>(placement, "tally", 0)));
  }
  registry.set_placement(Placement::least_loaded());
  first.move_to(own(registry, Newcomer{1, "tally", ""}));
  show("handle", first.id(), first.name(), index_of(first), first->cells.download(),
       first.lock()->cells.size());
  registry.synchronize_all();
  show("objects", registry.object_count());
  registry.free_all();
  show("freed", throws<StateError>([&] { first.lock(); }));
  registry.stop();
}

void use_buffers(Engine& engine) {
  const Buffer<float> values{engine, 6};
  values.upload(ramp(6));
  values.part(4, 2).fill(0.5F);
  const Buffer<int> tallies{engine, 4};
  launch(engine, mangle_kernel, values.extent(), 0.25F, values, tallies);
  show("kernel", values.download(), tallies.download(), values.element(1).as<uint32>().download());

  const Buffer<int, 3> box{engine, Extent{3, 2, 2}};
  launch(engine, number_kernel, box.extent(), box);
  const Buffer<int, 2> image{engine, {4, 2}};
  launch(engine, stripe_kernel, image.extent(), image);
  const View<const int, 3> corner = box.part(Index3{1, 1, 0}, {2, 1, 2});
  show("views", corner.download(), corner.size(), corner.extent().count(), box.row(1, 1).download(),
       box.row_pitch(), box.slice_pitch(), image.download(), box.pointer() != nullptr);

  const HostBuffer<float> pinned{engine, 6};
  copy(values.view(), pinned.view()).get();
  std::vector<float> lent = ramp(2);
  show("host", pinned.span()[5], Buffer<float>::borrow(engine, lent.data(), {2}, 0, nullptr).download());
}

void use_grid(Registry& registry) {
  const GridOptions options{6,       4,           0.5F, 0.125F, Edges::wrap_x, 8, NeighborTable{},
                            "trail", Placement{}, false};
  const PheromoneGrid grid{registry, options};
  const std::vector<Position> places{{1, 2}, {-0.5, 3.25}};
  grid.fill(1);
  grid.upload(ramp(24));
  grid.upload({8, 9}, Rectangle{1, 1, 2, 1});
  const Buffer<float, 2> patch{grid.engine(), {1, 2}};
  grid.upload(patch.view(), {5, 0, 1, 2});
  grid.set(places, {3, 4});
  grid.deposit(places, {0.1F, 0.2F});
  grid.deposit({{2, 2}}, 16);
  grid.step();
  grid.set_rates(0.25F, 0);
  const Run run = grid.run(5);
  run.wait();
  run.cancel();
  show("run", run.ready(), run.wait_for({}), run.get(), run.steps_done());
  grid.move_to(registry.engine(1));
  const FieldSummary summary = grid.summary().get();
  show("grid", grid.width(), grid.height(), grid.is_split(), grid.id() > 0, summary.sum, summary.min,
       summary.max, summary.digest);
  show("reads", grid.download(), grid.download({1, 1, 3, 2}), grid.get(places),
       grid.view().row(0).download());
  show("slopes", grid.uphill(places), grid.downhill(places, Ties{3}), grid.uphill_map(),
       grid.downhill_map({4}), grid.uphill_cell(places), grid.downhill_cell(places), no_heading);
  show("means", grid.gradient(places), grid.gradient_map(), grid.window_mean(places, 1),
       grid.window_mean_map(2), grid.circular_mean(places, 1), grid.circular_mean_map(1));
  Walls walls{6, 4, std::vector<uint8>(24)};
  walls(2, 1) = 1;
  grid.set_walls(walls);
  show("walls", grid.summary().get().digest, throws<InputError>([&] { grid.deposit({{0, 4}}, 1); }));

  NeighborTable::graph(3, {Link{0, 1}, {1, 2}}).add_to(registry, "path");
  for (const NeighborTable& table :
       {NeighborTable::walled(walls, Edges::box), NeighborTable::hexagonal(5, 4, Edges::wrap_y),
        NeighborTable::walled_hexagonal(walls), NeighborTable::adjacency({{1}, {0, 2}, {1}}),
        NeighborTable::find(registry, "path").value()}) {
    const PheromoneGrid other{registry, {.diffusion = 0.5F, .table = table, .split = table.height() > 1}};
    other.deposit({{0, 0}}, 8);
    other.run(3);
    show("table", table.width(), table.height(), table == NeighborTable{}, other.summary().get().digest);
  }
}

void use_vectors(Engine& engine) {
  const VectorSet set{engine, 2};
  const Buffer<float> held{engine, 4};
  held.upload(ramp(4));
  const int64 first = set.add({3, 4});
  const int64 second = set.add(Floats{held.view()});
  show("set", first, second, set.size(), set.length(), Floats{ramp(3)}.size());
  const Buffer<float> lengths{engine, 3};
  const Buffer<float, 2> differences{engine, {2, 3}};
  set.distances({0, 1}, lengths.view(), Metric::manhattan);
  set.differences({0, 1}, differences.view());
  show("distances", set.distances({0, 0}, Metric::euclidean), lengths.download(), differences.download(),
       set.nearest({0, 0}, 2));
  set.clear();
  show("heat", heat_map(engine, ramp(6), {PatternTemplate{{1, 2}, {2, 3, 5}}}, 1.8F));
}

void show_world(const char* label, const WorldSummary& summary) {
  show(label, summary.steps, summary.stopped, summary.digest);
  for (const WorldSummary::Field& field : summary.fields) show("  field", field.name, field.sum, field.max);
  for (const PopulationSummary& agents : summary.populations) {
    show("  agents", agents.name, agents.count, agents.digest);
    for (const CounterValue& counter : agents.counters) show("  counter", counter.name, counter.value);
  }
}

World make_world(Registry& registry, bool split) {
  const World world{registry, WorldOptions{20, 12, Edges::torus, 9, {}, "pond", {}, split}};
  const WorldField trail = world.add_field("trail", FieldOptions{0.25F, 0.0625F, 4});
  const WorldField food = world.add_field("food");
  const WorldField v = world.add_field("v", {.diffusion = 0.5F});
  world.add_field("u").fill(1);
  world.add_field("capacity").fill(3);
  world.add_source("food", Source{{{3, 3}, Cell{4, 4}}, 5, true});
  world.spawn<rules::Physarum>("mold", 10, {.trail = trail, .sensor_distance = 2, .exclusive = true});
  world.spawn<rules::Ant>("ants", SpawnOptions{6, Rectangle{2, 2, 3, 3}, {}, 0},
                          {.food = food, .trail = trail});
  const AgentTable given{{5, 8}, {1.5F, 7}, {2.5F, 11}, {AgentColumn{"wealth", {70}, MemberType::real}}};
  world.spawn("folk", bundled_rules().at("foragers"), {.agents = given, .room = 90},
              Parameters{{"sugar", "food"}, {"most_vision", 2}, {"endowment", Parameter{7.5}}});
  world.spawn<Drifter>("drifters", 3, {.view = v});
  world.add_cell_rule<rules::GrayScott>("reaction", {world.field("u"), v});
  world.add_cell_rule("growth", Rule::of<rules::Regrowth>(), {{"stock", food.name()}});
  return world;
}

void use_world(Registry& registry) {
  const World world = make_world(registry, false);
  world.step();
  world.population("mold").set({{"exclusive", false}});
  world.stop_when(
      {StopCondition{"agents.ants.picked_up", -1, 6}, {.quantity = "fields.u.sum", .at_most = 0}});
  show("world", world.width(), world.height(), world.is_split(), world.id() > 0, world.engine().name(),
       world.run(30).get(), world.fields().size(), world.populations().size());
  world.move_to(registry.engine(0));
  show_world("summary", world.summary().get());

  const Population folk = world.population("folk");
  const AgentTable table = folk.download().get();
  show("folk", folk.name(), folk.rule().name(), folk.summary().get().counter("born"), table.size(), table.ids,
       table.x, table.y, table["wealth"], table.state[1].name, table.state[1].type == MemberType::integer);

  const WorldSnapshot snapshot = world.snapshot().get();
  const WorldSnapshot::Field& field = snapshot.fields[0];
  const WorldSnapshot::Population& agents = snapshot.populations[2];
  show("snapshot", snapshot.steps, snapshot.stopped, field.name, field.values, agents.name,
       agents.agents == table, agents.next_id, agents.counters.size());
  const World strips = make_world(registry, true);
  strips.restore(snapshot).get();
  save_checkpoint(strips, "saved", CheckpointNotes{{"weather", "dry"}});
  load_checkpoint(world, "saved");
  const auto [steps, notes] = inspect_checkpoint("saved");
  show("checkpoint", strips.is_split(), steps, notes.at("weather"), world.snapshot().get() == snapshot);

  world.stop_when({});
  world.population("drifters").set({{"speed", 3}});
  world.step();
  show("fault", throws<RuleError>([&] { world.summary().get(); }));
  show("lasting", throws<RuleError>([&] { world.step().get(); }));
}

void use_rules() {
  const std::string text = R"(
    #include <stigmo/kernels/rule.hpp>
    struct Idle { bool is_up = true; struct Env { stigmo::Counter naps; }; void step(stigmo::Self&, const Env&) {} };
    STIGMO_AGENT(Idle, state(is_up), env(naps));)";
  std::ofstream{"idle.hpp"} << text;
  for (const Rule& rule :
       {Rule::from_text(text), Rule::from_file("idle.hpp", "Idle"), Rule::of<rules::Forager>()}) {
    show("rule", rule.name(), rule.is_cell_rule(), rule.counters());
    for (const auto& members : {rule.state(), rule.parameters()}) {
      for (const RuleMember& member : members)
        show("  member", member.name, static_cast<int>(member.type), member.initial, member.is_field());
    }
  }
}

void use_files() {
  const Raster<float> values{3, 2, {0, 1, 2, 3, 0, 5}};
  write_npy("values.npy", values);
  const Walls walls = read_walls("values.npy", MapSize{3, 2});
  write_png("values.png", values, walls);
  std::ofstream{"links.txt"} << "10 20\n20 5\n";
  const auto [ids, links] = read_edge_list("links.txt");
  const EdgeList again{ids, links};
  show("files", read_map("values.npy") == values, walls, read_map("values.png").width, again.ids,
       again.links[0].from, again.links[0].to);
}

void use_models(Registry& registry) {
  std::ofstream{"model.toml"} << "steps = 12\n[world]\nwidth = 16\nheight = 16\n[fields.trail]\n"
                                 "[agents.mold]\nrule = 'physarum'\ncount = 20\n";
  const Model model = Model::load("model.toml", {"seed=4"}).with_settings({"fields.trail.diffusion=0.5"});
  const World world = model.instantiate(registry, InstanceOptions{Placement::round_robin(), false});
  const RunResult first =
      run_model(model, world, RunOptions{"out", [](int64) { return true; }, "state", 5, {}});
  const Model longer = model.with_settings({"steps=20"});
  show("model", model.steps(), model.seed(), first.summary.digest, first.seconds >= 0,
       read_map("out/trail.npy"));
  show_world("resumed", run_model(longer, longer.instantiate(registry), {.resume = "state"}).summary);

  const Sweep sweep{model, {Variation::parse("agents.mold.count=2:4:2"), {"world.edges", {"box"}}}, 2};
  std::map<int64, SweepRow> rows;
  const SweepOptions options{"runs", false, true, [&](const SweepRow& row) { rows[row.run] = row; },
                             [](int64) { return true; }};
  const auto [count, failed] = run_sweep(registry, sweep, options);
  show("sweep", count, failed, sweep.size(), sweep.seed(3), sweep.model(3).seed(), sweep.columns());
  for (const auto& [run, row] : rows) {
    const std::vector<SweepCell> cells = sweep.cells(row);
    show("  row", run, row.error.size(), row.summary.digest, std::get<int64>(cells[2]),
         std::get<std::string>(cells[3]));
  }
}

}  // namespace

/// It writes its files into the working folder.
int main() {
  std::cout.precision(9);
  use_engines();
  use_registry();
  Registry registry{"cpu,cpu"};
  use_buffers(registry.engine());
  use_grid(registry);
  use_vectors(registry.engine());
  use_world(registry);
  use_rules();
  use_files();
  use_models(registry);
}
