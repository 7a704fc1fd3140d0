"""Objects that share engines."""

import numpy
import pytest

import stigmo

ENDLESS = 10**12


@pytest.fixture
def two():
    with stigmo.Registry("cpu,cpu") as registry:
        yield registry


def test_calls_on_one_object_do_not_wait_for_anothers_run_or_its_full_queue(two, tmp_path):
    busy, idle = (stigmo.PheromoneGrid(two, 8, 8, diffusion=0.5, engine=0) for _ in range(2))
    world = stigmo.World(two, 8, 8, engine=0)
    two.synchronize_all()
    run = busy.start(ENDLESS)
    for _ in range(4100):
        busy.step()
    idle.fill(2)
    assert numpy.from_dlpack(idle, copy=False).sum() == 128
    idle.move_to(1)
    world.add_field("trail")
    world.spawn("mold", "physarum", 3)
    world.save_checkpoint(tmp_path / "world.checkpoint")
    assert not run.ready
    two.cancel_all()
    assert run.wait() < ENDLESS


def test_objects_are_listed_rebalanced_and_moved_off_a_retired_engine(two):
    grids = [stigmo.PheromoneGrid(two, 256, 256, diffusion=0.5, name=name, engine=0) for name in "abcd"]
    grids[1].set_priority(3)
    with pytest.raises(stigmo.InputError, match="from -4 to 4"):
        grids[1].set_priority(9)
    for grid in grids:
        grid.run(500)
    listed = two.objects()[1]
    assert listed == stigmo.ObjectInfo(2, "grid", "b", 0, 256 * 256 * 8, listed.busy_seconds, 3)
    assert listed.busy_seconds > 0
    assert two.rebalance() == sum(grid.engine for grid in grids) > 0
    two.retire(0)
    assert {each.engine for each in two.objects()} == {1}
