"""Translates expressions."""

import ast
import builtins
import functools
from collections.abc import Mapping
from dataclasses import replace

from . import calls, comprehensions, operators
from .context import Context
from .datatypes import BOOL, List, Neighbor, Record, Reference, Static, Tuple, is_mutable, is_whole, items_of
from .members import attribute
from .source import closure_value, suggestion
from .values import (
    UNSET_VALUE,
    Mistake,
    Value,
    all_items,
    call,
    common_type,
    convert,
    data_of,
    list_of,
    literal,
    refuse_to_share,
    tuple_of,
)

_TEXT = "a rule has no text; to see a value, keep it in the state and download the population"
_COLLECTION = "a rule has no dicts or sets; use a tuple or a list with an int as its index"
_GENERATOR = "a rule cannot yield; return a tuple, or write the loop where its values are used"
_ADVICE: dict[type[ast.AST], str] = {
    ast.JoinedStr: _TEXT + ". For a random number in a loop, give a fixed key and an index",
    ast.Dict: _COLLECTION,
    ast.DictComp: _COLLECTION,
    ast.Set: _COLLECTION,
    ast.SetComp: _COLLECTION,
    ast.Yield: _GENERATOR,
    ast.YieldFrom: _GENERATOR,
    ast.GeneratorExp: "a generator must be the argument of sum, min, max, any or all; or write a for loop",
    ast.Lambda: "a lambda must be the argument of `where` or a `key`; otherwise write a method",
    ast.NamedExpr: "a rule cannot assign with :=; assign on a line of its own",
    ast.Starred: "a rule can unpack with * only the arguments of a call; name each item",
}


def translate(context: Context, node: ast.expr) -> Value:
    match node:
        case ast.Constant(value=bool() | int() | float() | str() | None):
            return context.program.records.constant(node.value, context.place)
        case ast.Name():
            return _name(context, node.id)
        case ast.Attribute():
            return attribute(context, context.value(node.value), node.attr)
        case ast.Subscript(slice=ast.Slice() as bounds):
            return _slice(context, context.value(node.value), bounds)
        case ast.Subscript():
            operands = [context.value(node.value), context.value(node.slice)]
            return context.in_order(operands, functools.partial(subscript, context))
        case ast.Tuple() | ast.List():
            items = [context.value(item) for item in node.elts]
            for item in items:
                refuse_to_share(item)
            return (tuple_of if isinstance(node, ast.Tuple) else list_of)(items)  # braces keep the order
        case ast.UnaryOp(op=ast.Not()):
            return operators.negation(context.condition(node.operand))
        case ast.UnaryOp():
            return operators.unary(node.op, context.value(node.operand))
        case ast.BinOp():
            operands = [context.value(node.left), context.value(node.right)]
            return context.in_order(operands, functools.partial(operators.binary, context, node.op))
        case ast.BoolOp():
            return _first_decisive(context, node.op, [context.value(part) for part in node.values])
        case ast.Compare():
            return _chain(context, context.value(node.left), node.ops, node.comparators)
        case ast.IfExp():
            truth = context.condition(node.test)
            if truth.constant is not None:
                return context.value(node.body if truth.constant else node.orelse)
            sides = context.value(node.body), context.value(node.orelse)
            for side in sides:
                refuse_to_share(side)
            return operators.choice(truth, *sides)
        case ast.Call(func=ast.Name(id="$truth")):
            return context.condition(node.args[0])
        case ast.Call():
            return calls.translate(context, node)
        case ast.ListComp():
            return comprehensions.make_list(context, node)
    raise Mistake(
        _ADVICE.get(type(node), "a rule cannot use this; it calculates with floats, ints and bools")
    )


def condition(context: Context, node: ast.expr) -> Value:
    """Where only the truth matters, the sides of `and` and `or` may have any types."""
    if not isinstance(node, ast.BoolOp):
        return context.truth(context.value(node))
    decides = isinstance(node.op, ast.Or)
    truths = []
    for part in node.values:
        truth = context.condition(part)
        if truth.constant is None or truth.constant == decides:
            truths.append(truth)
        if truth.constant == decides:
            break
    combine = operators.either if decides else operators.both
    return functools.reduce(combine, truths) if truths else literal(not decides)


def _name(context: Context, name: str) -> Value:
    if name in context.scope:
        return context.scope[name].value()
    if name == "$unset":
        return UNSET_VALUE
    function = context.instance.function
    code = function.__code__
    if name in code.co_varnames or name in code.co_cellvars:
        raise Mistake(f"{name} may have no value here; give it one before the if or the loop")
    try:
        if name in code.co_freevars:
            return context.constant(name, closure_value(function, name))
    except ValueError:
        raise Mistake(f"{name} has no value yet") from None
    for names in (function.__globals__, vars(builtins)):
        if name in names:
            return context.constant(name, names[name])
    for variable_name, variable in context.scope.items():
        if isinstance(variable.type, Record) and name in variable.type.members:
            raise Mistake(f"{name} is not defined; did you mean {variable_name}.{name}?")
    raise Mistake(f"{name} is not defined{suggestion(name, [*context.scope, *function.__globals__])}")


def subscript(context: Context, sequence: Value, index: Value) -> Value:
    if isinstance(sequence.type, Static) and isinstance(table := sequence.type.value, Mapping):
        key = data_of(index)
        if not isinstance(key, str | int) or key not in table:
            raise Mistake("a dict needs one of its keys as a constant; for a calculated index, use a tuple")
        return context.constant(f"[{key!r}]", table[key])
    items = items_of(sequence.type)
    if not items:
        advice = ""
        if isinstance(sequence.type, Reference):
            advice = "; read a field with me.sense_at(field, dx, dy), and agents with a search"
        raise Mistake(f"only a tuple or a list has items in a rule, and this is {sequence.type}{advice}")
    if not is_whole(index.type):
        raise Mistake(f"an index must be an int, and this is {index.type}; write int(...)")
    if index.constant is not None:
        at = int(index.constant)
        if not -len(items) <= at < len(items):
            raise Mistake(f"the index {at} is outside {sequence.type}")
        return context.item(sequence, at % len(items))
    item = common_type(items, "the items of a tuple whose index is calculated")
    if isinstance(sequence.type, Tuple) and not sequence.type.is_uniform():
        sequence = convert(sequence, Tuple((item,) * len(items)))
    found = call("py::at", [context.observer(), sequence, index], item)
    return replace(found, storage=sequence.storage, read_only=sequence.read_only)


def _slice(context: Context, sequence: Value, node: ast.Slice) -> Value:
    bounds = [part and context.value(part) for part in (node.lower, node.upper, node.step)]
    if not items_of(sequence.type) or any(map(is_mutable, items_of(sequence.type) or ())):
        raise Mistake(f"a rule can slice only a tuple or a list of numbers, and this is {sequence.type}")
    if any(bound and not (is_whole(bound.type) and bound.constant is not None) for bound in bounds):
        raise Mistake("the bounds of a slice must be constant ints, since a list has a fixed length")
    start, stop, step = (int(bound.constant or 0) if bound else None for bound in bounds)
    if step == 0:
        raise Mistake("the step of a slice cannot be 0")
    make = list_of if isinstance(sequence.type, List) else tuple_of
    return context.once([sequence], lambda kept: make(all_items(kept)[start:stop:step]))


def _first_decisive(context: Context, symbol: ast.boolop, values: list[Value]) -> Value:
    """`a or b` is a if that is true, and otherwise b."""
    is_or = isinstance(symbol, ast.Or)
    if all(value.type == BOOL for value in values):
        return functools.reduce(operators.either if is_or else operators.both, values)
    if len(values) == 1:
        return values[0]
    rest = _first_decisive(context, symbol, values[1:])
    if isinstance(values[0].type, Neighbor) and rest.type == BOOL:
        return (operators.either if is_or else operators.both)(context.truth(values[0]), rest)

    def choose(first: Value) -> Value:
        return operators.choice(context.truth(first), *((first, rest) if is_or else (rest, first)))

    return context.once(values[:1], choose)


def _chain(context: Context, left: Value, symbols: list[ast.cmpop], nodes: list[ast.expr]) -> Value:
    """`a < b < c` evaluates b once, and c only if it is needed."""
    if isinstance(nodes[0], ast.Set):
        right = tuple_of([context.value(item) for item in nodes[0].elts])
    else:
        right = context.value(nodes[0])
    compare = functools.partial(operators.compare, context, symbols[0])
    if len(symbols) == 1:
        return context.in_order([left, right], compare)

    def both(first: Value, second: Value) -> Value:
        return operators.both(compare(first, second), _chain(context, second, symbols[1:], nodes[1:]))

    return context.once([left, right], both)
