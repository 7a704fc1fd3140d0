"""Calls at positions with `out`, and with arrays on a GPU, from Stigmo or from any installed library."""

import gc
import weakref

import numpy
import pytest
from numpy.testing import assert_array_equal

import stigmo

CELLS = numpy.arange(15, dtype="float32").reshape(3, 5)
AT = [[1.5, 1], [4, 0.25], [0, 2]]
QUERIES = [
    ("get", {}),
    ("uphill", {"seed": 3}),
    ("downhill", {}),
    ("uphill_cell", {}),
    ("downhill_cell", {"seed": 4}),
    ("gradient", {}),
    ("window_mean", {"radius": 1}),
    ("circular_mean", {"radius": 2}),
]


@pytest.fixture
def grid(registry):
    made = stigmo.PheromoneGrid(registry, 5, 3, edges="box", engine=0)
    made.upload(CELLS)
    return made


def on_device(registry, rows):
    """Rows of float32 on the first engine."""
    holder = stigmo.PheromoneGrid(registry, len(rows[0]), len(rows), engine=0)
    holder.upload(rows)
    return holder


@pytest.mark.parametrize(("name", "options"), QUERIES)
def test_a_query_gives_the_same_answers_wherever_its_arrays_are(registry, grid, name, options):
    query = getattr(grid, name)
    right = query(AT, **options)
    for positions in (AT, on_device(registry, AT)):
        assert_array_equal(query(positions, **options), right, strict=True)
        on_host = numpy.full_like(right, 77)
        assert query(positions, out=on_host, **options) is on_host
        assert_array_equal(on_host, right)
        made = query(positions, out="device", **options)
        assert made.__dlpack_device__() == grid.__dlpack_device__()
        assert_array_equal(numpy.from_dlpack(made, device="cpu"), right, strict=True)
        assert query([[0, 0]] * 3, out=made, **options) is made
        assert_array_equal(numpy.asarray(made), query([[0, 0]] * 3, **options))


def test_agents_walk_and_write_without_leaving_the_device(grid):
    agents = grid.uphill_cell([[0, 0], [3, 0]], out="device")
    grid.uphill_cell(agents, out=agents)
    grid.deposit(agents, grid.get(agents, out="device"))
    grid.deposit(agents, 100)
    grid.deposit(agents, [1, 2])
    assert_array_equal(grid.download()[2], [10, 11, 125, 13, 130])
    grid.set(agents, 5)
    assert_array_equal(grid.download()[2], [10, 11, 5, 13, 5])


def test_no_positions_give_no_answers(grid):
    none = grid.uphill_cell([], out="device")
    grid.deposit(none, 1)
    assert grid.gradient(none).shape == none.shape == (0, 2)


def test_a_wrong_position_on_the_device_is_raised_by_its_call_and_changes_nothing(registry, grid):
    positions = on_device(registry, [[0, 0], [5, 1], [-1, 0]])
    for call in (
        lambda: grid.deposit(positions, 1),
        lambda: grid.uphill(positions),
        lambda: grid.uphill(positions, out="device"),
    ):
        with pytest.raises(stigmo.InputError, match=r"position 1 is \(5, 1\)"):
            call()
    registry.synchronize_all()
    assert_array_equal(grid.download(), CELLS)


def test_an_out_that_does_not_fit_is_refused(grid):
    frozen = numpy.zeros(3, "float32")
    frozen.flags.writeable = False
    too_long = grid.get(AT * 2, out="device")
    for out in (numpy.zeros(3), numpy.zeros(4, "float32"), frozen, [0, 0, 0], too_long):
        with pytest.raises(stigmo.InputError, match=r"float32 with the shape \(3,\)"):
            grid.get(AT, out=out)
    with pytest.raises(stigmo.InputError, match="device"):
        grid.get(AT, out="gpu")


def test_a_split_grid_takes_arrays_through_the_host(grid):
    agents = grid.uphill_cell([[0, 0]], out="device")
    with stigmo.Registry("cpu,cpu") as two:
        split = stigmo.PheromoneGrid(two, 64, 64, split=True)
        split.deposit(agents, 2)
        assert_array_equal(split.get(agents, out="device"), numpy.float32([2]), strict=True)


def test_answers_on_the_device_outlive_their_registry(registry, grid):
    values = grid.get(AT, out="device")
    registry.stop()
    assert_array_equal(numpy.asarray(values), [6, 4, 10])


@pytest.mark.usefixtures("_on_gpu")
@pytest.mark.parametrize("name", ["torch", "cupy", "jax.numpy"])
def test_a_librarys_arrays_are_positions_and_amounts_and_it_takes_the_answers(registry, grid, name):
    library = pytest.importorskip(name)
    positions = library.from_dlpack(on_device(registry, AT)) + 0
    values = library.from_dlpack(grid.get(positions, out="device"))
    assert values.tolist() == [6, 4, 10]
    grid.deposit(positions, values * 2)
    assert grid.get(positions).tolist() == [18, 12, 30]
    assert grid.get(positions[::2]).tolist() == [18, 30]
    if name != "jax.numpy":
        assert grid.get(positions, out=values).tolist() == [18, 12, 30]


@pytest.mark.usefixtures("_on_gpu")
def test_a_call_waits_for_its_arrays_producer_and_keeps_them_alive(grid):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        positions = torch.full((1000, 2), torch.nan, device="cuda")
        torch.cuda._sleep(200_000_000)
        positions.fill_(1)
        future = grid.nowait.deposit(positions, 1)
        alive = weakref.ref(positions)
        del positions
        torch.full((1000, 2), torch.nan, device="cuda")
    future.wait()
    gc.collect()
    assert alive() is None
    assert grid.get([[1, 1]]) == 1006
