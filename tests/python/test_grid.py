import numpy
import pytest
from numpy.testing import assert_array_equal

import stigmo

CELLS = numpy.arange(15, dtype="float32").reshape(3, 5)


@pytest.fixture
def grid(registry):
    made = stigmo.PheromoneGrid(registry, width=5, height=3, diffusion=0.5, edges="box")
    made.upload(CELLS)
    return made


def test_a_deposit_spreads_from_its_column_and_row(registry):
    grid = stigmo.PheromoneGrid(registry, width=5, height=3, diffusion=0.5)
    grid.deposit(numpy.array([[2, 1]]), 16)
    grid.step()
    assert_array_equal(
        grid.download(), numpy.float32([[0, 1, 1, 1, 0], [0, 1, 8, 1, 0], [0, 1, 1, 1, 0]]), strict=True
    )


def unaligned(cells):
    return numpy.frombuffer(b"." + cells.tobytes(), "float32", offset=1).reshape(cells.shape)


@pytest.mark.parametrize(
    "values",
    [
        numpy.asfortranarray(CELLS),
        CELLS[::-1, ::-1],
        numpy.arange(60).reshape(6, 10)[::2, 1::2],
        numpy.broadcast_to(numpy.float32(7), (3, 5)),
        CELLS.astype(">f8"),
        CELLS.astype("float16"),
        CELLS > 6,
        unaligned(CELLS),
        CELLS.tolist(),
    ],
)
def test_arrays_of_any_layout_and_type_go_in(grid, values):
    grid.upload(values)
    assert_array_equal(grid.download(), values)


def test_an_area_is_written_and_read(grid):
    grid.upload([[-1, -2]], area=(3, 1, 2, 1))
    assert_array_equal(grid.download((2, 1, 3, 2)), [[7, -1, -2], [12, 13, 14]])


def test_positions_take_one_value_or_one_each(grid):
    grid.fill(1)
    grid.set([[0, 0], [4.9, 2.5]], 5)
    grid.deposit(numpy.array([[0, 0, 1], [0, 0, 2]]).T, [1, 2, 3])
    grid.deposit([], 1)
    assert_array_equal(grid.get([[0, 0], [4, 2], [1, 2], [1, 1]]), [8, 5, 4, 1])
    assert_array_equal(grid.get((1, 2)), [4])
    assert grid.get(numpy.empty((0, 2))).shape == (0,)


def test_queries_answer_at_positions_and_for_every_cell(grid):
    assert_array_equal(grid.uphill([[2, 1]]), [45])
    assert grid.downhill()[1, 2] == 225
    assert_array_equal(grid.uphill_cell([[2, 1]]), [[3, 2]])
    assert_array_equal(grid.downhill_cell([[2, 1]], seed=1), [[1, 0]])
    assert_array_equal(grid.gradient([[2, 1]]), [[1, 5]])
    assert_array_equal(grid.gradient()[1, 2], [1, 5])
    assert grid.window_mean(radius=1)[0, 0] == 3
    assert grid.circular_mean([[2, 1]], radius=1) == pytest.approx([7], abs=1e-3)
    summary = grid.summary()
    assert (summary.sum, summary.min, summary.max) == (105, 0, 14)


def test_a_run_gives_the_bits_of_single_steps(registry, grid):
    other = stigmo.PheromoneGrid(registry, 5, 3, edges="box")
    other.set_rates(0.5, 0)
    other.upload(grid)
    for _ in range(20):
        other.step()
    assert (grid.run(9), grid.start(11).wait()) == (9, 11)
    assert grid.summary() == other.summary()


def test_any_cell_that_is_not_zero_is_a_wall(registry):
    grid = stigmo.PheromoneGrid(registry, walls=[[0, 0.5, 256, 0]], edges="box")
    grid.fill(1)
    assert_array_equal(grid, [[1, 0, 0, 1]])
    assert_array_equal(grid.uphill([[0, 0]]), [stigmo.NO_HEADING])
    grid.set_walls(None)
    grid.fill(1)
    assert grid.summary().sum == 4


def test_a_graph_from_an_edge_list_diffuses_along_its_links(registry, tmp_path):
    (tmp_path / "links.txt").write_text("10 20\n20 30\n")
    ids, links = stigmo.read_edge_list(tmp_path / "links.txt")
    grid = stigmo.PheromoneGrid(registry, table=stigmo.NeighborTable.graph(len(ids), links), diffusion=0.5)
    grid.upload([[8, 0, 0]])
    grid.step()
    assert_array_equal(ids, [10, 20, 30])
    assert_array_equal(grid, [[6, 2, 0]])


def test_a_hexagon_has_six_neighbors(registry):
    grid = stigmo.PheromoneGrid(registry, table=stigmo.NeighborTable.hexagonal(4, 4), diffusion=1)
    grid.deposit([[1, 1]], 6)
    grid.step()
    assert numpy.count_nonzero(grid.download() > 0.5) == 6


def test_a_grid_shows_as_a_picture(grid, tmp_path):
    (tmp_path / "shown.png").write_bytes(grid._repr_png_())
    brightness = stigmo.read_map(tmp_path / "shown.png")
    assert brightness[0, 0] < brightness[-1, -1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda grid: grid.upload(CELLS.T), r"\(5, 3\), but must have \(3, 5\)"),
        (lambda grid: grid.upload(numpy.where(CELLS == 7, numpy.nan, 0)), r"\(2, 1\) is nan"),
        (lambda grid: grid.upload(numpy.full((3, 5), 1e300)), "is inf"),
        (lambda grid: grid.upload(CELLS + 1j), "real numbers, not complex"),
        (lambda grid: grid.upload(numpy.ma.masked_less(CELLS, 3)), "masked"),
        (lambda grid: grid.deposit([[1, 2], [3]], 1), "rectangular"),
        (lambda grid: grid.deposit([[1, 2, 0]], 1), r"must have \(any, 2\)"),
        (lambda grid: grid.deposit([[1, 2]], [1, 2]), "2 .* 1 positions"),
        (lambda grid: grid.deposit([[5, 0]], 1), "closed edge"),
        (lambda grid: grid.run(-1), "-1 steps"),
        (lambda grid: stigmo.NeighborTable.graph(2, [[0, 2**32 + 1]]), "fit int32"),
        (lambda grid: stigmo.NeighborTable.hexagonal(2, 2, "tube"), "is unknown; choose from torus"),
        (lambda grid: stigmo.read_map("missing.csv"), "missing.csv"),
    ],
)
def test_wrong_input_is_refused_with_the_cause_and_changes_nothing(grid, call, message):
    with pytest.raises(stigmo.InputError, match=message):
        call(grid)
    assert_array_equal(grid, CELLS)
