"""Pheromone grids and agent worlds, with the same bits on the CPU and on any number of GPUs."""

from pathlib import Path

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
    from .futures import Future
except ImportError as error:
    error.msg += (
        "\nStigmo uses the system's libraries. On Debian and Ubuntu this installs them:\n"
        "  sudo apt-get install g++ libfmt-dev libspdlog-dev libhwy-dev libpng-dev libgif-dev"
        " libtiff-dev libtomlplusplus-dev libblosc-dev libcairo2-dev"
    )
    raise

__version__: str = VERSION

__all__ = [
    "NO_HEADING",
    "Device",
    "DeviceArray",
    "DeviceError",
    "Error",
    "FieldSummary",
    "Future",
    "Graph",
    "InputError",
    "LiveView",
    "Model",
    "NeighborTable",
    "ObjectInfo",
    "OutOfMemory",
    "PheromoneGrid",
    "Population",
    "PopulationSummary",
    "Record",
    "Registry",
    "Rule",
    "RuleError",
    "Run",
    "StateError",
    "VectorSet",
    "World",
    "WorldSummary",
    "bundled_models",
    "bundled_rules",
    "heat_map",
    "read_edge_list",
    "read_graph",
    "read_map",
    "read_walls",
    "sweep",
    "write_png",
]


def bundled_models() -> dict[str, Path]:
    """The model files that come with Stigmo, by name."""
    return {path.stem: path for path in sorted(Path(__file__).with_name("models").glob("*.toml"))}
