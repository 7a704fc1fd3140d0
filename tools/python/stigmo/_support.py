"""What the extension calls where Python is the better tool."""

import contextlib
import csv
import functools
import json
import os
import re
import reprlib
import tempfile
from collections.abc import Callable, Mapping, Sized
from pathlib import Path
from typing import Any, NoReturn

import numpy
import numpy.typing

from ._native import call_on_gpu
from .errors import InputError

DLPACK_CUDA = 2
# The library's own limits, which must hold here before a value is turned into text.
DEEPEST_NESTING = 16
MAX_RUNS = 10**9


def gpu_of(values: Any) -> int | None:
    """The ordinal of the GPU that holds an array, if one does."""
    if not hasattr(values, "__dlpack_device__"):
        return None
    kind, ordinal = values.__dlpack_device__()
    return int(ordinal) if kind == DLPACK_CUDA else None


def exporter(array: Any, stream: int) -> Callable[[], Any]:
    """A function that exports an array for use on `stream`. DLPack 1 tells whether the array is read-only."""

    def export() -> Any:
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            return array.__dlpack__(stream=stream)

    return export


def refuse_out(dtype: str, shape: list[int], place: str) -> NoReturn:
    raise InputError(f"out must be a writable array of {dtype} with the shape {tuple(shape)}, {place}")


def writable(out: Any, dtype: str, shape: list[int]) -> numpy.typing.NDArray[Any]:
    """The memory of `out`, which is on the host and must have this type and shape."""
    array = (
        numpy.from_dlpack(out) if hasattr(out, "__dlpack__") and not isinstance(out, numpy.ndarray) else out
    )
    is_writable = isinstance(array, numpy.ndarray) and array.flags.writeable
    if not is_writable or array.dtype != dtype or array.shape != tuple(shape):
        refuse_out(dtype, shape, "or 'device'")
    return numpy.asarray(array)


def numbers(values: Any, name: str) -> numpy.typing.NDArray[Any]:
    """Anything like an array, as one of real numbers on the host."""
    if (gpu := gpu_of(values)) is not None:
        values = call_on_gpu(gpu, functools.partial(numpy.from_dlpack, values, device="cpu"))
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


def shown(value: object) -> str:
    """A value for a message, cut short."""
    try:
        brief = reprlib.Repr()
        brief.maxstring = brief.maxother = 80
        return brief.repr(value)[:200]
    except ValueError:
        return "a value with too many digits to show"


def encodable(text: str) -> str:
    """The text, unless it holds what UTF-8 cannot, as the name of a file in another encoding may."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"a model cannot hold {shown(text)}, which is not valid Unicode") from None
    return text


def toml(value: object, depth: int = 0) -> str:
    """A value as it is written in a model file."""
    if depth > DEEPEST_NESTING:
        raise InputError(f"a value is nested too deeply: lists and dicts go at most {DEEPEST_NESTING} deep")
    value = plain(value)
    match value:
        case bool():
            return json.dumps(value)
        case str():
            # TOML forbids a raw U+007F, which JSON allows.
            return json.dumps(encodable(value), ensure_ascii=False).replace("\x7f", "\\u007f")
        case int() if value.bit_length() > 64:
            raise InputError(f"a model cannot hold {shown(value)}: whole numbers have 64 bits")
        case int():
            return repr(int(value))
        case float():
            return repr(float(value))
        case os.PathLike():
            return toml(os.fsdecode(value))
        case Mapping():
            pairs = (f"{toml(str(key))} = {toml(item, depth + 1)}" for key, item in value.items())
            return "{" + ", ".join(pairs) + "}"
        case list() | tuple():
            return "[" + ", ".join(toml(item, depth + 1) for item in value) + "]"
    raise InputError(
        f"a model file cannot hold {shown(value)}: give a number, a flag, text, a list or a dict"
    )


def by_dotted_key(given: Any, name: str) -> list[tuple[str, Any]]:
    """The items of a mapping whose keys must be dotted paths."""
    if not hasattr(given, "items"):
        if given is None or (isinstance(given, Sized) and len(given) == 0):
            return []
        raise InputError(f"{name} must be a dict whose keys are dotted paths, not {shown(given)}")
    items = list(given.items())
    for key, _ in items:
        if not isinstance(key, str):
            raise InputError(
                f'a key of {name} must be one dotted path as text, such as "fields.trail.diffusion", '
                f"not {shown(key)}"
            )
    return [(encodable(key), value) for key, value in items]


def settings(values: Mapping[str, object] | None) -> list[str]:
    return [f"{key}={toml(value)}" for key, value in by_dotted_key(values, "settings")]


def varied(value: object) -> str:
    """A sweep's table shows values as they were given, so a name gets no quotes unless it needs them."""
    text = toml(value)
    name = re.fullmatch(r'"(?!(?:true|false|inf|nan)")([A-Za-z/][\w./-]*)"', text)
    return name[1] if name else text


def varied_values(key: str, values: Any) -> list[str]:
    if isinstance(values, str | bytes) or not numpy.iterable(values):
        raise InputError(
            f"the values of {shown(key)} must be a list, a range or an array, not {shown(values)}"
        )
    if isinstance(values, range) and values[MAX_RUNS:]:
        raise InputError(f"cannot vary {shown(key)}: a sweep has at most {MAX_RUNS} runs")
    return [varied(value) for value in values]


def variations(vary: Mapping[str, Any] | None) -> list[tuple[str, list[str]]]:
    return [(key, varied_values(key, values)) for key, values in by_dotted_key(vary, "vary")]


def table_columns(table: Any) -> list[tuple[str, list[str]]]:
    columns = [(key, varied_values(key, values)) for key, values in by_dotted_key(table, "table")]
    if not columns:
        raise InputError("the table has no columns")
    for key, values in columns:
        if "nan" in values:
            raise InputError(f"row {values.index('nan') + 1} of the table has no value for {shown(key)}")
    return columns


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
        path = Path(folder, "picture.png")
        write(path)
        return path.read_bytes()
