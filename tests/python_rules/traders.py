"""A rule that uses what the twins and the random code leave out."""

from __future__ import annotations

import copy
import dataclasses
import enum
import types
from typing import ClassVar, NamedTuple

import numpy

import stigmo

WEIGHTS = numpy.array([1.0, 2.0, 4.0])
SETTINGS = types.SimpleNamespace(gifts={"usual": 0.25})


class Mood(enum.IntEnum):
    CALM = 0
    CROSS = 7


class Offer(NamedTuple):
    price: float
    seller: int = -1


@dataclasses.dataclass
class Tally:
    sums: list[float] = dataclasses.field(default_factory=lambda: [0.0, 0.0])
    count: int = 0

    def add(self, offer, scale=2):
        self.sums[self.count % 2] += offer.price * scale
        self.count += 1


def factorial(n: int) -> int:
    return 1 if n < 2 else n * factorial(n - 1)


def richest_of(found):
    best = None
    for other in found:
        if best is None or other.friend > best.friend:
            best = other
    return best


def coin(me, key):
    return me.uniform(key)


@stigmo.agent(births=True)
class Egg:
    größe: float = 3
    place: tuple[int, int] = (4, 5)

    def step(self, me, env):
        self.größe += 1


@stigmo.agent(reach=3)
class Trader:
    """Its members have names that C++ does not allow, or that a neighbor's methods have too."""

    BONUS: ClassVar[float] = 0.5
    friend: float
    heading: float
    mood: Mood = Mood.CROSS
    seen: list[float] = [0.0] * 12

    class Env:
        market: stigmo.PopulationRef[Trader] = stigmo.PopulationRef("traders")
        eggs: stigmo.OffspringRef[Egg]
        total: stigmo.Measure = stigmo.Measure("agents.traders.friend.sum")
        double: tuple[float, float] = (1, 2)
        new: stigmo.Counter

    @property
    def worth(self):
        return self.friend + self.BONUS

    def is_rich(self):
        return self.friend > 1

    def step(self, me, env):
        found = me.neighbors(env.market, radius=3)
        richest = richest_of(found)
        tally = Tally()
        for k, other in enumerate(found):
            tally.add(Offer(price=other.worth), scale=WEIGHTS[k])
        spare = copy.deepcopy(tally)
        spare.sums[0] = 99
        poorest = min(found, key=lambda other: other.friend, default=None)
        self.seen = [
            richest.id() if richest else -1,
            poorest.agent.heading if poorest is not None else -1,
            richest.heading(),
            tally.sums[0],
            tally.sums[1],
            len(found.where(lambda other: other.is_rich())),
            sum(1 for one in found for other in found if one.id() < other.id()),
            me.measure(env.total),
            factorial(int(self.friend) + 2),
            env.double[me.id() % 2],
            coin(me, "a") - me.uniform("a"),
            me.move_by(1, 0) + 10 * me.x(),
        ]
        me.send(richest, SETTINGS.gifts["usual"])
        self.mood = Mood.CALM if self.mood == Mood.CROSS else self.mood
        if me.id() == 0:
            me.give_birth(env.eggs, dataclasses.replace(Egg(), place=me.cell()))
            me.count(env.new, by=2**40)

    def settle(self, me, env):
        self.friend += me.received()
