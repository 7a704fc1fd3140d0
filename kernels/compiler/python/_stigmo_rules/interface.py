"""What a rule's Env can hold, and what `me` and a neighbor can do.

Editors and type checkers read these classes, and so does the translator: it takes each call's arguments and
result from the signature here. A default of `...` marks arguments that are given together or not at all.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, overload

Agent = TypeVar("Agent")
Seen = TypeVar("Seen", covariant=True)


class ConstFieldRef:
    """A field that the rule only senses."""


class FieldRef(ConstFieldRef):
    """A field that an agent may deposit on, or a cell rule set."""


class StockRef(ConstFieldRef):
    """A field that an agent may take from."""


class ExchangeRef(ConstFieldRef):
    """A field that an agent may secrete into and take up from."""


class Counter:
    """A running total, named as this member is."""


@dataclass(frozen=True)
class Measure:
    """A value of the whole world, such as Measure("agents.sheep.count")."""

    quantity: str


@dataclass(frozen=True)
class PopulationRef(Generic[Agent]):
    """A population that the rule sees. With a class in brackets, the rule sees its agents' state too."""

    name: str


@dataclass(frozen=True)
class OffspringRef(Generic[Agent]):
    """A population into which an agent gives birth."""

    name: str


class Cell(NamedTuple):
    x: int
    y: int


class Gradient(NamedTuple):
    x: float
    y: float


class Gradient3(NamedTuple):
    x: float
    y: float
    z: float


class Neighbor(Protocol[Seen]):
    """Another agent, as it was when the step began. It is false if a search has found nobody."""

    @property
    def agent(self) -> Seen:
        """Its state. `other.energy` is short for `other.agent.energy`."""

    def __getattr__(self, member: str) -> Any: ...
    def __bool__(self) -> bool: ...
    def id(self) -> int: ...
    def x(self) -> float: ...
    def y(self) -> float: ...
    def z(self) -> float: ...
    def cell(self) -> Cell: ...

    def dx(self) -> float:
        """The way to the neighbor from where the observer began the step, the shorter way round."""

    def dy(self) -> float: ...
    def dz(self) -> float: ...
    def distance(self) -> float: ...
    def distance_squared(self) -> float: ...

    def heading(self) -> float:
        """The heading that leads to the neighbor. Its own member of this name is `other.agent.heading`."""


class Neighbors(Protocol[Seen]):
    """The result of a search. It holds no agents, and each use of it searches again."""

    def __iter__(self) -> Iterator[Neighbor[Seen]]: ...
    def __len__(self) -> int: ...
    def count(self) -> int: ...
    def empty(self) -> bool: ...

    def nearest(self) -> Neighbor[Seen]:
        """The nearest, and of several at one distance the first."""

    def where(self, is_wanted: Callable[[Neighbor[Seen]], object]) -> "Neighbors[Seen]":
        """Only those that pass the test."""


class Observer(Protocol):
    """What an agent and a cell both can do: look around and draw random numbers."""

    def x(self) -> float: ...
    def y(self) -> float: ...
    def z(self) -> float: ...
    def cell(self) -> Cell: ...
    def width(self) -> int: ...
    def height(self) -> int: ...
    def depth(self) -> int: ...
    def cell_size(self) -> float: ...
    def dt(self) -> float: ...

    def tick(self) -> int:
        """The steps before this one."""

    def interval(self) -> float:
        """The time between two of the rule's steps."""

    def heading_to(self, x: float, y: float) -> float: ...
    def distance_to(self, x: float, y: float, z: float = ...) -> float: ...

    def sense(self, field: ConstFieldRef, heading: float = ..., distance: float = ...) -> float:
        """The value of the present cell, or of one further away. It is 0 in a wall."""

    def sense_at(self, field: ConstFieldRef, dx: float, dy: float, dz: float = 0) -> float: ...

    def is_open_at(self, dx: float, dy: float, dz: float = 0) -> bool:
        """False for a wall, and beyond a closed edge."""

    def uphill(self, field: ConstFieldRef, ties: str = ...) -> float:
        """The heading of the largest open neighbor, or NO_HEADING. With a key, ties are random."""

    def downhill(self, field: ConstFieldRef, ties: str = ...) -> float: ...
    def gradient(self, field: ConstFieldRef) -> Gradient: ...
    def gradient_3d(self, field: ConstFieldRef) -> Gradient3: ...
    def window_mean(self, field: ConstFieldRef, radius: int) -> float: ...
    def circular_mean(self, field: ConstFieldRef, radius: int) -> float: ...

    def neighbors(self, population: PopulationRef[Agent], radius: float) -> Neighbors[Agent]:
        """The other agents that are at most `radius` from where the observer began the step."""

    def agents_here(self, population: PopulationRef[Agent]) -> Neighbors[Agent]: ...
    def agents_at(
        self, population: PopulationRef[Agent], dx: float, dy: float, dz: float = 0
    ) -> Neighbors[Agent]: ...

    def agents_around(self, population: PopulationRef[Agent], radius: int) -> Neighbors[Agent]:
        """The other agents in the square that reaches `radius` cells each way from the present one."""

    def is_occupied(self, population: PopulationRef[Any], dx: float, dy: float, dz: float = 0) -> bool: ...

    def has_line_of_sight(self, other: Neighbor[Any]) -> bool:
        """Whether no wall lies on the straight line to the neighbor."""

    def one_of(self, key: str, agents: Neighbors[Agent], index: int = 0) -> Neighbor[Agent]:
        """A random one of the agents that a search finds."""

    def measure(self, quantity: Measure) -> float:
        """The value that a Measure had when the step began."""

    def uniform(self, key: str, low: float = 0, high: float = 1, index: int = 0) -> float:
        """A random number. One key gives one number all through a step, so draws in a loop need an index."""

    def normal(self, key: str, mean: float = 0, deviation: float = 1, index: int = 0) -> float: ...
    def chance(self, key: str, probability: float, index: int = 0) -> bool: ...

    def pick(self, key: str, count: int, index: int = 0) -> int:
        """A random one of 0, 1, ..., count − 1."""

    def count(self, counter: Counter, by: int = 1) -> None: ...


class CellSelf(Observer, Protocol):
    """A cell, as a cell rule sees it."""

    def set(self, field: FieldRef, value: float) -> None:
        """Gives the cell's new value, which no rule sees in this step."""


class Self(Observer, Protocol):
    """An agent, as its rule sees it."""

    def id(self) -> int: ...

    def move(self, heading: float, distance: float) -> bool:
        """False, with the agent where it was, if the path meets a wall or a closed edge."""

    def move_by(self, dx: float, dy: float, dz: float = 0) -> bool: ...

    def climb(self, field: ConstFieldRef, ties: str) -> bool:
        """Moves one cell, to the largest open neighbor, if that beats the present cell."""

    def descend(self, field: ConstFieldRef, ties: str) -> bool: ...

    def jump(self) -> None:
        """Ends the step in a random free cell, anywhere in the world."""

    def deposit(self, field: FieldRef, amount: float) -> None: ...
    def secrete(self, field: ExchangeRef, rate: float, target: float) -> None: ...
    def take_up(self, field: ExchangeRef, rate: float) -> None: ...

    def die(self) -> None:
        """The agent is gone when its `step` or `settle` returns."""

    @overload
    def give_birth(self, child: object, /) -> None: ...
    @overload
    def give_birth(self, population: OffspringRef[Agent], child: Agent, /) -> None: ...
    @overload
    def give_birth_at(self, child: object, /, dx: float, dy: float, dz: float = 0) -> bool: ...
    @overload
    def give_birth_at(
        self, population: OffspringRef[Agent], child: Agent, /, dx: float, dy: float, dz: float = 0
    ) -> bool: ...

    def take(self, stock: StockRef, amount: float) -> None:
        """Asks for up to `amount` from the present cell. In `settle`, `taken` tells what the agent got."""

    def taken(self, stock: StockRef) -> float: ...

    def claim(self, heading: float, distance: float) -> None:
        """Asks for a cell. In `settle`, `won_claim` tells whether the agent got it."""

    def claim_at(self, dx: float, dy: float, dz: float = 0) -> None: ...
    def won_claim(self) -> bool: ...

    def capture(self, other: Neighbor[Any] | None) -> None:
        """Tries to capture a neighbor. In `settle`, `won_capture` and its `was_captured` tell the outcome."""

    def won_capture(self) -> bool: ...
    def was_captured(self) -> bool: ...

    def send(self, other: Neighbor[Any] | None, amount: float) -> None:
        """Adds to what the neighbor has `received` in its `settle`."""

    def received(self) -> float: ...
