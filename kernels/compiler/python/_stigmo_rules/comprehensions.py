"""List comprehensions, `sum`, `min`, `max`, `any`, `all` and `where`, which are rewritten as loops.

In the patterns below, a name in capitals stands for the user's code, and LOOP for the user's `for` and `if`
clauses with its own body inside them. Other names get a `$`, so that they cannot be the user's.
"""

import ast
import math
from typing import Any

from .context import Context
from .datatypes import BOOL, Search
from .iteration import iterate
from .values import MAX_ITEMS, Mistake, Value

_EXTREME = """
{fallback}
best = unset
best_rank = unset
is_found = False
for LOOP in LOOP:
    item = ITEM
    ARGUMENT = item
    rank = RANK
    if not is_found or rank {better} best_rank:
        best, best_rank, is_found = item, rank, True
if not is_found:
    {otherwise}
return best
"""
_PATTERNS: dict[Any, str] = {
    sum: "total = START\nfor LOOP in LOOP:\n total += ITEM\nreturn total",
    math.prod: "product = START\nfor LOOP in LOOP:\n product *= ITEM\nreturn product",
    any: "for LOOP in LOOP:\n if ITEM: return True\nreturn False",
    all: "for LOOP in LOOP:\n if not ITEM: return False\nreturn True",
}
# Python makes a whole list before `any` or `all` sees it, so every item has its effects.
_PATTERNS_FOR_LISTS: dict[Any, str] = _PATTERNS | {
    any: "result = False\nfor LOOP in LOOP:\n if ITEM: result = True\nreturn result",
    all: "result = True\nfor LOOP in LOOP:\n if not ITEM: result = False\nreturn result",
}
_OPTIONS: dict[Any, list[str]] = {
    sum: ["start"],
    math.prod: ["start"],
    min: ["key", "default"],
    max: ["key", "default"],
}
_LIST = (
    "items = [unset] * LENGTH\nindex = 0\nfor LOOP in LOOP:\n items[index] = ITEM\n index += 1\nreturn items"
)


class _Filler(ast.NodeTransformer):
    def __init__(self, parts: dict[str, ast.expr], clauses: list[ast.comprehension]) -> None:
        self.parts, self.clauses = parts, clauses

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.parts[node.id] if node.id.isupper() else ast.Name("$" + node.id, node.ctx)

    def visit_For(self, node: ast.For) -> ast.stmt:
        body: list[ast.stmt] = [self.visit(statement) for statement in node.body]
        for clause in reversed(self.clauses):
            for test in reversed(clause.ifs):
                body = [ast.If(test, body, [])]
            body = [ast.For(clause.target, clause.iter, body, [])]
        return body[0]


def _loop(
    context: Context,
    node: ast.expr,
    pattern: str,
    parts: dict[str, ast.expr],
    clauses: list[ast.comprehension],
) -> Value:
    if node not in context.rewritten:
        tree = ast.parse(pattern)
        for part in ast.walk(tree):
            vars(part).pop("lineno", None)  # so that errors are shown at the user's line
        context.rewritten[node] = _Filler(parts, clauses).visit(tree).body
        targets = [clause.target for clause in clauses] + [parts.get("ARGUMENT", ast.Pass())]
        context.fresh_names.update(name for target in targets for name in ast.walk(target))
    code, type_ = context.inline(node, context.rewritten[node], {})
    return Value(f"[&]() -> {type_.cpp()} {code}()", type_)


def _clauses(node: ast.expr) -> tuple[ast.expr, list[ast.comprehension]]:
    if isinstance(node, ast.GeneratorExp | ast.ListComp):
        return node.elt, node.generators
    return ast.Name("$each"), [ast.comprehension(ast.Name("$each"), node, [], 0)]


def _as_lambda(function: ast.expr, what: str) -> tuple[str, ast.expr]:
    """The name of a function's one parameter, and its result."""
    if not isinstance(function, ast.Lambda):
        return "$other", ast.Call(function, [ast.Name("$other")], [])
    if len(function.args.args) != 1 or function.args.vararg or function.args.kwonlyargs:
        raise Mistake(f"{what} takes a function of one argument, such as lambda other: other.energy > 0")
    return function.args.args[0].arg, function.body


def reduce(context: Context, node: ast.Call, function: object) -> Value | None:
    """None unless the call reduces a sequence."""
    if not any(function is known for known in (*_PATTERNS, min, max)):
        return None
    name = getattr(function, "__name__", "")
    options = {keyword.arg or "**": keyword.value for keyword in node.keywords}
    arguments = node.args
    is_starred = any(isinstance(argument, ast.Starred) for argument in arguments)
    if function in (min, max) and (len(arguments) > 1 or is_starred):
        if not options:
            return None
        arguments = [ast.Tuple(arguments)]
    if function is sum and len(arguments) == 2:
        options["start"], arguments = arguments[1], arguments[:1]
    allowed = _OPTIONS.get(function, [])
    if len(arguments) != 1 or not set(options) <= set(allowed):
        raise Mistake(f"write {name}({', '.join(['items', *(f'{option}=...' for option in allowed)])})")
    item, clauses = _clauses(arguments[0])
    parts = {"ITEM": item, "START": options.get("start", ast.Constant(int(function is math.prod)))}
    if function in _PATTERNS:
        patterns = _PATTERNS_FOR_LISTS if isinstance(arguments[0], ast.ListComp) else _PATTERNS
        return _loop(context, node, patterns[function], parts, clauses)
    argument, rank = _as_lambda(options["key"], "key") if "key" in options else ("$same", ast.Name("$same"))
    parts |= {"ARGUMENT": ast.Name(argument), "RANK": rank, "DEFAULT": options.get("default", item)}
    fallback, otherwise = ("fallback = DEFAULT", "return fallback") if "default" in options else ("", "raise")
    pattern = _EXTREME.format(better="<" if function is min else ">", fallback=fallback, otherwise=otherwise)
    return _loop(context, node, pattern, parts, clauses)


def make_list(context: Context, node: ast.ListComp) -> Value:
    lines, context.lines = context.lines, []
    try:
        length = iterate(context, node.generators[0].iter).length
    finally:
        context.lines = lines
    if length is None or not 0 < length <= MAX_ITEMS or node.generators[1:] or node.generators[0].ifs:
        raise Mistake(
            "a list in a rule has a fixed length, so its comprehension has one `for` over something of "
            "constant length, and no `if`; for neighbors, write sum(... for ...), count() or a for loop"
        )
    return _loop(context, node, _LIST, {"ITEM": node.elt, "LENGTH": ast.Constant(length)}, node.generators)


def where(context: Context, node: ast.Call, search: Value) -> Value:
    assert isinstance(search.type, Search)
    if len(node.args) != 1 or node.keywords:
        raise Mistake("where takes one function, such as lambda other: other.energy > 0")
    name, test = _as_lambda(node.args[0], "where")
    body = context.rewritten.setdefault(node, [ast.Return(ast.Call(ast.Name("$truth"), [test], []))])
    other = context.variable(node, name)
    other.type = search.type.neighbor
    effects = context.effects
    code, type_ = context.inline(node, body, {name: other})
    assert type_ == BOOL or context.refusal
    if context.effects != effects:
        raise Mistake("the test of `where` runs again at each use, so it must change nothing; use a for loop")
    filtered = f"{search.atom}.where([&](const {other.type.cpp()}& {other.name}) {code})"
    return Value(filtered, search.type)
