"""A translated expression, and its conversions between types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from .cpp import float_literal, to_float32
from .datatypes import (
    BOOL,
    FLOAT,
    NONE,
    UNSET,
    Int,
    List,
    Static,
    Tuple,
    Type,
    is_mutable,
    is_number,
    is_storable,
    items_of,
    join,
)

MAX_ITEMS = 1024


class Mistake(Exception):
    """An error that has no line yet. `Context.at` adds the line, and raises a Refusal instead."""


class Precedence(IntEnum):
    """Of C++'s operators. Bit operators always get parentheses, for the reader's sake."""

    CHOICE = 0
    OR = 1
    AND = 2
    COMPARISON = 3
    SUM = 4
    PRODUCT = 5
    UNARY = 6
    ATOM = 7


@dataclass(eq=False)
class Storage:
    """The memory of a variable, as far as its members and items matter."""

    is_parameter: bool = False
    is_changed: bool = False


@dataclass(frozen=True)
class Value:
    code: str
    type: Type
    precedence: Precedence = Precedence.ATOM
    constant: float | None = None
    parts: "tuple[Value, ...] | None" = None
    """The items of a tuple or a list that is written out."""
    storage: Storage | None = None
    """The storage of the variable that holds this value. None for a temporary."""
    read_only: str = ""
    """The error message for a change of this value, or empty if it may be changed."""
    is_stable: bool = False
    """It is cheap to repeat, and no call can change it."""
    has_effects: bool = False
    operands: tuple[str, str, str] | None = None
    """For a sum or a product, its left side, its operator and its right side."""
    exact: str = ""
    """For a measure, the code for its value as a double."""

    def at_least(self, precedence: int) -> str:
        return self.code if self.precedence >= precedence else f"({self.code})"

    @property
    def atom(self) -> str:
        return self.at_least(Precedence.ATOM)


NONE_VALUE = Value("", NONE, is_stable=True)
UNSET_VALUE = Value("", UNSET, is_stable=True)


def literal(number: float) -> Value:
    type_: Type
    if isinstance(number, bool):
        code, type_ = str(number).lower(), BOOL
    elif isinstance(number, int):
        if abs(number) >= 2**63:
            raise Mistake("an int in a rule has 64 bits, and this one is larger; write it as a float")
        code, type_ = str(number), Int(number.bit_length() + 1)
    else:
        code, type_, number = float_literal(number), FLOAT, to_float32(number)
    return Value(code, type_, Precedence.UNARY if code[0] == "-" else Precedence.ATOM, number, is_stable=True)


def static(value: object) -> Value:
    return Value("", Static(value), is_stable=True)


def call(function: str, arguments: Sequence[Value | str], type_: Type) -> Value:
    codes = (argument if isinstance(argument, str) else argument.code for argument in arguments)
    return Value(f"{function}({', '.join(codes)})", type_)


def aggregate(type_: Type, parts: Sequence[Value]) -> Value:
    """A tuple, a list or an object of its parts, which have the right types."""
    is_zero = all(part.code in ("", "0", "0.0f", "false") for part in parts)
    code = f"{type_.cpp()}{{{'' if is_zero and items_of(type_) else ', '.join(part.code for part in parts)}}}"
    return Value(code, type_, parts=tuple(parts), is_stable=all(part.constant is not None for part in parts))


def refuse_to_share(value: Value) -> None:
    """Python would give one object two names, and C++ would copy it. A copy of what cannot change is fine."""
    if is_mutable(value.type) and value.storage and not value.read_only:
        copy = "list(...)" if isinstance(value.type, List) else "copy.copy(...)"
        raise Mistake(f"a rule cannot keep {value.type} under two names; write {copy} for a copy of it")


def _check_items(items: Sequence[Value]) -> None:
    if not 0 < len(items) <= MAX_ITEMS:
        raise Mistake(
            f"a list or a tuple in a rule has a fixed length, from 1 to {MAX_ITEMS}, as [0.0] * 4 has"
        )
    for item in items:
        if not is_storable(item.type) or (item.type == NONE and item.code):
            raise Mistake(f"a list or a tuple in a rule cannot hold {item.type}")


def tuple_of(items: Sequence[Value], names: tuple[str, ...] = ()) -> Value:
    _check_items(items)
    return aggregate(Tuple(tuple(item.type for item in items), names), items)


def common_type(types: Sequence[Type], what: str) -> Type:
    common: Type = UNSET
    for type_ in types:
        joined = join(common, type_)
        if not joined:
            raise Mistake(f"{what} must have one type, and here {common} meets {type_}")
        common = joined
    return common


def list_of(items: Sequence[Value]) -> Value:
    _check_items(items)
    item = common_type([item.type for item in items], "the items of a list")
    return aggregate(List(item, len(items)), [convert(each, item) for each in items])


def item_of(sequence: Value, index: int) -> Value:
    """An item at a constant index that is in range. Any effects of the other items must have happened."""
    if sequence.parts:
        part = sequence.parts[index]
        return replace(part, read_only=part.read_only or sequence.read_only)
    is_mixed = isinstance(sequence.type, Tuple) and not sequence.type.is_uniform()
    code = f"py::get<{index}>({sequence.code})" if is_mixed else f"{sequence.atom}[{index}]"
    item = (items_of(sequence.type) or ())[index]
    if item == NONE:  # until a later pass finds its neighbor
        return NONE_VALUE
    is_stable = sequence.is_stable and not is_mutable(sequence.type)
    return Value(code, item, storage=sequence.storage, read_only=sequence.read_only, is_stable=is_stable)


def all_items(sequence: Value) -> list[Value]:
    return [item_of(sequence, index) for index in range(len(items_of(sequence.type) or ()))]


def convert(value: Value, type_: Type) -> Value:
    """Gives the value a type that `join` has found for it."""
    if value.type in (NONE, UNSET) and not value.code:
        return replace(value, type=type_, code="" if type_ in (NONE, UNSET) else type_.cpp() + "{}")
    if value.type == NONE != type_:
        raise Mistake("this call has no result; call it on a line of its own")
    if value.constant is not None and value.type != type_:
        # An int stays as narrow as C++ takes its literal to be.
        return literal(float(value.constant) if type_ == FLOAT else int(value.constant))
    if value.type == type_ or value.type.cpp() == type_.cpp():
        return replace(value, type=type_)
    if is_number(type_) or not (items := items_of(type_)):
        is_from_int64 = type_ == FLOAT and value.type.cpp() == "int64"
        return replace(
            call("py::to_float" if is_from_int64 else type_.cpp(), [value], type_), is_stable=value.is_stable
        )
    if value.parts:
        return aggregate(type_, list(map(convert, value.parts, items)))
    converted = aggregate(type_, list(map(convert, all_items(Value("from", value.type)), items)))
    return Value(f"[](const auto& from) {{ return {converted.code}; }}({value.code})", type_)


def data_of(value: Value) -> object:
    """A constant in a form that does not depend on how it is written in C++."""
    if isinstance(value.type, Static):
        return value.type.value
    return [data_of(part) for part in value.parts] if value.parts else value.constant
