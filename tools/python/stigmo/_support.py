"""What the extension calls where Python is the better tool."""

import contextlib
import csv
import json
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy
import numpy.typing

from .errors import InputError

DLPACK_CUDA = 2


def gpu_of(values: Any) -> int | None:
    """The ordinal of the GPU that holds an array, if one does."""
    if not hasattr(values, "__dlpack_device__"):
        return None
    kind, ordinal = values.__dlpack_device__()
    return int(ordinal) if kind == DLPACK_CUDA else None


def numbers(values: Any, name: str) -> numpy.typing.NDArray[Any]:
    """Anything like an array, as one of real numbers on the host."""
    if gpu_of(values) is not None:
        values = numpy.from_dlpack(values, device="cpu")
    elif hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        values = numpy.from_dlpack(values)
    if isinstance(values, numpy.ma.MaskedArray) and numpy.ma.is_masked(values):
        raise InputError(f"{name} has masked elements: fill them first")
    try:
        given = numpy.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array: {error}") from None
    if given.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {given.dtype}")
    return given


def packed(values: Any, dtype: str, name: str, shape: list[int] | None) -> numpy.typing.NDArray[Any]:
    """An array of `dtype` in C order. In `shape`, -1 leaves an axis free; None leaves all free."""
    given = numbers(values, name)
    if shape is not None:
        if shape[0] == -1 and (given.shape == (0,) or given.shape == tuple(shape[1:])):
            given = given.reshape(min(given.size, 1), *(max(side, 0) for side in shape[1:]))
        if given.ndim != len(shape) or any(a not in (-1, b) for a, b in zip(shape, given.shape, strict=True)):
            wanted = str(tuple(shape)).replace("-1", "any")
            raise InputError(f"{name} has the shape {given.shape}, but must have {wanted}")
    # A float that overflows becomes infinite, which the library refuses with its position.
    with numpy.errstate(over="ignore", invalid="ignore"):
        result: numpy.typing.NDArray[Any] = numpy.require(given, dtype, ["C", "A"])
    if result.dtype.kind in "iu" and not numpy.array_equal(result, given):
        raise InputError(f"{name} must hold whole numbers that fit {dtype}")
    return result


def plain(value: object) -> object:
    """Python's own numbers and lists in place of NumPy's."""
    return value.tolist() if isinstance(value, numpy.ndarray | numpy.generic) else value


def toml(value: object) -> str:
    """A value as it is written in a model file."""
    value = plain(value)
    match value:
        case bool() | str():
            return json.dumps(value, ensure_ascii=False)
        case int() | float():
            return repr(value)
        case os.PathLike():
            return toml(os.fsdecode(value))
        case Mapping():
            return "{" + ", ".join(f"{toml(str(key))} = {toml(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(toml, value)) + "]"
    raise InputError(f"a model file cannot hold {value!r}: give a number, a flag, text, a list or a dict")


def settings(values: Mapping[str, object] | None) -> list[str]:
    return [f"{key}={toml(value)}" for key, value in (values or {}).items()]


def varied(value: object) -> str:
    """A sweep's table shows values as they were given, so a name gets no quotes unless it needs them."""
    text = toml(value)
    name = re.fullmatch(r'"(?!(?:true|false|inf|nan)")([A-Za-z/][\w./-]*)"', text)
    return name[1] if name else text


def variations(vary: Mapping[str, Any] | None) -> list[tuple[str, list[str]]]:
    for key, values in (vary or {}).items():
        if isinstance(values, str) or not hasattr(values, "__iter__"):
            raise InputError(f"the values of {key} must be a list, a range or an array, not {values!r}")
    return [(key, [varied(value) for value in values]) for key, values in (vary or {}).items()]


def read_cell(column: str, text: str) -> object:
    for number in () if column == "digest" else (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return text or None


def sweep_table(columns: list[str], rows: dict[int, list[Any]], resumed: Path | None) -> dict[str, list[Any]]:
    """Columns in the order of runs. Runs that ended before a sweep was resumed are read from its folder."""
    if resumed is not None:
        with (resumed / "runs.csv").open(newline="", encoding="utf-8", errors="replace") as file:
            for row in csv.DictReader(file):
                rows.setdefault(int(row["run"]), [read_cell(*cell) for cell in row.items()])
    ordered = [rows[run] for run in sorted(rows)]
    return {name: [row[i] for row in ordered] for i, name in enumerate(columns)}


def written_by(write: Callable[[Path], None]) -> bytes:
    """What `write` puts in the file that it is given."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        write(path)
        return path.read_bytes()
