"""Reads the members of a user's classes, and turns module constants into values."""

import dataclasses
import enum
import inspect
import numbers
import sys
import typing
from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from . import interface
from .cpp import string_literal, unique
from .datatypes import BOOL, FLOAT, INT32, INT64, Int, List, Member, Record, Reference, Tuple, Type, join
from .declaration import declaration_of, rules_beside
from .source import Place, Refusal, place_in_class, source_of
from .values import (
    MAX_ITEMS,
    NONE_VALUE,
    Mistake,
    Value,
    aggregate,
    convert,
    data_of,
    list_of,
    literal,
    static,
    tuple_of,
)

_NAMED = (interface.PopulationRef, interface.OffspringRef, interface.Measure)
_REFERENCES = (interface.ConstFieldRef, interface.Counter, *_NAMED)
_MISSING = dataclasses.MISSING


def is_named_tuple(cls: object) -> bool:
    return isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")


def place_of_rule(rule: type) -> Place:
    declaration = declaration_of(rule)
    assert declaration
    return place_in_class(rule, "", Place(source_of(declaration.file), declaration.line))


def _default_of(cls: type, name: str, runs_init: bool) -> Any:
    """The nearest class's default, except that an inherited `__init__` knows only its own dataclass's."""
    fields = getattr(cls, "__dataclass_fields__", {}) if runs_init else {}
    scopes = ({**vars(base), **vars(base).get("__dataclass_fields__", {})} for base in cls.__mro__)
    field = ChainMap(fields, *scopes).get(name, _MISSING)
    if isinstance(field, dataclasses.Field):
        return field.default if field.default_factory is _MISSING else field.default_factory()
    return _MISSING if inspect.ismemberdescriptor(field) else field


class Records:
    """The classes of one translation, each after those that it holds."""

    def __init__(self) -> None:
        self.by_class: dict[type, Record] = {}
        self._opened: dict[type, Record] = {}
        self.names = {"start", "step", "settle", "setup", "reach", "max_move", "claims"}
        """The C++ names of classes and of the functions that Stigmo calls, which nothing else may have."""

    def of(self, cls: type, near: Place) -> Record:
        if cls not in self._opened:
            is_rule = bool(declaration_of(cls))
            place = place_of_rule(cls) if is_rule else place_in_class(cls, "", near)
            record = self._opened[cls] = Record(cls, unique(cls.__name__, self.names), place)
            self.names |= {record.name + suffix for suffix in ("Declaration", "Entries", "_enlisted")}
            try:
                self._read_members(record, cls, "state" if is_rule else "helper")
            except Exception:
                del self._opened[cls]
                raise
            self.by_class[cls] = record
        return self._opened[cls]

    def env_of(self, rule: Record) -> Record:
        cls = getattr(rule.cls, "Env", None) or type("Env", (), {})
        if not isinstance(cls, type):
            place_in_class(rule.cls, "Env", rule.place).refuse("Env must be a class")
        env = Record(cls, f"{rule.name}::Env", place_in_class(cls, "", rule.place))
        self._read_members(env, rule.cls, "env")
        return env

    def constant(self, value: Any, near: Place) -> Value:
        """A value from outside the rule. What cannot be data stays static."""
        if value is None:
            return NONE_VALUE
        if isinstance(value, enum.Enum) and not isinstance(value, int | str):
            raise Mistake(f"a rule can use an Enum only as ints; derive {type(value).__name__} from IntEnum")
        if (
            hasattr(value, "tolist")
            and not isinstance(value, type)
            and getattr(value, "size", 0) <= MAX_ITEMS
        ):
            value = value.tolist()  # NumPy's numbers and arrays
        if isinstance(value, numbers.Real):
            return literal(
                value if isinstance(value, bool) else int(value) if isinstance(value, int) else float(value)
            )
        if isinstance(value, tuple | list):
            items = [self.constant(item, near) for item in value[: MAX_ITEMS + 1]]
            made = (
                list_of(items) if isinstance(value, list) else tuple_of(items, getattr(value, "_fields", ()))
            )
        elif dataclasses.is_dataclass(value) and not isinstance(value, type):
            try:
                record = self.of(type(value), near)
            except Refusal:  # it may hold settings of other types, beside the numbers that a rule reads
                return static(value)
            members = record.members.items()
            made = aggregate(
                record, [self._initial(getattr(value, name), m.type, near) for name, m in members]
            )
        else:
            return static(value)
        reason = (
            "all agents act at once, so a rule cannot change what lies outside it; keep this in its state"
        )
        return dataclasses.replace(made, read_only=reason, is_stable=True)

    def _initial(self, given: Any, type_: Type, near: Place) -> Value:
        value = self.constant(given, near)
        if join(value.type, type_) != type_:
            is_too_large = isinstance(value.type, Int) and type_ == INT32
            raise Mistake(
                "it does not fit 32 bits" if is_too_large else f"it is {type_}, and gets {value.type}"
            )
        return convert(value, type_)

    def _read_members(self, record: Record, owner: type, role: str) -> None:
        """`owner` is the rule for its Env, and otherwise the class itself."""
        cls = record.cls
        code = getattr(inspect.getattr_static(cls, "__init__"), "__code__", None)
        is_generated = dataclasses.is_dataclass(cls) and code and code.co_filename == "<string>"
        for special in ("__post_init__", *(() if is_generated else ("__init__",))):
            if getattr(cls, special, None) not in (None, object.__init__):
                advice = "and set them in start" if role == "state" else "and give the class @dataclass"
                place_in_class(cls, special, record.place).refuse(
                    f"a rule cannot call {special}; declare the members as `energy: float = 1`, {advice}"
                )
        taken = {record.name, *(other.name for other in self._opened.values())}
        for name, (annotation, base) in dict(self._annotations(cls)).items():
            place = place_in_class(base, name, record.place)
            try:
                hint = self._resolve(annotation, base, owner)
                if typing.ClassVar in (hint, typing.get_origin(hint)):
                    continue
                default = _default_of(cls, name, bool(is_generated) and role == "helper")
                type_ = self._type_of(hint, default, role, base, owner, place)
                value = self._default(default, type_, place)
            except Mistake as mistake:
                place.refuse(f"the member {name} is wrong: {mistake}")
            if isinstance(type_, Reference):
                type_ = Reference(type_.cls, type_.agent, frozenset([name]))
            initial = (getattr(typing.get_origin(hint) or hint, "__name__", ""), data_of(value))
            record.members[name] = Member(unique(name, taken), type_, value.code, initial, place)

    @staticmethod
    def _annotations(cls: type) -> Iterator[tuple[str, tuple[Any, type]]]:
        for base in reversed(cls.__mro__):
            yield from ((name, (hint, base)) for name, hint in inspect.get_annotations(base).items())

    @staticmethod
    def _resolve(hint: Any, base: type, owner: type) -> Any:
        declaration = declaration_of(owner)
        is_beside = declaration and base.__module__ == owner.__module__
        module = sys.modules.get(base.__module__)
        names = declaration.names if declaration and is_beside else vars(module) if module else {}
        while isinstance(hint, str | typing.ForwardRef):
            text = hint if isinstance(hint, str) else hint.__forward_arg__
            try:
                hint = eval(text, names, {**rules_beside(owner), owner.__name__: owner})
            except Exception as error:
                raise Mistake(f"its type cannot be read: {error}") from None
        return hint

    def _default(self, default: Any, type_: Type, place: Place) -> Value:
        if default is _MISSING:
            return NONE_VALUE
        if not isinstance(type_, Reference):
            return self._initial(default, type_, place)
        if type_.cls not in _NAMED:
            raise Mistake("it takes no default, and is named as the member is")
        if not isinstance(default, type_.cls) or not isinstance(name := dataclasses.astuple(default)[0], str):
            raise Mistake(f'write its default as stigmo.{type_.cls.__name__}("name")')
        return dataclasses.replace(static(name), code=string_literal(name))

    def _type_of(self, hint: Any, default: Any, role: str, base: type, owner: type, place: Place) -> Type:
        def inner(argument: Any, given: Any) -> Type:
            return self._type_of(self._resolve(argument, base, owner), given, role, base, owner, place)

        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if origin is bool or origin is float:
            return BOOL if origin is bool else FLOAT
        if isinstance(origin, type) and issubclass(origin, int):
            return INT64 if role == "helper" else INT32
        if origin is list or (origin is tuple and arguments[-1:] == (...,)):
            if not arguments or not isinstance(default, list | tuple) or not default:
                raise Mistake(
                    "a list has one type and a fixed length, as in `memory: list[float] = [0.0] * 4`"
                )
            item = inner(arguments[0], default[0])
            type_ = List(item, len(default)) if origin is list else Tuple((item,) * len(default))
            items = [item]
        elif (origin is tuple and arguments) or is_named_tuple(origin):
            names = getattr(origin, "_fields", ())
            hints = arguments or [inspect.get_annotations(origin).get(name, float) for name in names]
            items = [inner(item, _MISSING) for item in hints]
            type_ = Tuple(tuple(items), names)
        elif isinstance(origin, type) and issubclass(origin, _REFERENCES):
            if role != "env":
                raise Mistake("fields, populations, measures and counters belong in the rule's class Env")
            return self._reference(origin, [self._resolve(agent, base, owner) for agent in arguments], place)
        elif role == "helper" and isinstance(origin, type) and dataclasses.is_dataclass(origin):
            if origin in self._opened and origin not in self.by_class:
                raise Mistake("a class cannot hold itself")
            return self.of(origin, place)
        else:
            more = ", and in an Env also a field, a population, a Measure or a Counter" * (role == "env")
            raise Mistake(
                f"a member is a float, an int, a bool, an IntEnum, or a list or tuple of one of them{more}"
            )
        if role != "helper" and (len(set(items)) > 1 or items[0] not in (BOOL, FLOAT, INT32)):
            raise Mistake("a list or a tuple that is a member holds only floats, only ints or only bools")
        return type_

    def _reference(self, cls: type, agents: list[Any], place: Place) -> Reference:
        if not agents or agents[0] is Any:
            if cls is interface.OffspringRef:
                raise Mistake("name the class of the children, as in stigmo.OffspringRef[Egg]")
            return Reference(cls)
        declaration = declaration_of(agents[0])
        if not declaration or declaration.is_cell_rule:
            raise Mistake("the class in its brackets must have @stigmo.agent")
        return Reference(cls, self.of(agents[0], place))
