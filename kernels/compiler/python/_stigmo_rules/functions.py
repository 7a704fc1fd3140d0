"""Calls of the user's own functions, methods and classes."""

import inspect
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import FunctionType
from typing import Any

from .context import Context, Keywords
from .datatypes import Me, Record, Static, is_mutable, rounded_up
from .records import is_named_tuple
from .source import Refusal, suggestion
from .values import Mistake, Value, aggregate, call, convert, refuse_to_share, tuple_of

_MATH = "use Python's own math module, one number at a time"
_LIBRARY_ADVICE = {
    "random": 'write me.uniform("name", low, high), me.normal, me.chance or me.pick',
    "numpy": _MATH + ", and me.uniform for random numbers",
    "scipy": _MATH,
    "time": "use me.tick() or me.dt()",
}


def refuse_library(function: Any) -> None:
    """Refuses a function that is not the user's own, so that no error is shown deep inside a library."""
    owner = getattr(function, "__self__", None)
    module = getattr(function, "__module__", None) or type(owner or function).__module__
    library = module.partition(".")[0].lstrip("_")
    is_own = isinstance(function, FunctionType | type)
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    is_standard = library in sys.stdlib_module_names and Path(inspect.__file__).parent in Path(file).parents
    if not is_own or is_standard or library in ("numpy", "scipy", "builtins", "stigmo", "stigmo_rules"):
        advice = _LIBRARY_ADVICE.get(
            library, "it can call its own functions, `math`, and the methods of `me`"
        )
        raise Mistake(f"a rule cannot call {getattr(function, '__name__', 'this')}; {advice}")


def bind(name: str, signature: inspect.Signature, arguments: Sequence[Value], keywords: Keywords) -> Keywords:
    """The arguments by the names of their parameters."""
    try:
        return dict(signature.bind(*arguments, **keywords).arguments)
    except TypeError as error:
        names = [parameter for parameter in signature.parameters if parameter != "self"]
        raise Mistake(f"{name}({', '.join(names)}) is called wrongly: {error}") from None


def call_function(
    context: Context, function: FunctionType, arguments: Sequence[Value], keywords: Keywords, is_method: bool
) -> Value:
    refuse_library(function)
    signature = inspect.signature(function, follow_wrapped=False)
    if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in signature.parameters.values()):
        raise Mistake(
            f"{function.__name__} has *args or **kwargs, or a decorator with them; name each parameter"
        )

    def build(positional: list[Value], named: Keywords) -> Value:
        given = bind(function.__name__, signature, positional, named)
        values = [
            given[name] if name in given else context.constant(f"{function.__name__}.{name}", each.default)
            for name, each in signature.parameters.items()
        ]
        return _call_instance(context, function, values, is_method)

    return context.call_in_order(arguments, keywords, build)


def _call_instance(context: Context, function: FunctionType, values: list[Value], is_method: bool) -> Value:
    owner = values[0].type if is_method and isinstance(values[0].type, Record) else None
    try:
        instance = context.program.instance(function, [rounded_up(value.type) for value in values], owner)
    except Refusal as refusal:
        raise Refusal(f"{refusal}\n  called from {context.place}") from None
    context.instance.callees.append(instance)
    context.depend_on(f"calls {instance.fingerprint}")
    codes = [context.observer(as_pointer=True)] if instance.needs_observer else []
    for index, (value, parameter) in enumerate(zip(values, instance.parameters, strict=True)):
        if parameter.storage.is_changed:
            context.change(value)
        if isinstance(value.type, Static) or not parameter.value().code or (owner and index == 0):
            if value.code and not (owner and index == 0):
                raise Mistake("this argument has no result; call it on a line of its own")
        elif isinstance(value.type, Me) or is_mutable(value.type):
            needs_name = parameter.storage.is_changed and not value.storage
            codes.append(f"py::lvalue({value.code})" if needs_name else value.code)
        else:
            codes.append(convert(value, parameter.type).code)
    prefix = "rules::" if not owner else "this->" if values[0].code == "(*this)" else values[0].atom + "."
    return call(prefix + instance.placeholder, codes, instance.result)


def construct(context: Context, cls: type, arguments: Sequence[Value], keywords: Keywords) -> Value:
    """A new object, as a dataclass makes it. A member that has no default and is left out is 0."""
    if is_named_tuple(cls):
        signature = inspect.signature(cls)
        names = tuple(signature.parameters)

        def make(given: Keywords) -> Value:
            defaults = {name: each.default for name, each in signature.parameters.items()}
            bind(cls.__name__, signature, [], given)
            return tuple_of([given.get(n) or context.constant(n, defaults[n]) for n in names], names)

    else:
        refuse_library(cls)
        if cls is context.program.env.cls:
            raise Mistake("a rule cannot make an Env; pass on the one that it is given")
        record = context.program.records.of(cls, context.place)
        names = tuple(record.members)

        def make(given: Keywords) -> Value:
            parts = [
                context.fit(given[name], member.type, f"the member {name}")
                if name in given
                else Value(member.default or member.type.cpp() + "{}", member.type)
                for name, member in record.members.items()
            ]
            return replace(aggregate(record, parts if given else []), parts=None, is_stable=False)

    if len(arguments) > len(names):
        raise Mistake(f"{cls.__name__} has {len(names)} members, and gets {len(arguments)} values")
    for name in keywords:
        if name not in names[len(arguments) :]:
            lack = "gets two values for" if name in names else "has no member"
            raise Mistake(f"{cls.__name__} {lack} {name}{suggestion(name, set(names) - {name})}")
    values = [*arguments, *keywords.values()]
    for value in values:
        refuse_to_share(value)
    order = [*names[: len(arguments)], *keywords]
    return context.in_order(values, lambda *evaluated: make(dict(zip(order, evaluated, strict=True))))
