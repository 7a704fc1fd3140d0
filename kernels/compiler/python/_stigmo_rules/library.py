"""Python's built-in functions, those of `math`, and Stigmo's own."""

import ast
import copy
import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

from . import angles, operators
from .context import Context, Keywords
from .datatypes import (
    BOOL,
    FLOAT,
    INT32,
    INT64,
    Int,
    List,
    Record,
    Search,
    bits_of,
    is_mutable,
    is_number,
    items_of,
)
from .functions import bind, construct
from .members import attribute
from .methods import typed_result
from .values import (
    Mistake,
    Value,
    all_items,
    call,
    common_type,
    convert,
    list_of,
    literal,
    static,
    tuple_of,
)

Translator = Callable[..., Value]
_TRANSLATORS: dict[Any, Translator] = {}

# The functions from floats to a float, with their C++ names and their numbers of arguments.
_REAL: dict[Any, tuple[str, int]] = {
    **{getattr(math, name): (f"stigmo::{name}", 1) for name in ("sqrt", "exp", "sin", "cos")},
    **{
        getattr(math, name): (f"py::{name}", 1)
        for name in ("tan", "asin", "acos", "atan", "tanh", "log2", "log10", "degrees", "radians")
    },
    math.fabs: ("stigmo::abs", 1),
    math.atan2: ("stigmo::atan2", 2),
    math.pow: ("stigmo::pow", 2),
    math.copysign: ("py::copysign", 2),
    getattr(math, "fma", angles.fma): ("stigmo::fma", 3),
}

_ADVICE: dict[Any, str] = {
    print: "a rule cannot print; to see a value, keep it in the state and download the population",
    range: "a range must be what a for loop or a comprehension runs over; to test, write low <= x < high",
    enumerate: "enumerate must be what a for loop runs over",
    zip: "zip must be what a for loop runs over",
    reversed: "reversed must be what a for loop runs over; for a reversed copy write items[::-1]",
    sorted: "a rule cannot sort; use min or max with a key, or nearest()",
    isinstance: "the types in a rule are fixed; keep an agent's kind in an int member",
}


def _translates(*functions: Any) -> Callable[[Translator], Translator]:
    def register(translator: Translator) -> Translator:
        _TRANSLATORS.update(dict.fromkeys(functions, translator))
        return translator

    return register


def call_library(
    context: Context, function: Any, arguments: Sequence[Value], keywords: Keywords
) -> Value | None:
    """None if the function is not one that this module translates."""
    if not (inspect.isroutine(function) or isinstance(function, type)):
        return None
    name = function.__name__
    if function in _ADVICE:
        raise Mistake(_ADVICE[function])
    if function in _TRANSLATORS:
        translator = functools.partial(_TRANSLATORS[function], context, function)
    elif function in _REAL:
        translator = functools.partial(_real, context, function)
    elif inspect.isfunction(function) and function.__module__ == angles.__name__:
        translator = functools.partial(_of_angles, context, function)
    elif getattr(function, "__module__", None) == "math":
        known = sorted(each.__name__ for each in [*_REAL, *_TRANSLATORS] if each.__module__ == "math")
        raise Mistake(f"a rule cannot call math.{name}; write it in terms of {', '.join(known)}")
    else:
        return None
    bind(name, inspect.signature(translator), arguments, keywords)
    return context.call_in_order(arguments, keywords, lambda values, named: translator(*values, **named))


def _floats(context: Context, function: Any, values: Sequence[Value]) -> list[Value]:
    return [context.fit(value, FLOAT, f"an argument of {function.__name__}") for value in values]


def _number(function: Any, value: Value) -> Value:
    if not is_number(value.type):
        raise Mistake(f"{function.__name__} needs a number, and this is {value.type}")
    return value if value.type == FLOAT else convert(value, Int(bits_of(value.type)))


def _items(function: Any, value: Value) -> list[Value]:
    if not items_of(value.type) or any(map(is_mutable, items_of(value.type) or ())):
        advice = "; a search holds no agents, so loop over it" * isinstance(value.type, Search)
        raise Mistake(f"{function.__name__} needs a tuple or a list of numbers, not {value.type}{advice}")
    return all_items(value)


def _real(context: Context, function: Any, *values: Value) -> Value:
    name, count = _REAL[function]
    if len(values) != count:
        raise Mistake(f"{function.__name__} takes {count} argument{'s' * (count > 1)}")
    return call(name, _floats(context, function, values), FLOAT)


def _of_angles(context: Context, function: Any, *values: Value, **keywords: Value) -> Value:
    signature = inspect.signature(function)
    given = _floats(context, function, list(bind(function.__name__, signature, values, keywords).values()))
    return typed_result(call(f"stigmo::{function.__name__}", given, FLOAT), signature.return_annotation)


@_translates(math.log)
def _log(context: Context, function: Any, x: Value, base: Value | None = None) -> Value:
    logs = [
        call("stigmo::log", [each], FLOAT) for each in _floats(context, function, [x, base] if base else [x])
    ]
    return operators.binary(context, ast.Div(), *logs) if base else logs[0]


@_translates(math.hypot)
def _hypot(context: Context, function: Any, x: Value, y: Value, z: Value | None = None) -> Value:
    return call("py::hypot", _floats(context, function, [x, y, z] if z else [x, y]), FLOAT)


@_translates(math.isnan, math.isinf, math.isfinite)
def _classify(context: Context, function: Any, x: Value) -> Value:
    return call(f"py::is_{function.__name__[2:]}", _floats(context, function, [x]), BOOL)


@_translates(int, round, math.floor, math.ceil, math.trunc)
def _to_int(context: Context, function: Any, number: Value) -> Value:
    number = _number(function, number)
    if number.type != FLOAT:
        return number
    if number.constant is not None and math.isfinite(number.constant):
        return literal(function(number.constant))
    if number.exact and function is int:
        return call("py::to_int", [context.observer(), number.exact], INT64)
    if rounding := {round: "py::round", math.floor: "stigmo::floor", math.ceil: "py::ceil"}.get(function):
        number = call(rounding, [number], FLOAT)
    return call("py::to_int", [context.observer(), number], INT64)


@_translates(math.fmod)
def _fmod(context: Context, function: Any, a: Value, b: Value) -> Value:
    return call("py::fmod", [context.observer(), *_floats(context, function, [a, b])], FLOAT)


@_translates(float)
def _to_float(context: Context, function: Any, number: Value) -> Value:
    for text in ("inf", "-inf", "nan"):
        if number.type == static(text).type:
            return literal(float(text))
    return convert(_number(function, number), FLOAT)


@_translates(bool)
def _to_bool(context: Context, function: Any, value: Value) -> Value:
    return context.truth(value)


@_translates(abs)
def _abs(context: Context, function: Any, number: Value) -> Value:
    if _number(function, number).type == FLOAT:
        return call("stigmo::abs", [number], FLOAT)
    type_ = Int(min(bits_of(number.type) + 1, 64))
    return call(f"py::abs<{type_.cpp()}>", [number], type_)


@_translates(min, max)
def _extreme(context: Context, function: Any, *numbers: Value) -> Value:
    type_ = common_type([_number(function, number).type for number in numbers], "the numbers")
    if all(number.constant is not None for number in numbers) and isinstance(type_, Int):
        return literal(function(int(number.constant or 0) for number in numbers))
    name = f"stigmo::{function.__name__}" + ("" if type_ == FLOAT else f"<{type_.cpp()}>")
    return functools.reduce(
        lambda a, b: call(name, [a, b], type_), (convert(each, type_) for each in numbers)
    )


@_translates(pow)
def _power(context: Context, function: Any, base: Value, exp: Value) -> Value:
    return operators.binary(context, ast.Pow(), base, exp)


@_translates(divmod)
def _divmod(context: Context, function: Any, a: Value, b: Value) -> Value:
    symbols = (ast.FloorDiv(), ast.Mod())
    return context.once(
        [a, b], lambda *both: tuple_of([operators.binary(context, s, *both) for s in symbols])
    )


@_translates(len)
def _length(context: Context, function: Any, value: Value) -> Value:
    if isinstance(value.type, Search):
        return call(f"{value.atom}.count", [], INT32)
    if not (items := items_of(value.type)):
        raise Mistake(f"{value.type} has no length")
    return context.once([value], lambda _: literal(len(items))) if value.has_effects else literal(len(items))


@_translates(list, tuple)
def _sequence(context: Context, function: Any, items: Value) -> Value:
    make = list_of if function is list else tuple_of
    return context.once([items], lambda kept: make(_items(function, kept)))


@_translates(copy.copy, copy.deepcopy)
def _copy(context: Context, function: Any, value: Value) -> Value:
    if not is_mutable(value.type):
        return value
    if value.type is context.program.env:
        raise Mistake("a rule cannot copy its Env; pass on the one that it is given")
    parts = (
        [m.type for m in value.type.members.values()]
        if isinstance(value.type, Record)
        else items_of(value.type)
    )
    if function is copy.copy and any(map(is_mutable, parts or ())):
        raise Mistake("the copy would share a list with its original; write copy.deepcopy")
    return call(value.type.cpp(), [value], value.type)


@_translates(dataclasses.replace)
def _replace(context: Context, function: Any, original: Value, /, **changes: Value) -> Value:
    if not isinstance(record := original.type, Record):
        raise Mistake(f"replace needs an object of a class, and this is {original.type}")

    def build(kept: Value, *values: Value) -> Value:
        members = {name: attribute(context, kept, name) for name in record.members}
        return construct(context, record.cls, [], members | dict(zip(changes, values, strict=True)))

    return context.once([original, *changes.values()], build)


def call_list_method(context: Context, owner: Value, name: str, arguments: Sequence[Value]) -> Value:
    if name == "copy" and isinstance(owner.type, List) and not arguments:
        return _copy(context, copy.copy, owner)
    if not isinstance(owner.type, List):
        raise Mistake(f"a tuple in a rule has no method {name}; write a function that takes the tuple")
    raise Mistake(f"a list in a rule has a fixed length and no method {name}; assign to its items by index")
