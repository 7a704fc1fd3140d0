"""The functions of stigmo/kernels/math.hpp that Python's `math` lacks. Headings are degrees from +x to +y.

A rule's calls go to the C++ functions. These bodies run only outside a rule, in double precision.
"""

import math
from typing import NamedTuple


class Direction(NamedTuple):
    x: float
    y: float


def sin_degrees(degrees: float) -> float:
    return math.sin(math.radians(degrees))


def cos_degrees(degrees: float) -> float:
    return math.cos(math.radians(degrees))


def direction_of(degrees: float) -> Direction:
    """The unit vector along a heading."""
    return Direction(cos_degrees(degrees), sin_degrees(degrees))


def wrap_degrees(degrees: float) -> float:
    """The same heading in [0, 360)."""
    return degrees % 360 % 360  # the first remainder of a tiny negative number is rounded to 360


def heading_of(dx: float, dy: float) -> float:
    """The heading of a vector, in [0, 360)."""
    return wrap_degrees(math.degrees(math.atan2(dy, dx)))


def turn_between(start: float, end: float) -> float:
    """The smallest turn that takes one heading to another, in (−180, 180]."""
    return 180 - wrap_degrees(180 - (end - start))


def fma(a: float, b: float, c: float) -> float:
    """a × b + c. In a rule it is rounded to float32 only once."""
    return a * b + c
