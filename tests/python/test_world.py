import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy
import pandas
import pytest
from numpy.testing import assert_array_equal

import stigmo

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {"steps": 5, "world.width": 32, "world.height": 32, "agents.mold.count": 100}
WALKER = """
#include <stigmo/kernels/rule.hpp>
struct Walker {
  int laps;
  bool rests;
  struct Env { stigmo::FieldRef trail; float pace = 1; stigmo::Counter moves; };
  void step(stigmo::Self& me, const Env& env) {
    if (rests) return;
    ++laps;
    me.move(0, env.pace);
    me.deposit(env.trail, 1);
    me.count(env.moves);
  }
};
STIGMO_AGENT(Walker, state(laps, rests), env(trail, pace, moves), reach(2));
"""


@pytest.fixture
def model():
    return stigmo.Model.load(stigmo.bundled_models()["physarum"], SMALL)


@pytest.fixture
def world(registry):
    made = stigmo.World(registry, 8, 2)
    made.add_field("trail")
    state = {"laps": [10, 20], "rests": [False, True]}
    made.spawn(
        "walkers", stigmo.Rule.from_text(WALKER), positions=[[0.5, 0], [0, 1]], ids=[7, 9], state=state
    )
    return made


def test_rules_take_populations_measures_and_arrays_and_cells_count(registry):
    tally = stigmo.Rule.from_text("""
        #include <stigmo/kernels/rule.hpp>
        struct Tally {
          struct Env {
            stigmo::FieldRef level;
            stigmo::PopulationRef<> seen;
            stigmo::Measure size{"agents.birds.count"};
            float weights[2] = {1, 1};
            stigmo::Counter found;
          };
          void step(stigmo::CellSelf& here, const Env& env) const {
            here.count(env.found, here.agents_here(env.seen).count());
            here.set(env.level, here.sense(env.level) + env.weights[1] * float(here.measure(env.size)));
          }
        };
        STIGMO_CELL_RULE(Tally, env(level, seen, size, weights, found));
    """)
    assert tally.parameters["size"] == "agents.birds.count"
    flying = stigmo.World(registry, 8, 8)
    level = flying.add_field("level", transient=True)
    flying.add_cell_rule("tally", tally, seen=flying.spawn("birds", "flocking", 7), weights=[0, 2])
    flying.run(3)
    assert flying.summary().cell_rules == {"tally": {"found": 21}}
    assert_array_equal(level.download(), 14)


def test_a_rule_from_text_runs_and_its_agents_come_back_as_a_table(world):
    walkers = world.populations["walkers"]
    world.run(2)
    walkers.set(pace=numpy.float32(2))
    world.step()
    table = pandas.DataFrame(walkers.download())
    assert table.to_dict("list") == {
        "id": [7, 9],
        "x": [4.5, 0],
        "y": [0, 1],
        "laps": [13, 20],
        "rests": [0, 1],
    }
    assert list(table.dtypes) == ["uint64", "float32", "float32", "int32", "bool"]
    assert walkers.summary().counters == {"moves": 3}
    assert world.summary().fields["trail"].sum == world.fields["trail"].download().sum() == 3
    assert walkers.rule.parameters == {"trail": "trail", "pace": 1}


def test_a_stop_condition_ends_a_run(world):
    world.add_source("trail", [[0, 1]], 4)
    world.stop_when(at_least={"fields.trail.sum": 15})
    assert world.run(100) == 3
    assert world.summary().stopped


def test_faults_in_rules_are_exceptions(world):
    with pytest.raises(stigmo.InputError, match="physarum"):
        world.spawn("mold", "fysarum", 10)
    with pytest.raises(stigmo.InputError, match="does not compile"):
        stigmo.Rule.from_text("nonsense")
    world.populations["walkers"].set(pace=3)
    with pytest.raises(stigmo.RuleError, match="agent 7"):
        world.run(1)


def test_a_rule_from_a_header_keeps_its_chips(registry):
    world = stigmo.World(registry, 16, 16)
    chips = world.add_field("chips")
    chips.upload(numpy.ones((16, 8)), (0, 0, 8, 16))
    termites = world.spawn(
        "termites", stigmo.Rule.from_file(EXAMPLES / "own_rule/termite.hpp"), 20, pile="chips"
    )
    world.run(30)
    assert 0 < termites.summary().counters["carrying"] == 128 - chips.summary().sum


def test_a_model_gives_the_digest_and_the_files_of_the_command(registry, model, tmp_path):
    world = model.instantiate(registry)
    summary = model.run(world, out=tmp_path)
    command = [Path(sys.executable).with_name("stigmo"), "run", stigmo.bundled_models()["physarum"], "--json"]
    report = json.loads(subprocess.check_output(command + [f"--set={k}={v}" for k, v in SMALL.items()]))
    assert (summary.steps, summary.digest) == (5, report["digest"])
    assert_array_equal(numpy.load(tmp_path / "trail.npy"), world.fields["trail"])


def test_a_split_world_has_the_state_of_a_whole_one(model):
    with stigmo.Registry("cpu,cpu") as registry:
        whole, split = (model.instantiate(registry, split=option) for option in (False, True))
        assert (whole.is_split, split.is_split) == (False, True)
        assert model.run(split) == model.run(whole)
        assert_array_equal(numpy.from_dlpack(split.fields["trail"]), whole.fields["trail"])
        assert stigmo.PheromoneGrid(registry, 4, 4, split=True).is_split


def test_settings_take_python_values(registry, model):
    field = {"paint": [{"rectangle": numpy.array([0, 0, 2, 3]), "value": numpy.float32(0.5)}]}
    changed = model.with_settings({"fields.food": field, "world.edges": "box", "seed": numpy.int64(9)})
    assert (changed.seed, changed.instantiate(registry).summary().fields["food"].sum) == (9, 3)
    with pytest.raises(stigmo.InputError, match="diffusion"):
        model.with_settings({"fields.trail.difusion": 0.5})


def test_a_checkpoint_carries_a_run_to_another_registry(registry, model, tmp_path):
    world = model.instantiate(registry)
    world.run(3)
    world.save_checkpoint(tmp_path / "saved")
    with stigmo.Registry("cpu") as other:
        resumed = model.instantiate(other)
        resumed.load_checkpoint(tmp_path / "saved")
        assert resumed.summary().steps == 3
        assert model.run(resumed) == model.run(world)


def test_a_models_run_is_resumed_from_its_checkpoint(registry, model, tmp_path):
    short = model.with_settings({"steps": 2})
    short.run(short.instantiate(registry), checkpoint=tmp_path / "saved")
    world = model.instantiate(registry)
    world.fields["trail"].fill(1)
    assert model.run(world, resume=tmp_path / "saved") == model.run(model.instantiate(registry))


def test_a_sweep_is_a_table_whose_rows_are_those_of_single_runs(registry, model, tmp_path):
    key = "fields.trail.evaporation"
    options = {
        "vary": {key: numpy.array([0.1, 0.2]), "world.edges": ["box"]},
        "replicates": 2,
        "out": tmp_path,
    }
    table = pandas.DataFrame(stigmo.sweep(registry, model, **options))
    assert table[key].tolist() == [0.1, 0.2, 0.1, 0.2]
    assert table["world.edges"].tolist() == ["box"] * 4
    last = model.with_settings({key: 0.2, "world.edges": "box", "seed": table["seed"][3]})
    assert table["digest"][3] == last.run(last.instantiate(registry)).digest
    resumed = pandas.DataFrame(stigmo.sweep(registry, model, **options, resume=True))
    pandas.testing.assert_frame_equal(resumed, table)


def test_the_sensitivity_example_ranks_its_parameters(capsys):
    runpy.run_path(str(EXAMPLES / "sensitivity/sobol.py"))["main"](4)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].split() == ["S1", "ST", "ST_conf"]
    assert all(float(line.split()[2]) > 0 for line in lines[1:4])


def test_mesas_ants_gather_on_a_stigmo_grid(registry):
    colony = runpy.run_path(str(EXAMPLES / "mesa_ants/model.py"))["Colony"](registry, side=30, ants=100)
    for _ in range(40):
        colony.step()
    history = colony.datacollector.get_model_vars_dataframe()
    assert history["scent"].iloc[-1] == pytest.approx(900 * (1 - 0.9**40), rel=1e-5)
    assert history["occupied"].iloc[-1] < 0.8 * history["occupied"].iloc[0]


def test_walls_and_rules_come_from_paths_as_in_a_model_file_and_fields_stand_for_themselves(
    registry, tmp_path
):
    (tmp_path / "walls.csv").write_text("1,0\n1,1\n")
    (tmp_path / "sitter.hpp").write_text("""
        struct Sitter {
          struct Env { stigmo::FieldRef trail; };
          void step(stigmo::Self& me, const Env& env) { me.deposit(env.trail, 1); }
        };
        STIGMO_AGENT(Sitter, env(trail));
    """)
    world = stigmo.World(registry, walls=tmp_path / "walls.csv")
    scent = world.add_field("scent")
    world.spawn("a", tmp_path / "sitter.hpp", 2, trail=scent)
    world.spawn("b", str(tmp_path / "sitter.hpp"), 1, trail=world.fields["scent"])
    world.run(1)
    assert scent.download().tolist() == [[0, 3], [0, 0]]
    with pytest.raises(stigmo.InputError, match="a field of this world"):
        world.spawn("c", "physarum", 1, trail=stigmo.PheromoneGrid(registry, 2, 2))


def test_a_maps_height_settles_whether_its_first_row_is_a_header(tmp_path):
    (tmp_path / "map.csv").write_text("0,1,2\n7,8,9\n")
    assert stigmo.read_map(tmp_path / "map.csv", height=1).tolist() == [[7, 8, 9]]
    assert stigmo.read_map(tmp_path / "map.csv", height=2).shape == (2, 3)


def test_a_float64_position_spawns_in_the_cell_where_it_deposits(registry):
    walls = numpy.zeros((3, 200), bool)
    walls[:, 191] = True
    world = stigmo.World(registry, walls=walls, edges="wrap-x", fine_positions=True)
    world.add_field("trail")
    given = [190.999999, 199.999999, -1e-9, 400.25]
    agents = world.spawn("mold", "physarum", positions=[[x, 1.5] for x in given]).download()
    assert agents["x"].astype(int).tolist() == [190, 199, 199, 0]
    fine_x = agents["x"].astype(float) + agents["x_remainder"]
    assert fine_x == pytest.approx(numpy.mod(given, 200), abs=1e-10)


def test_a_division_by_zero_is_an_error_after_which_the_world_can_be_read():
    rule = stigmo.Rule.from_text("""
        #include <stigmo/kernels/rule.hpp>
        struct Divider {
          int share; struct Env {};
          void step(stigmo::Self& me, const Env&) { share = 6 / int(3 - me.tick()); }
        };
        STIGMO_AGENT(Divider, state(share));
    """)
    world = stigmo.World(stigmo.Registry("cpu"), 4, 4, check=True)
    dividers = world.spawn("dividers", rule, 2)
    with pytest.raises(stigmo.RuleError, match=r"in step 4, agent 0 .* divided by 0"):
        world.run(10)
    assert dividers.download()["share"].tolist() == [6, 6]
    assert world.summary().steps == 3
