"""Heatbugs: each bug warms its cell, and moves toward the temperature that it likes."""

import stigmo

AROUND = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy]


@stigmo.agent(reach=1)
class Heatbug:
    ideal: float
    output: float
    unhappiness: float
    way: tuple[int, int]  # the offset of the cell that it has claimed

    class Env:
        heat: stigmo.FieldRef
        bugs: stigmo.PopulationRef["Heatbug"]
        min_ideal: float = 10
        max_ideal: float = 40
        min_output: float = 5
        max_output: float = 25
        random_move_chance: float = 0.05

    def start(self, me: stigmo.Self, env: Env) -> None:
        self.ideal = me.uniform("ideal", env.min_ideal, env.max_ideal)
        self.output = me.uniform("output", env.min_output, env.max_output)
        self.unhappiness = self.unhappiness_at(me, env, 0, 0)

    def unhappiness_at(self, me: stigmo.Self, env: Env, dx: int, dy: int) -> float:
        return abs(self.ideal - me.sense_at(env.heat, dx, dy))

    def step(self, me: stigmo.Self, env: Env) -> None:
        self.unhappiness = self.unhappiness_at(me, env, 0, 0)
        wanders = me.chance("wander", env.random_move_chance)

        # A wanderer gives each free neighbor a random cost below that of staying.
        self.way = (0, 0)
        lowest = 1.0 if wanders else self.unhappiness
        first = me.pick("first", len(AROUND))  # so that ties favor no direction
        for i in range(len(AROUND)):
            dx, dy = AROUND[(first + i) % len(AROUND)]
            if me.is_open_at(dx, dy) and not me.is_occupied(env.bugs, dx, dy):
                cost = me.uniform("cost", 0, 1, i) if wanders else self.unhappiness_at(me, env, dx, dy)
                if cost < lowest:
                    lowest, self.way = cost, (dx, dy)
        me.claim_at(*self.way)

    def settle(self, me: stigmo.Self, env: Env) -> None:
        if me.won_claim():  # of several bugs that want one cell, only one wins it
            me.move_by(*self.way)
        me.deposit(env.heat, self.output)
