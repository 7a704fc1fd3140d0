"""Rules in Python: the names that a rule uses, and a translator from a typed subset of Python to C++.

The package `stigmo` gives these names to users. This package needs only the standard library, since the C++
library carries a copy of it for the model files that name a rule in Python.
"""

from .angles import (
    Direction,
    cos_degrees,
    direction_of,
    fma,
    heading_of,
    sin_degrees,
    turn_between,
    wrap_degrees,
)
from .declaration import agent, cell_rule
from .interface import (
    Cell,
    CellSelf,
    ConstFieldRef,
    Counter,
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
)

NO_HEADING = -1.0

__all__ = [
    "NO_HEADING",
    "Cell",
    "CellSelf",
    "ConstFieldRef",
    "Counter",
    "Direction",
    "ExchangeRef",
    "FieldRef",
    "Gradient",
    "Gradient3",
    "Measure",
    "Neighbor",
    "Neighbors",
    "OffspringRef",
    "PopulationRef",
    "Self",
    "StockRef",
    "agent",
    "cell_rule",
    "cos_degrees",
    "direction_of",
    "fma",
    "heading_of",
    "sin_degrees",
    "turn_between",
    "wrap_degrees",
]
