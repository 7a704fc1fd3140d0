"""Plain values that calls return."""

from dataclasses import dataclass
from typing import Any

import numpy
from numpy.typing import NDArray


@dataclass(frozen=True)
class Device:
    """An engine's hardware."""

    name: str
    kind: str
    model: str
    memory_bytes: int


@dataclass(frozen=True)
class FieldSummary:
    """Of all cells. The sum is exact, and then rounded once."""

    sum: float
    min: float
    max: float
    digest: str


@dataclass(frozen=True, eq=False)
class Graph:
    """Each node's ID or name, the links as rows of two indexes into `nodes`, and each link's weight."""

    nodes: NDArray[Any]
    links: NDArray[numpy.int32]
    weights: NDArray[numpy.float32]


@dataclass(frozen=True)
class PopulationSummary:
    """The living agents, and the rule's counters."""

    count: int
    counters: dict[str, int]
    digest: str


@dataclass(frozen=True)
class WorldSummary:
    """The digest covers the whole state, and is the one that the command prints."""

    steps: int
    stopped: bool
    digest: str
    fields: dict[str, FieldSummary]
    populations: dict[str, PopulationSummary]
