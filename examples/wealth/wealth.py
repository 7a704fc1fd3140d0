"""The Boltzmann wealth model of Mesa's examples, in which random gifts make equal fortunes unequal."""

import numpy

import stigmo

STEPS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


@stigmo.agent(reach=1)
class Person:
    wealth: int = 1

    class Env:
        people: stigmo.PopulationRef["Person"]

    def step(self, me: stigmo.Self, env: Env) -> None:
        me.move_by(*STEPS[me.pick("step", len(STEPS))])
        other = me.one_of("recipient", me.agents_here(env.people))
        if other and self.wealth > 0:
            me.send(other, 1)
            self.wealth -= 1

    def settle(self, me: stigmo.Self, env: Env) -> None:
        self.wealth += int(me.received())


def gini_after(steps: int, people: int = 100, side: int = 10, seed: int = 0) -> float:
    world = stigmo.World(stigmo.Registry(), side, side, edges="box", seed=seed)
    population = world.spawn("people", Person, people)
    world.run(steps)
    shares = numpy.sort(population.download()["wealth"]).cumsum() / people
    return float(1 + (1 - 2 * shares.sum()) / people)


if __name__ == "__main__":
    print(f"Gini coefficient of a million people: {gini_after(200, 1_000_000, 1000):.3f}")
