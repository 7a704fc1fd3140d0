"""A Mesa model whose pheromone layer is a Stigmo grid: ants climb their own scent, and so they gather.

Mesa keeps the agents and their space. The layer is read and written once a step, for all agents together.
"""

import mesa
import numpy
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid

import stigmo


class Ant(CellAgent):  # type: ignore[misc]
    """Follows the scent, except when it strays."""

    def walk(self, uphill: tuple[int, int]) -> None:
        strays = self.random.random() < self.model.stray
        self.move_to(self.cell.neighborhood.select_random_cell() if strays else self.model.grid[uphill])


class Colony(mesa.Model):  # type: ignore[misc]
    def __init__(
        self, registry: stigmo.Registry, side: int = 40, ants: int = 200, stray: float = 0.3, seed: int = 1
    ) -> None:
        super().__init__(rng=seed)
        self.stray = stray
        self.grid = OrthogonalMooreGrid((side, side), torus=True, random=self.random)
        self.scent = stigmo.PheromoneGrid(registry, side, side, diffusion=0.5, evaporation=0.1)
        Ant.create_agents(self, ants)
        for ant in self.agents:
            ant.cell = self.grid.all_cells.select_random_cell()
        self.datacollector = mesa.DataCollector(
            {"scent": lambda model: model.scent.summary().sum, "occupied": Colony.occupied_cells}
        )

    def occupied_cells(self) -> int:
        return len({ant.cell for ant in self.agents})

    def step(self) -> None:
        positions = numpy.array([ant.cell.coordinate for ant in self.agents])
        self.scent.deposit(positions, 1)
        self.scent.step()
        targets = self.scent.uphill_cell(positions, seed=self.random.getrandbits(64))
        for ant, (x, y) in zip(self.agents, targets.tolist(), strict=True):
            ant.walk((x, y))
        self.datacollector.collect(self)


if __name__ == "__main__":
    with stigmo.Registry() as registry:
        colony = Colony(registry)
        for _ in range(100):
            colony.step()
        print(colony.datacollector.get_model_vars_dataframe().iloc[::20])
        stigmo.write_png("scent.png", colony.scent)
