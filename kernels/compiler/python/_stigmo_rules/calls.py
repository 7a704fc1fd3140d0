"""Finds out what a call calls."""

import ast
import builtins
import enum
import inspect
from collections.abc import Callable
from types import FunctionType

from . import comprehensions, interface
from .context import Context, Keywords
from .datatypes import INT32, List, Me, Neighbor, Record, Search, Static, Tuple, items_of
from .functions import call_function, construct, refuse_library
from .library import call_library, call_list_method
from .members import attribute, missing_member, state_of
from .methods import call_method
from .source import closure_value
from .values import Mistake, Value, all_items, static


def translate(context: Context, node: ast.Call) -> Value:
    if isinstance(node.func, ast.Attribute):
        if _is_super(context, node.func.value):
            return _call_super(context, node, node.func.attr)
        owner = context.value(node.func.value)
        if not isinstance(owner.type, Static):
            return _call_member(context, node, owner, node.func.attr)
        callee = attribute(context, owner, node.func.attr)
    else:
        callee = context.value(node.func)
    if not isinstance(callee.type, Static):
        raise Mistake(f"{callee.type} cannot be called")
    function = callee.type.value
    if reduced := comprehensions.reduce(context, node, function):
        return reduced
    if function is builtins.print:
        call_library(context, function, [], {})  # refused before its text would be
    return _with_arguments(context, node, function)


def _with_arguments(
    context: Context, node: ast.Call, function: object, first: Value | None = None, is_method: bool = False
) -> Value:
    """`first` is the `self` or `cls` of a method."""

    def make(arguments: list[Value], keywords: Keywords) -> Value:
        return _call(context, function, [first, *arguments] if first else arguments, keywords, is_method)

    return _spread(context, node, make)


def _call(
    context: Context, function: object, arguments: list[Value], keywords: Keywords, is_method: bool
) -> Value:
    if function is type and len(arguments) == 1 and isinstance(arguments[0].type, Record):
        return static(arguments[0].type.cls)
    if inspect.ismethod(function) and isinstance(function.__self__, type):
        arguments = [static(function.__self__), *arguments]
        function = function.__func__
    if (result := call_library(context, function, arguments, keywords)) is not None:
        return result
    if isinstance(function, type) and issubclass(function, enum.IntEnum) and len(arguments) == 1:
        return context.fit(arguments[0], INT32, f"the value of {function.__name__}")
    if isinstance(function, type):
        return construct(context, function, arguments, keywords)
    refuse_library(function)
    assert isinstance(function, FunctionType)
    return call_function(context, function, arguments, keywords, is_method)


def _spread(context: Context, node: ast.Call, make: Callable[[list[Value], Keywords], Value]) -> Value:
    """Evaluates the arguments, with the items of each `*tuple` in its place."""
    if any(keyword.arg is None for keyword in node.keywords):
        raise Mistake("a rule has no dicts to unpack with **; name each argument")
    starred = [isinstance(argument, ast.Starred) for argument in node.args]
    values = [context.value(each.value if isinstance(each, ast.Starred) else each) for each in node.args]
    values += [context.value(keyword.value) for keyword in node.keywords]

    def build(*evaluated: Value) -> Value:
        arguments = []
        for is_starred, value in zip(starred, evaluated, strict=False):
            if is_starred and not items_of(value.type):
                raise Mistake(f"* unpacks a tuple or a list, and this is {value.type}")
            arguments += all_items(value) if is_starred else [value]
        names = [keyword.arg or "" for keyword in node.keywords]
        return make(arguments, dict(zip(names, evaluated[len(starred) :], strict=True)))

    return context.once(values, build) if any(starred) else build(*values)


def _call_member(context: Context, node: ast.Call, owner: Value, name: str) -> Value:
    match owner.type:
        case Search() if name == "where":
            return comprehensions.where(context, node, owner)
        case Neighbor(agent=agent) if agent and not hasattr(interface.Neighbor, name):
            return _call_member(context, node, state_of(owner), name)
        case Me() | Neighbor() | Search():
            return _spread(context, node, lambda *given: call_method(context, owner, name, *given))
        case List() | Tuple():
            return _spread(
                context, node, lambda arguments, _: call_list_method(context, owner, name, arguments)
            )
        case Record() as record:
            if name in record.members:
                raise Mistake(f"{name} is a member, and not a method; leave out the parentheses")
            return _call_found(
                context, node, owner, record, inspect.getattr_static(record.cls, name, None), name
            )
    attribute(context, owner, name)
    raise Mistake(f"{name} cannot be called")


def _call_found(
    context: Context, node: ast.Call, owner: Value, record: Record, found: object, name: str
) -> Value:
    if found is None:
        raise Mistake(missing_member(context, record, name).replace(f", as in `{name}: float`", ""))
    if isinstance(found, staticmethod):
        return _with_arguments(context, node, found.__func__)
    if isinstance(found, classmethod):
        return _with_arguments(context, node, found.__func__, static(record.cls))
    if isinstance(found, FunctionType):
        return _with_arguments(context, node, found, owner, is_method=True)
    return _with_arguments(context, node, found)


def _is_super(context: Context, node: ast.expr) -> bool:
    is_bare_call = isinstance(node, ast.Call) and not node.args
    return is_bare_call and ast.unparse(node) == "super()" and "super" not in context.scope


def _call_super(context: Context, node: ast.Call, name: str) -> Value:
    record, function = context.instance.owner, context.instance.function
    if not record or "__class__" not in function.__code__.co_freevars:
        raise Mistake("super() works only in a method")
    cls = closure_value(function, "__class__")
    bases = record.cls.__mro__[record.cls.__mro__.index(cls) + 1 :]
    found = next((vars(base)[name] for base in bases if name in vars(base)), None)
    return _call_found(context, node, context.instance.parameters[0].value(), record, found, name)
