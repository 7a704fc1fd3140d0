"""Pheromone grids and agent worlds, with the same bits on the CPU and on any number of GPUs."""

import sys
from pathlib import Path

from _stigmo_rules import (
    Cell,
    CellSelf,
    ConstFieldRef,
    Counter,
    Direction,
    ExchangeRef,
    FieldRef,
    Gradient,
    Gradient3,
    Measure,
    Neighbor,
    Neighbors,
    OffspringRef,
    PopulationRef,
    Self,
    StockRef,
    agent,
    cell_rule,
    cos_degrees,
    direction_of,
    fma,
    heading_of,
    sin_degrees,
    turn_between,
    wrap_degrees,
)

from ._rules import to_cpp
from .errors import DeviceError, Error, InputError, OutOfMemory, RuleError, StateError
from .results import Device, DeviceArray, FieldSummary, Graph, ObjectInfo, PopulationSummary, WorldSummary

try:
    from ._native import (
        NO_HEADING,
        VERSION,
        LiveView,
        Model,
        NeighborTable,
        PheromoneGrid,
        Population,
        Record,
        Registry,
        Rule,
        Run,
        VectorSet,
        World,
        bundled_rules,
        heat_map,
        read_edge_list,
        read_graph,
        read_map,
        read_walls,
        sweep,
        write_png,
    )
    from ._native import use_python as _use_python
    from .futures import Future
except ImportError as error:
    error.msg += (
        "\nA wheel that auditwheel has not repaired uses the system's libraries. "
        "On Debian and Ubuntu this installs them:\n"
        "  sudo apt-get install g++ libfmt-dev libspdlog-dev libhwy-dev libpng-dev libgif-dev"
        " libtiff-dev libtomlplusplus-dev libblosc-dev libcairo2-dev"
    )
    raise

__version__: str = VERSION

_use_python(sys.executable or "", sys.path)

__all__ = [
    "NO_HEADING",
    "Cell",
    "CellSelf",
    "ConstFieldRef",
    "Counter",
    "Device",
    "DeviceArray",
    "DeviceError",
    "Direction",
    "Error",
    "ExchangeRef",
    "FieldRef",
    "FieldSummary",
    "Future",
    "Gradient",
    "Gradient3",
    "Graph",
    "InputError",
    "LiveView",
    "Measure",
    "Model",
    "Neighbor",
    "NeighborTable",
    "Neighbors",
    "ObjectInfo",
    "OffspringRef",
    "OutOfMemory",
    "PheromoneGrid",
    "Population",
    "PopulationRef",
    "PopulationSummary",
    "Record",
    "Registry",
    "Rule",
    "RuleError",
    "Run",
    "Self",
    "StateError",
    "StockRef",
    "VectorSet",
    "World",
    "WorldSummary",
    "agent",
    "bundled_models",
    "bundled_rules",
    "cell_rule",
    "cos_degrees",
    "direction_of",
    "fma",
    "heading_of",
    "heat_map",
    "read_edge_list",
    "read_graph",
    "read_map",
    "read_walls",
    "sin_degrees",
    "sweep",
    "to_cpp",
    "turn_between",
    "wrap_degrees",
    "write_png",
]


def bundled_models() -> dict[str, Path]:
    """The model files that come with Stigmo, by name."""
    return {path.stem: path for path in sorted(Path(__file__).with_name("models").glob("*.toml"))}
