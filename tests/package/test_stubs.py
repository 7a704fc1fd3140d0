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


@stigmo.agent(reach=lambda env: env.sight)
class Bird:
    speed: float
    age: int = 0

    class Env:
        birds: stigmo.PopulationRef["Bird"]
        scent: stigmo.ConstFieldRef
        sight: float = 5

    def step(self, me: stigmo.Self, env: Env) -> None:
        for other in me.neighbors(env.birds, env.sight):
            self.speed += other.agent.speed * other.dx()
            other.agent.sped  # type: ignore[attr-defined]
        me.give_birth(Bird(speed=me.uniform("speed")))
        me.give_birth(Bird(sped=1))  # type: ignore[call-arg]
        me.deposit(env.scent, 1)  # type: ignore[arg-type]
        me.uniform(0, 1)  # type: ignore[arg-type]
        me.fly()  # type: ignore[attr-defined]
        self.age = me.x()  # type: ignore[assignment]


birds: int = stigmo.World(registry, 4, 4).spawn("birds", Bird, 3).summary().count
"""


def test_the_stubs_accept_right_calls_and_reject_wrong_ones(tmp_path):
    # Being strict, mypy also fails on an "ignore" that has no error to hide.
    assert "Success" in output_of(sys.executable, "-m", "mypy", "--strict", "-c", PROGRAM, cwd=tmp_path)
