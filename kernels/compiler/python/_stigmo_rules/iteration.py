"""What a `for` runs over: a range, a search, a tuple or a list, and `enumerate`, `zip` and `reversed`."""

import ast
from collections.abc import Callable
from dataclasses import dataclass

from . import operators
from .context import Context
from .datatypes import (
    INT64,
    Int,
    Reference,
    Search,
    Static,
    Tuple,
    Type,
    bits_of,
    is_mutable,
    is_whole,
    items_of,
)
from .values import MAX_ITEMS, Mistake, Value, call, common_type, convert, literal, tuple_of


@dataclass(frozen=True)
class Iteration:
    """A C++ range of `element`s, and how an element gives the item that Python would have."""

    code: str
    element: Type
    item: Callable[[Value], Value] | None = None
    """None if the element is the item."""
    length: int | None = None
    """If it is known, and `item` is given, the elements are the indices up to it."""


def iterate(context: Context, node: ast.expr) -> Iteration:
    """Emits the declarations that the loop needs."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        function = context.value(node.func).type
        if function == Static(range):
            return _range(context, node)
        if function == Static(enumerate):
            return _enumerate(context, node)
        if function in (Static(zip), Static(reversed)):
            return _reordered(context, node, function == Static(reversed))
    sequence = context.value(node)
    if isinstance(sequence.type, Search):
        return Iteration(sequence.code, sequence.type.neighbor)
    if not (items := items_of(sequence.type)):
        advice = "; find its agents with me.neighbors(...)" if isinstance(sequence.type, Reference) else ""
        raise Mistake(f"a loop runs over a range, a search, a tuple or a list, not {sequence.type}{advice}")
    item = common_type(items, "the items of a loop")
    if isinstance(sequence.type, Tuple):
        sequence = convert(sequence, Tuple((item,) * len(items)))
    # A tuple is copied, since the loop may give its variable another one.
    name, is_shared = context.temporary("items"), is_mutable(sequence.type)
    context.emit(f"{'auto&&' if is_shared else 'const auto'} {name} = {sequence.code};")
    return _indexed(
        len(items),
        lambda k: Value(f"{name}[{k.code}]", item, storage=sequence.storage, read_only=sequence.read_only),
    )


def _indexed(length: int, item: Callable[[Value], Value]) -> Iteration:
    return Iteration(f"py::range({length})", literal(length).type, item, length)


def _range(context: Context, node: ast.Call) -> Iteration:
    bounds = [context.value(argument) for argument in node.args]
    if not 1 <= len(bounds) <= 3 or node.keywords:
        raise Mistake("write range(stop), range(start, stop) or range(start, stop, step)")
    for bound in bounds:
        if not is_whole(bound.type):
            raise Mistake(f"range needs ints, and this is {bound.type}; write int(...)")
    if len(bounds) == 3 and bounds[2].constant == 0:
        raise Mistake("the step of a range cannot be 0")
    bits = max(bits_of(bound.type) for bound in bounds)
    cannot_overflow = len(bounds) < 3 or bounds[2].constant in (1, -1)  # when it steps past the last element
    element = Int(bits if cannot_overflow else min(bits + 1, 64))
    name = "py::range" if element.bits <= 32 else "py::range<int64>"
    checker = [context.observer()] if len(bounds) == 3 else []
    code = context.in_order(bounds, lambda *kept: call(name, [*checker, *kept], element)).code
    if any(bound.constant is None for bound in bounds):
        return Iteration(code, element)
    numbers = range(*(int(bound.constant or 0) for bound in bounds))
    return Iteration(code, element, None, max(0, -((numbers.start - numbers.stop) // numbers.step)))


def _by_index(iteration: Iteration) -> tuple[int, Callable[[Value], Value]]:
    if iteration.length is None:
        raise Mistake("zip and reversed need a fixed length; to count down, write range(n - 1, -1, -1)")
    item = iteration.item or (lambda k: call(f"{iteration.code}.at", [k], iteration.element))
    return iteration.length, item


def _reordered(context: Context, node: ast.Call, is_reversed: bool) -> Iteration:
    sides = [_by_index(iterate(context, argument)) for argument in node.args]
    if not sides or (is_reversed and len(sides) > 1):
        raise Mistake("zip takes one or more sequences, and reversed takes one")
    length = min(length for length, _ in sides)
    if is_reversed:
        last = literal(length - 1)
        return _indexed(length, lambda k: sides[0][1](operators.binary(context, ast.Sub(), last, k)))
    is_strict = any(context.condition(keyword.value).constant for keyword in node.keywords)
    if is_strict and any(other != length for other, _ in sides):
        raise Mistake("these sequences differ in length")
    return _indexed(length, lambda k: tuple_of([item(k) for _, item in sides]))


def _enumerate(context: Context, node: ast.Call) -> Iteration:
    arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
    if not 1 <= len(arguments) <= 2:
        raise Mistake("write enumerate(items) or enumerate(items, start)")
    inner = iterate(context, arguments[0])
    is_indexed = inner.length is not None and inner.length <= MAX_ITEMS
    length, item = _by_index(inner) if is_indexed else (0, inner.item or (lambda element: element))
    if is_indexed and len(arguments) == 1:
        return _indexed(length, lambda k: tuple_of([k, item(k)]))
    start = context.fit(context.value(arguments[1]), INT64, "the start") if arguments[1:] else literal(0)
    count = context.temporary("count")
    context.emit(f"int64 {count} = {start.code};")
    if is_indexed:
        first = Value(count, INT64)
        return _indexed(length, lambda k: tuple_of([operators.binary(context, ast.Add(), first, k), item(k)]))
    return Iteration(
        inner.code, inner.element, lambda each: tuple_of([Value(f"{count}++", INT64), item(each)])
    )
