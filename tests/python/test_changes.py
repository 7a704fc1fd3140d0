"""Changes between runs, and sweeps of a table."""

import numpy
import pandas
import pytest

import stigmo


def test_agents_come_from_a_file_and_are_added_edited_and_removed(registry, tmp_path):
    pandas.DataFrame({"y": [1, 2], "x": [3, 4], "energy": [5, None]}).to_csv(tmp_path / "sheep.csv")
    world = stigmo.World(registry, 8, 8)
    world.add_field("grass")
    sheep = world.spawn("sheep", "sheep", positions=tmp_path / "sheep.csv", state={"energy": 6})
    assert list(sheep.add(positions=[(0, 0), (7, 7)], state={"energy": [7, 8]})) == [2, 3]
    sheep.edit([2], positions=[(1.5, 1.5)])
    sheep.remove([0])
    walls = numpy.zeros((8, 8), bool)
    walls[7, 7] = True
    world.set_walls(walls)
    agents = sheep.download()
    assert [list(agents[name]) for name in ("id", "x", "energy")] == [[1, 2], [4, 1.5], [6, 7]]
    world.set_walls(None)
    world.set_measures(["agents.sheep.energy.mean"])
    assert world.summary().measures == {"agents.sheep.energy.mean": 6.5}


def test_a_cell_rule_takes_new_parameters(registry):
    world = stigmo.World(registry, 4, 4)
    stock = world.add_field("stock")
    world.add_field("capacity").fill(100)
    world.add_cell_rule("regrowth", "regrowth")
    world.step()
    world.set_parameters("regrowth", rate=5)
    world.step()
    assert (stock.download() == 6).all()


def test_a_table_is_a_data_frame_a_dict_or_a_file(registry, tmp_path):
    design = pandas.DataFrame({"steps": [1, 3, 2], "agents.sheep.gain": [0.1, 2.5, 1 / 3]})
    design.to_csv(tmp_path / "design.csv")
    model = stigmo.bundled_models()["wolf_sheep"]
    tables = (design, design.to_dict("list"), tmp_path / "design.csv")
    runs = [stigmo.sweep(registry, model, {"agents.wolves.count": [0, 9]}, table=table) for table in tables]
    assert runs[0] == runs[1] == runs[2]
    assert runs[0]["final.steps"] == [1, 1, 3, 3, 2, 2]
    assert runs[0]["agents.sheep.gain"][4] == 1 / 3
    with pytest.raises(stigmo.InputError, match="has 1 values"):
        stigmo.sweep(registry, model, table={"steps": [1, 2], "seed": [1]})
    with pytest.raises(stigmo.InputError, match="row 2 of the table has no value"):
        stigmo.sweep(registry, model, table=pandas.DataFrame({"steps": [1, None]}))
