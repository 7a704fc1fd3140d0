"""Python's operators, with Python's meaning: `/` is true division, and `//` and `%` round down."""

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

from .context import Context
from .datatypes import (
    BOOL,
    FLOAT,
    INT64,
    NONE,
    Int,
    List,
    Neighbor,
    Search,
    Static,
    Tuple,
    Type,
    bits_of,
    is_mutable,
    is_number,
    is_whole,
    items_of,
)
from .values import (
    MAX_ITEMS,
    Mistake,
    Precedence,
    Value,
    all_items,
    call,
    common_type,
    convert,
    list_of,
    literal,
    tuple_of,
)

_ARITHMETIC: dict[type[ast.AST], tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
}
_COMPARISONS: dict[type[ast.AST], tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
}


def infix(left: Value, symbol: str, right: Value, type_: Type, precedence: Precedence) -> Value:
    code = f"{left.at_least(precedence)} {symbol} {right.at_least(precedence + 1)}"
    operands = (left.code, symbol, right.code) if precedence >= Precedence.SUM else None
    return Value(code, type_, precedence, operands=operands)


def negation(truth: Value) -> Value:
    if truth.constant is not None:
        return literal(not truth.constant)
    return Value(f"!{truth.at_least(Precedence.UNARY)}", BOOL, Precedence.UNARY)


def both(left: Value, right: Value) -> Value:
    return infix(left, "&&", right, BOOL, Precedence.AND)


def either(left: Value, right: Value) -> Value:
    return infix(left, "||", right, BOOL, Precedence.OR)


def choice(truth: Value, if_true: Value, if_false: Value) -> Value:
    for type_ in (if_true.type, if_false.type):
        if isinstance(type_, Static | Search):
            raise Mistake(
                f"a rule cannot choose {type_} in an expression; write an if statement with two calls"
            )
    type_ = common_type([if_true.type, if_false.type], "both sides of a choice")
    first, second = (convert(side, type_).at_least(Precedence.OR) or "void()" for side in (if_true, if_false))
    return Value(f"{truth.at_least(Precedence.OR)} ? {first} : {second}", type_, Precedence.CHOICE)


def unary(symbol: ast.unaryop, value: Value) -> Value:
    is_inversion = isinstance(symbol, ast.Invert)
    if not (is_whole(value.type) if is_inversion else is_number(value.type)):
        raise Mistake(f"this operator needs {'an int' if is_inversion else 'a number'}, not {value.type}")
    if isinstance(symbol, ast.UAdd):
        return value if value.type == FLOAT else convert(value, Int(bits_of(value.type)))
    if value.constant is not None:
        return literal(~int(value.constant) if is_inversion else -value.constant)
    type_ = FLOAT if value.type == FLOAT else Int(min(bits_of(value.type) + (not is_inversion), 64))
    return Value(("~" if is_inversion else "-") + convert(value, type_).atom, type_, Precedence.UNARY)


def binary(context: Context, symbol: ast.operator, left: Value, right: Value) -> Value:
    if type(symbol) not in _ARITHMETIC:
        raise Mistake("a rule has no matrices; write the products out")
    text, function = _ARITHMETIC[type(symbol)]
    if items_of(left.type) or items_of(right.type):
        return _of_sequences(context, text, left, right)
    if not (is_number(left.type) and is_number(right.type)):
        raise Mistake(f"{text} needs two numbers, and has {left.type} and {right.type}")
    if right.constant == 0 and text in ("/", "//", "%") and is_whole(left.type) and is_whole(right.type):
        raise Mistake("this divides by 0")
    is_real = text == "/" or FLOAT in (left.type, right.type) or (text == "**" and (right.constant or 0) < 0)
    if is_real:
        return _of_floats(context, text, convert(left, FLOAT), convert(right, FLOAT))
    if text in ("<<", ">>") and (right.constant or 0) < 0:
        raise Mistake("this shifts by a negative number of bits")
    is_huge = text in ("**", "<<") and (right.constant or 0) > 64
    if left.constant is not None and right.constant is not None and not is_huge:
        return literal(function(left.constant, right.constant))
    return _of_ints(context, text, left, right)


def _of_floats(context: Context, text: str, left: Value, right: Value) -> Value:
    if text in "+-*/":
        return infix(left, text, right, FLOAT, Precedence.SUM if text in "+-" else Precedence.PRODUCT)
    functions = {"//": "py::floor_divide", "%": "py::modulo", "**": "stigmo::pow"}
    if text not in functions:
        raise Mistake(f"{text} needs ints" + ("; write ** for a power" if text == "^" else ""))
    return call(functions[text], [left, right] if text == "**" else [context.observer(), left, right], FLOAT)


def _of_ints(context: Context, text: str, left: Value, right: Value) -> Value:
    a, b = bits_of(left.type), bits_of(right.type)
    count = None if right.constant is None else int(right.constant)
    if text in "&|^" and left.type == right.type == BOOL:
        return call("bool", [f"{left.atom} {text} {right.atom}"], BOOL)
    bits = {
        "+": max(a, b) + 1,
        "-": max(a, b) + 1,
        "*": a + b,
        "//": a if (count or 0) > 0 else a + 1,
        "%": b,
        "**": 64 if count is None else max(a * count, 2),
        "<<": 64 if count is None else a + count,
        ">>": a,
    }.get(text, max(a, b))
    result = Int(min(bits, 64))
    wide = Int(max(result.bits, a, b))
    if text in ("+", "-", "*"):
        # One wide operand is enough, and a literal is converted by the compiler.
        if wide.cpp() not in (left.type.cpp(), right.type.cpp()) and wide.cpp() == "int64":
            left = call("int64", [left], INT64)
        return infix(left, text, right, result, Precedence.PRODUCT if text == "*" else Precedence.SUM)
    if text in "&|^":
        return Value(f"{left.at_least(Precedence.UNARY)} {text} {right.atom}", result, Precedence.CHOICE)
    name = {"//": "floor_divide", "%": "modulo", "**": "power", "<<": "shift_left", ">>": "shift_right"}[text]
    value = call(f"py::{name}<{wide.cpp()}>", [context.observer(), left, right], result)
    return value if wide.cpp() == result.cpp() else call("int", [value], result)


def _of_sequences(context: Context, text: str, left: Value, right: Value) -> Value:
    if text == "*" and not items_of(left.type):
        left, right = right, left
    make = list_of if isinstance(left.type, List) else tuple_of
    if any(is_mutable(item) for side in (left, right) for item in items_of(side.type) or ()):
        raise Mistake("this would put one object in several places; write [... for _ in range(n)]")
    if text == "*" and is_whole(right.type) and right.constant is not None:
        times = min(int(right.constant), MAX_ITEMS + 1)
        return context.once([left], lambda kept: make(all_items(kept) * times))
    if text == "*" and is_whole(right.type):
        raise Mistake("a list in a rule has a fixed length; write a number or a constant of the module here")
    if text == "+" and type(left.type) is type(right.type):
        return context.once([left, right], lambda a, b: make(all_items(a) + all_items(b)))
    raise Mistake(f"{text} does not work item by item on {left.type}; calculate each item")


def compare(context: Context, symbol: ast.cmpop, left: Value, right: Value) -> Value:
    """Each operand appears once in the result, in either order."""
    if isinstance(symbol, ast.Is | ast.IsNot):
        other = left if right.type == NONE else right if left.type == NONE else None
        if other is None:
            raise Mistake("`is` compares only with None in a rule; write ==, or compare two neighbors' id()")
        if isinstance(other.type, Neighbor):
            exists = context.truth(other)
        elif other.is_stable:
            exists = literal(other.type != NONE)
        else:
            raise Mistake(f"{other.type} is never None in a rule; only a neighbor can be")
        return negation(exists) if isinstance(symbol, ast.Is) else exists
    if isinstance(symbol, ast.In | ast.NotIn):
        if not items_of(right.type):
            raise Mistake(
                f"`in` needs a tuple or a list, not {right.type}; for a range write low <= x < high"
            )

        def is_among(one: Value, many: Value) -> Value:
            return functools.reduce(
                either, (compare(context, ast.Eq(), one, item) for item in all_items(many))
            )

        found = context.once([left, right], is_among)
        return found if isinstance(symbol, ast.In) else negation(found)
    text, function = _COMPARISONS[type(symbol)]
    if is_number(left.type) and is_number(right.type):
        if FLOAT in (left.type, right.type):
            left, right = convert(left, FLOAT), convert(right, FLOAT)
        if left.constant is not None and right.constant is not None:
            return literal(function(left.constant, right.constant))
        code = f"{left.at_least(Precedence.SUM)} {text} {right.at_least(Precedence.SUM)}"
        return Value(code, BOOL, Precedence.COMPARISON)
    if isinstance(left.type, Static) and isinstance(right.type, Static) and text in ("==", "!="):
        return literal(function(left.type, right.type))
    is_alike = type(left.type) is type(right.type) and isinstance(left.type, Tuple | List)
    if not is_alike or len(items_of(left.type) or ()) != len(items_of(right.type) or ()):
        raise Mistake(f"a rule cannot compare {left.type} with {right.type}; compare numbers")
    return context.once([left, right], lambda a, b: _in_sequence(context, symbol, all_items(a), all_items(b)))


def _in_sequence(context: Context, symbol: ast.cmpop, left: list[Value], right: list[Value]) -> Value:
    """The first items that differ decide."""
    result = compare(context, symbol, left[-1], right[-1])
    for a, b in zip(left[-2::-1], right[-2::-1], strict=True):
        is_same = compare(context, ast.Eq(), a, b)
        if isinstance(symbol, ast.Eq):
            result = both(is_same, result)
        else:
            result = choice(is_same, result, compare(context, symbol, a, b))
    return result
