"""The wheel's types, as a user's type checker sees them."""

import sys

from commands import output_of

PROGRAM = """
import numpy
import stigmo

with stigmo.Registry() as registry:
    grid = stigmo.PheromoneGrid(registry, width=5, height=3, diffusion=0.5)
    grid.deposit(numpy.array([[2, 1]]), 16)
    cells: numpy.typing.NDArray[numpy.float32] = grid.download()
    total: float = stigmo.World(registry, 4, 4).summary().fields["trail"].sum
    stigmo.PheromoneGrid(registry, 5, 3, edges="tube")  # type: ignore[arg-type]
    grid.deposit(registry, 1)  # type: ignore[arg-type]
    grid.run("far")  # type: ignore[arg-type]
    grid.summary().mean  # type: ignore[attr-defined]
    grid.uphill([[1, 1]], out="device", seed=1)


async def tick(grid: stigmo.PheromoneGrid) -> numpy.typing.NDArray[numpy.float32]:
    steps: int = await grid.start(10)
    (await grid.nowait.summary()).mean  # type: ignore[attr-defined]
    return await grid.nowait.uphill([[1, 1]])
"""


def test_the_stubs_accept_right_calls_and_reject_wrong_ones(tmp_path):
    # Being strict, mypy also fails on an "ignore" that has no error to hide.
    assert "Success" in output_of(sys.executable, "-m", "mypy", "--strict", "-c", PROGRAM, cwd=tmp_path)
