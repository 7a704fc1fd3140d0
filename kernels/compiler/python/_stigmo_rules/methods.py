"""Calls of the methods of `me`, of a neighbor and of a search, by their signatures in interface.py."""

import inspect
import typing
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import interface
from .context import Context, Keywords
from .cpp import string_literal
from .datatypes import (
    BOOL,
    FLOAT,
    INT32,
    INT64,
    NONE,
    Int,
    Me,
    Neighbor,
    Record,
    Reference,
    Search,
    Static,
    Tuple,
    Type,
    bits_of,
    with_article,
)
from .functions import bind
from .records import is_named_tuple
from .source import suggestion
from .values import Mistake, Value, call, literal

_QUERIES = {"id", "taken", "won_claim", "won_capture", "was_captured", "received"}
_ACTIONS = {"count", *vars(interface.Self), *vars(interface.CellSelf)} - _QUERIES
_CLAUSES = {"claim": "claims", "claim_at": "claims", "jump": "jumps", "capture": "captures"}
_WIDE_RESULTS = {"id": Int(49), "tick": INT64}


class _Births(typing.Protocol):
    """The overloads of interface.Self, without their optional first argument, the OffspringRef."""

    def give_birth(self, child: object) -> None: ...
    def give_birth_at(self, child: object, dx: float, dy: float, dz: float = 0) -> bool: ...


def call_method(
    context: Context, owner: Value, name: str, arguments: Sequence[Value], keywords: Keywords
) -> Value:
    cls: type = interface.Neighbor if isinstance(owner.type, Neighbor) else interface.Neighbors
    if isinstance(owner.type, Me):
        cls = owner.type.cls
    if name.startswith("_") or not inspect.isfunction(getattr(cls, name, None)):
        if hasattr(interface.Self, name) and cls is interface.CellSelf:
            raise Mistake(f"only an agent can call {name}; a cell changes a field with set(field, value)")
        if name == "set" and cls is interface.Self:
            raise Mistake(
                "only a cell rule can call set; an agent adds to a field with deposit(field, amount)"
            )
        raise Mistake(f"{owner.type} has no method {name}{suggestion(name, dir(cls))}")
    if isinstance(owner.type, Me) and name in _ACTIONS:
        context.change(owner)
        if name in _CLAUSES:
            context.program.clause_calls.setdefault(_CLAUSES[name], context.place)

    def build(values: list[Value], named: Keywords) -> Value:
        return _checked_call(context, cls, values[0], name, values[1:], named)

    return context.call_in_order([owner, *arguments], keywords, build)


def _checked_call(
    context: Context, cls: type, owner: Value, name: str, arguments: list[Value], keywords: Keywords
) -> Value:
    codes, child = [], context.program.rule
    if hasattr(_Births, name):
        cls, first = _Births, arguments[0].type if arguments else None
        if isinstance(first, Reference) and first.cls is interface.OffspringRef and first.agent:
            codes, child = [arguments.pop(0).code], first.agent
        else:
            context.program.clause_calls.setdefault("births", context.place)
    signature = inspect.signature(getattr(cls, name))
    parameters = list(signature.parameters.values())[1:]
    for parameter, argument in zip(parameters, arguments, strict=False):
        if parameter.annotation is str:
            _key(argument, name)  # a missing key would otherwise be reported as a missing last argument
    given = bind(name, signature, [owner, *arguments], keywords)
    together = [parameter.name for parameter in parameters if parameter.default is ...]
    if 0 < sum(each in given for each in together) < len(together):
        raise Mistake(f"{name} needs {' and '.join(together)} together")
    while parameters and parameters[-1].name not in given:
        parameters.pop()
    found = owner.type.neighbor if isinstance(owner.type, Search) else None
    for parameter in parameters:
        value = given.get(parameter.name) or literal(parameter.default)
        if isinstance(value.type, Reference) and value.type.cls is interface.PopulationRef:
            found = Neighbor(value.type.agent, value.type.members)
        elif isinstance(value.type, Search):
            found = value.type.neighbor
        elif isinstance(value.type, Neighbor) and name in context.program.targets:
            context.program.targets[name] |= value.type.members
        codes.append(_argument(context, name, parameter, value, child))
    result = call(f"{owner.atom}.{name}", codes, NONE)
    if name == "measure":
        return replace(call("float", [result], FLOAT), exact=result.code)
    if name == "pick":
        return replace(result, type=Int(min(bits_of(given["count"].type), 32)))
    return typed_result(result, signature.return_annotation, _WIDE_RESULTS.get(name, INT32), found)


def _key(value: Value, method: str) -> str:
    if isinstance(value.type, Static) and isinstance(value.type.value, str):
        return string_literal(value.type.value)
    raise Mistake(f'a random number needs a name of its own in quotes, as in me.{method}("turn", ...)')


def _argument(
    context: Context, method: str, parameter: inspect.Parameter, value: Value, child: Record
) -> str:
    hint: Any = parameter.annotation
    hint = typing.get_args(hint)[0] if type(None) in typing.get_args(hint) else hint
    hint = typing.get_origin(hint) or hint
    what = f"the {parameter.name} of {method}"
    if hint is str:
        return _key(value, method)
    if hint is float or hint is int:
        return context.fit(
            value, FLOAT if hint is float else INT64 if method == "count" else INT32, what
        ).code
    if hint is object:
        if value.type is not child:
            advice = "; a child of another class needs a stigmo.OffspringRef" * isinstance(value.type, Record)
            raise Mistake(
                f"{what} must be made as {child.cls.__name__}(...), and this is {value.type}{advice}"
            )
    elif hint is interface.Neighbor or hint is interface.Neighbors:
        if not isinstance(value.type, Neighbor if hint is interface.Neighbor else Search):
            wanted = "a neighbor" if hint is interface.Neighbor else "a search, such as me.neighbors(...)"
            raise Mistake(f"{what} must be {wanted}, and this is {value.type}")
    elif not (isinstance(value.type, Reference) and issubclass(value.type.cls, hint)):
        raise Mistake(
            f"{what} must be {with_article(hint.__name__)}, and this is {value.type}; "
            f"declare it in the Env as `name: stigmo.{hint.__name__}`, and pass env.name"
        )
    return value.code


def typed_result(result: Value, hint: Any, whole: Int = INT32, found: Neighbor | None = None) -> Value:
    """Gives a call of a C++ function the type that its Python signature promises."""
    if is_named_tuple(hint):
        item: Type = FLOAT if hint.__annotations__["x"] is float else INT32
        return call("py::tuple_of", [result], Tuple((item,) * len(hint._fields), hint._fields))
    if found and typing.get_origin(hint):
        return replace(result, type=found if typing.get_origin(hint) is interface.Neighbor else Search(found))
    if hint is int and whole.bits > 32:
        return call("int64", [result], whole)
    return replace(result, type={float: FLOAT, int: whole, bool: BOOL, None: NONE}[hint])
