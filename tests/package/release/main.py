"""A program written against release 0.1, which uses all of its Python interface and prints what it gets.

It must go on running as it is, and go on printing expected_python.txt, which that release printed.
It writes its files into the working folder.
"""

import dataclasses
from pathlib import Path

import numpy

import stigmo

RULE = """
#include <stigmo/kernels/rule.hpp>
struct Drifter {
  float heading; int age; bool is_up = true;
  struct Env { stigmo::FieldRef trail; float speed = 1; bool rests = false; stigmo::Counter moves; };
  void step(stigmo::Self& me, const Env& env) {
    heading += me.uniform("turn", -20, 20);
    age += 1;
    if (!env.rests && me.move(heading, env.speed)) me.count(env.moves);
    me.deposit(env.trail, 1);
  }
};
STIGMO_AGENT(Drifter, state(heading, age, is_up), env(trail, speed, rests, moves), reach(1));
"""


def plain(value):
    if isinstance(value, numpy.ndarray):
        return value.dtype.name, value.shape, value.ravel()[:8].tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    return value


def show(label, *values):
    print(f"{label}:", *map(plain, values))


def raises(kind, call):
    try:
        call()
    except kind as error:
        return isinstance(error, stigmo.Error)
    return False


def field_facts(summary: stigmo.FieldSummary):
    return summary.sum, summary.min, summary.max, summary.digest


def world_facts(summary: stigmo.WorldSummary):
    fields = {name: field_facts(field) for name, field in summary.fields.items()}
    agents = {name: (part.count, part.counters, part.digest) for name, part in summary.populations.items()}
    return summary.steps, summary.stopped, summary.digest, fields, agents


def use_registry():
    with stigmo.Registry(devices="cpu", memory_limit=1 << 20, placement="least-loaded") as registry:
        (device,) = registry.devices
        show("device", isinstance(device, stigmo.Device), device.name, device.kind, bool(device.model))
        show("registry", device.memory_bytes > 0, registry.fallback_reason, bool(stigmo.__version__))
        grid = stigmo.PheromoneGrid(registry, 4, 4)
        registry.synchronize_all()
        show("objects", registry.object_count)
        show("memory", raises(MemoryError, lambda: stigmo.PheromoneGrid(registry, 4096, 4096)))
        show("input", raises(ValueError, lambda: grid.fill(float("nan"))))
        registry.free_all()
        show("freed", raises(stigmo.StateError, grid.download))
        registry.stop()
    kinds = [stigmo.DeviceError, stigmo.InputError, stigmo.OutOfMemory, stigmo.RuleError]
    show("errors", all(issubclass(kind, stigmo.Error) for kind in kinds))


def use_grid(registry):
    grid = stigmo.PheromoneGrid(
        registry, width=6, height=4, diffusion=0.5, evaporation=0.125, edges="wrap-x", neighbors=8, name="a"
    )
    places = [[1, 2], [-0.5, 3.25]]
    grid.fill(value=1)
    grid.upload(values=numpy.arange(24).reshape(4, 6))
    grid.upload([[8, 9]], area=(1, 1, 2, 1))
    grid.set(positions=places, values=[3, 4])
    grid.deposit(positions=places, amounts=0.25)
    grid.step()
    grid.set_rates(diffusion=0.25, evaporation=0)
    run: stigmo.Run = grid.start(steps=3)
    show("run", run.wait(), run.ready, run.steps_done, run.cancel(), grid.run(steps=2))
    grid.move_to(engine=1)
    show("grid", grid.id, grid.width, grid.height, grid.is_split, grid.device, grid.engine, repr(grid))
    show("reads", field_facts(grid.summary()), grid.download(), grid.download(area=(1, 1, 3, 2)))
    show("arrays", grid.get(positions=places), numpy.asarray(grid), numpy.from_dlpack(grid))
    show("picture", grid._repr_png_()[1:4], grid.__dlpack_device__(), stigmo.NO_HEADING)
    for slope in grid.uphill, grid.downhill:
        show("slope", slope(), slope(positions=places, seed=3))
    show("cells", grid.uphill_cell(positions=places, seed=1), grid.downhill_cell(places, seed=None))
    show("gradient", grid.gradient(), grid.gradient(positions=places))
    for mean in grid.window_mean, grid.circular_mean:
        show("mean", mean(radius=2), mean(positions=places, radius=1))

    walls = numpy.eye(4, 6, 1)
    grid.set_walls(walls=walls)
    show("walls", grid.summary().digest, stigmo.PheromoneGrid(registry, walls=walls, engine=0).width)
    for table in [
        stigmo.NeighborTable.walled(walls=walls, edges="box"),
        stigmo.NeighborTable.hexagonal(width=5, height=4, edges="wrap-y"),
        stigmo.NeighborTable.walled_hexagonal(walls=walls, edges="torus"),
        stigmo.NeighborTable.graph(node_count=3, links=[[0, 1], [1, 2]]),
        stigmo.NeighborTable.adjacency(neighbors=[[1], [0, 2], [1]]),
    ]:
        other = stigmo.PheromoneGrid(registry, diffusion=0.5, table=table, split=table.height > 1)
        other.deposit([[0, 0]], 8)
        other.run(3)
        show("table", table.width, table.height, other.summary().digest)


def use_world(registry):
    Path("drifter.hpp").write_text(RULE)
    rule = stigmo.Rule.from_text(text=RULE, name="Drifter")
    show("rule", rule.name, rule.is_cell_rule, rule.state, rule.parameters, rule.counters)
    show(
        "rules",
        stigmo.Rule.from_file(header="drifter.hpp", name="").name,
        stigmo.bundled_rules()["ants"].name,
    )

    def make(**options):
        world = stigmo.World(registry, width=20, height=12, edges="box", seed=9, name="pond", **options)
        trail = world.add_field(name="trail", diffusion=0.25, evaporation=0.0625, neighbors=4)
        world.add_field("sugar")
        world.add_field("capacity").fill(3)
        world.add_source(field="sugar", cells=[[3, 3]], value=5, holds=True)
        world.spawn(name="folk", rule="foragers", count=5, region=(2, 2, 4, 4), room=90, most_vision=2)
        world.spawn("own", rule, positions=[[1.3, 2], [7, 9]], ids=[5, 8], state={"age": 2}, trail=trail)
        world.spawn("filed", Path("drifter.hpp"), 2, rests=True)
        world.add_cell_rule(name="growth", rule="regrowth", stock="sugar")
        return world

    world = make(walls=numpy.eye(12, 20, 9), engine=0)
    world.step()
    world.start(2).wait()
    world.stop_when(at_most={"agents.folk.count": 0}, at_least={"agents.own.moves": 15})
    show("world", world.run(30), world.width, world.height, world.is_split, world.device, world.id > 0)
    world.move_to(1)
    show("summary", world.engine, list(world.fields), world_facts(world.summary()))
    own: stigmo.Population = world.populations["own"]
    summary: stigmo.PopulationSummary = own.summary()
    show("own", own.name, own.rule.name, own.download(), dataclasses.asdict(summary))

    world.save_checkpoint(file="saved")
    strips = make(table=stigmo.NeighborTable.walled(numpy.eye(12, 20, 9), "box"), split=True)
    strips.load_checkpoint(file="saved")
    show("checkpoint", strips.is_split, strips.summary() == world.summary())
    world.stop_when()
    own.set(speed=3)
    world.step()
    show("fault", raises(stigmo.RuleError, world.summary), raises(stigmo.RuleError, lambda: world.run(1)))


def use_models(registry):
    model = stigmo.Model.load(file=stigmo.bundled_models()["foragers"], settings={"steps": 12})
    model = model.with_settings(settings={"seed": 4})
    world = model.instantiate(registry=registry, engine=1, split=False)
    summary = model.run(world=world, out="out", checkpoint="state", checkpoint_every=5)
    show("model", model.steps, model.seed, world_facts(summary), stigmo.read_map("out/sugar.npy"))
    longer = model.with_settings({"steps": 20})
    show("resumed", longer.run(longer.instantiate(registry), resume="state").digest)
    for resume in False, True:
        vary = {"agents.foragers.count": [2, 4], "world.edges": ["box"]}
        runs = stigmo.sweep(registry, model, vary=vary, replicates=2, out="runs", resume=resume, series=True)
        show("sweep", runs)


def use_files_and_vectors(registry):
    Path("map.csv").write_text("0,1.5,2\n3,0,5\n")
    Path("links.txt").write_text("10 20\n20 5\n")
    values = stigmo.read_map(path="map.csv", width=3, height=2)
    walls = stigmo.read_walls(path="map.csv", width=3, height=2)
    stigmo.write_png(path="map.png", values=values, walls=walls)
    ids, links = stigmo.read_edge_list(path="links.txt")
    show("files", values, walls, stigmo.read_map("map.png").shape, ids, links)

    vectors = stigmo.VectorSet(registry=registry, length=2, engine=1)
    show("vectors", vectors.add(vectors=[[3, 4], [0, 1]]), len(vectors), vectors.length)
    show("distances", vectors.distances(query=[0, 0], metric="manhattan"))
    show("nearest", vectors.nearest(query=[0, 0], k=1, metric="euclidean"), vectors.clear())
    rise = ([1, 1], [[0, 1, 2]])
    show("heat", stigmo.heat_map(registry, series=[0, 1, 2, 7], templates=[rise], error=0.1, engine=0))


use_registry()
two_engines = stigmo.Registry("cpu,cpu")
use_grid(two_engines)
use_world(two_engines)
use_models(two_engines)
use_files_and_vectors(two_engines)
