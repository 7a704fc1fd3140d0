"""Plain values that calls return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy
from numpy.typing import NDArray

_DLPACK_HOST = (1, 0)


@dataclass(frozen=True)
class Device:
    """An engine's hardware."""

    name: str
    kind: str
    model: str
    memory_bytes: int


@dataclass(frozen=True)
class ObjectInfo:
    """An object in a registry. `engine` is an index among the registry's devices."""

    id: int
    kind: str
    name: str
    engine: int
    bytes: int
    busy_seconds: float
    priority: int


@dataclass(frozen=True, eq=False)
class DeviceArray:
    """Answers on a GPU, which any library's `from_dlpack` takes without a copy."""

    shape: tuple[int, ...]
    _tensor: Any = field(repr=False)
    _download: Callable[[], NDArray[Any]] = field(repr=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on a GPU cannot become a NumPy array without a copy")
        return numpy.asarray(self._download(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, ordinal = self._tensor.__dlpack_device__()
        return kind, ordinal

    def __dlpack__(self, **options: Any) -> Any:
        goes_to_host = options.get("dl_device") == _DLPACK_HOST and options.get("copy") is not False
        return (self._download() if goes_to_host else self._tensor).__dlpack__(**options)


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
    cell_rules: dict[str, dict[str, int]] = field(default_factory=dict)
    """The counters of the cell rules that have any."""
    measures: dict[str, float] = field(default_factory=dict)
    """Those that the model or `set_measures` asks for."""

    @property
    def agents(self) -> dict[str, PopulationSummary]:
        """The populations, under the name that they have in model files, tables and JSON."""
        return self.populations
