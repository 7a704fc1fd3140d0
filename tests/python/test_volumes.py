"""Volumes and physical fields from Python."""

import numpy as np
import pytest

import stigmo


def test_a_volume_takes_and_gives_arrays_of_three_dimensions(registry):
    values = np.random.default_rng(1).random((5, 4, 3), dtype="float32")
    grid = stigmo.PheromoneGrid(registry, 3, 4, depth=5, diffusion=0.6)
    grid.upload(values)
    assert np.array_equal(np.from_dlpack(grid, device="cpu"), values)
    assert np.array_equal(grid.download((1, 0, 2, 2, 3, 2)), values[2:4, :3, 1:])
    assert grid.get([[2.5, 1, 4], [0, 0, -1]]).tolist() == [values[4, 1, 2], values[4, 0, 0]]
    slopes = [(np.roll(values, -1, axis) - np.roll(values, 1, axis)) / 2 for axis in (2, 1, 0)]
    assert np.array_equal(grid.gradient(), np.stack(slopes, -1))
    grid.step()
    around = sum(np.roll(values, by, axis) for axis in range(3) for by in (1, -1))
    assert np.allclose(grid.download(), 0.4 * values + 0.1 * around)

    grid.upload(np.full((1, 1, 2), 7), (0, 1, 3, 2, 1, 1))
    grid.deposit([[1, 1, 3]], 2)
    grid.set([[0, 0, 0]], [-1])
    assert grid.uphill_cell([[1, 1, 2]]).tolist() == [[1, 1, 3]]
    assert grid.window_mean([[1, 1, 3], [0, 0, 0]], radius=0).tolist() == [9, -1]
    with pytest.raises(stigmo.InputError, match="no headings"):
        grid.uphill([[0, 0, 0]])
    with pytest.raises(stigmo.InputError, match=r"must have \(any, 3\)"):
        grid.get([[0, 0]])


@pytest.mark.parametrize("order", ["C", "F"])
def test_walls_and_maps_come_from_arrays_in_either_order(registry, tmp_path, order):
    walls = np.random.default_rng(2).random((4, 3, 5)) < 0.3
    np.save(tmp_path / "walls.npy", np.asarray(walls, order=order))
    assert np.array_equal(stigmo.read_walls(tmp_path / "walls.npy", depth=4), walls)
    for given, depth in ((walls, 0), (tmp_path / "walls.npy", 4)):
        grid = stigmo.PheromoneGrid(registry, walls=given, depth=depth)
        grid.fill(1)
        assert np.array_equal(grid.download() == 0, walls)


def test_a_physical_field_follows_its_map_faces_and_wind(registry):
    world = stigmo.World(registry, 4, 1, edges="box", cell_size=2, dt=1000)
    layered = world.add_field("layered", diffusivity=[[1, 1, 3, 3]], boundary={"left": 16, "right": 0})
    wind = world.add_field("wind")
    wind.fill(0.1)
    blown = world.add_field("blown", boundary=5, wind=(wind, 0))
    world.run(1)
    assert np.allclose(layered.download(), [[13, 7, 3, 1]], atol=1e-4)
    assert np.allclose(blown.download(), 5)
    with pytest.raises(stigmo.InputError, match="right"):
        world.add_field("wrong", boundary={"rigt": 1})
    with pytest.raises(stigmo.InputError, match="only one"):
        world.add_field("wrong", diffusion=0.1, diffusivity=np.float32(1))


def test_agents_in_a_volume_have_a_z_and_keep_their_pace(registry):
    world = stigmo.World(registry, 4, 4, depth=6, edges="box", cell_size=20, dt=0.1)
    oxygen = world.add_field("oxygen")
    world.add_field("necrosis")
    oxygen.fill(32)
    world.add_source("necrosis", [[1, 2, 5]], 1)
    cells = world.spawn("cells", "tumor", positions=[[0.5, 1.5, 4.5]], every=100, division_rate=0)
    boxed = world.spawn(
        "boxed", "tumor", 5, region=(0, 0, 1, 4, 4, 1), uptake=0, division_rate=0, repulsion=0
    )
    world.run(3)
    assert cells.download()["z"].tolist() == [4.5]
    assert np.array_equal(np.floor(boxed.download()["z"]), [1] * 5)
    assert oxygen.download()[4, 1, 0] == 4
    assert world.fields["necrosis"].download()[5, 2, 1] == 3
    with pytest.raises(stigmo.InputError, match="whole number"):
        world.spawn("more", "tumor", 1, every=1.5)
    with pytest.raises(stigmo.InputError, match="centered must be true or false"):
        world.spawn("more", "tumor", 1, centered=2)
