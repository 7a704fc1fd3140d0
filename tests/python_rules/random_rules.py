"""Random functions in the subset of Python that rules have, and their results as Python itself gives them."""

import ast
import math
import operator
import random
import re

import numpy

INTS, FLOATS = ["i", "j", "k", "self.n"], ["u", "v", "w", "self.t"]
WHOLE = """
($I + $I); ($I - $I); ($I * $I); ($I // ($I or 3)); ($I % ($I or -3)); ($I // -4); ($I % 8); (-$I); (~$I)
($I & $I); ($I | $I); ($I ^ $I); ($I << $I % 5); ($I >> $I % 70); ($I ** ($I % 3)); abs($I); min($I, $I)
max($I, $I, $I); int($F); round($F); math.floor($F); math.ceil($F); ($B + $B); ($I if $B else $I)
($I or $I); ($I and $I); ints[$I % 3]; ints[-1]; TABLE[$I % 8 - 4]; sum(ints); divmod($I, 7)[1]
self.bump($I); (($I * 1103515245 + 12345) % 2**31 // 2**24); len(reals[1:])
sum(c * $I for c in range($I % 4) if c != 1); max(ints, key=lambda c: -c % 3); twice($I); $I - $I * $I
$I // 2 * $I % 5; ($I, $F)[0]; min((c for c in ints if c > $I), default=$I)
"""
REAL = """
($F + $F); ($F - $I); ($F * $F); ($I * $F); ($F / ($F or 2.0)); ($I / ($I or 3)); ($F // ($F or 1.5))
($F % ($F or -1.5)); ($I % -2.5); ($F // -2); (-$F); abs($F); min($F, $F); max($F, $I % 9); ($F ** 2)
math.sqrt(abs($F)); float($I); ($F if $B else $F); ($F or $F); reals[$I % 3]; sum(reals); twice($F)
math.copysign($F, $F or 1.0); math.fmod($F, 2.5); pair[1]; self.drift($F); $F - $F * $F; $F / 3 * $F
sum(a * b for a, b in zip(ints, reals)); [c / 2 for c in reversed(ints)][$I % 3]
"""
TRUTH = """
($I < $I); ($F <= $F); ($I == $I); ($F > $I); ($I != $I); ($I < $I <= $I); ($F > $F > $F); (not $I)
($B and $B); ($B or $B); (not $B); ($I in (0, 1, $I)); ($I not in ints); (($I, $F) < ($I, $F))
any(c > $F for c in reals); all(ints); bool($F); ($B ^ $B); (pair == ($I, $F))
"""


class Writer:
    """Writes the source of methods `(self, i, j, u, v) -> (int, float)`."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters = []

    def fill(self, patterns, depth):
        """Picks a pattern, and puts an int, a float or a bool for each capital letter after a $."""
        makers = {"I": self.whole, "F": self.real, "B": self.truth}
        first, *rest = self.random.choice(patterns).split("$")
        made = [(makers[part[0]](depth - 1), part[1:]) for part in rest]
        # What a remainder is taken of must be all of it. Elsewhere, Python's precedence is tried too.
        return first + "".join((f"({code})" if after[:2] == " %" else code) + after for code, after in made)

    def whole(self, depth):
        if depth <= 0 or self.random.random() < 0.15:
            return self.random.choice([*INTS, *self.counters, str(self.random.randint(-9, 9)), "LIMIT"])
        return self.fill(re.split("; |\n", WHOLE.strip()), depth)

    def real(self, depth):
        if depth <= 0 or self.random.random() < 0.15:
            return self.random.choice([*FLOATS, f"{self.random.uniform(-9, 9):.2f}", "RATE", "math.pi"])
        return self.fill(re.split("; |\n", REAL.strip()), depth).join("()")

    def truth(self, depth):
        if depth <= 0:
            return self.random.choice(["(i < j)", "(u >= v)", "flag"])
        return self.fill(re.split("; |\n", TRUTH.strip()), depth)

    def block(self, depth, is_in_loop):
        count = self.random.randint(1, 3)
        return ["    " + line for _ in range(count) for line in self.statement(depth, is_in_loop)]

    def statement(self, depth, is_in_loop):
        kind = self.random.choice(["simple"] * 3 + ["if", "if", "for", "while"] if depth else ["simple"])
        if kind == "simple":
            whole, real = self.random.choice(INTS), self.random.choice(FLOATS)
            patterns = [
                f"{whole} = ($I) % 1001 - 500",
                f"{whole} += ($I) % 7",
                f"{whole} //= -2",
                f"{real} = $F",
                f"{real} -= $F",
                f"{real} %= 4.5",
                f"{whole}, j = j, {whole}",
                f"{real}, k = $F, ($I) % 50",
                "flag = $B",
                "ints[($I) % 3] += ($I) % 99",
                "reals[($I) % 3] = $F",
                "pair = ($I) % 9, $F",
                "k, w = pair",
                "rotate(ints)",
            ]
            return [self.fill(patterns, 4)]
        if kind == "if":
            lines = [self.fill(["if $B:", "if $I:", "if $F and $B:"], 3), *self.block(depth - 1, is_in_loop)]
            exits = ["break", "continue"] * is_in_loop + [self.fill(["return ($I) % 999, $F"], 2)]
            if self.random.random() < 0.4:
                lines.append("    " + self.random.choice(exits))
            for opening in self.random.choice([[], ["else:"], ["elif $B:", "else:"]]):
                lines += [self.fill([opening], 3), *self.block(depth - 1, is_in_loop)]
            return lines
        name = f"n{depth}"
        if kind == "while":
            lines = [f"{name} = 0", self.fill([f"while {name} < 4 and $B:"], 2), f"    {name} += 1"]
        else:
            ranges = ["range(($I) % 5)", "range(3, ($I) % 7 - 4, -2)", "range(-2, 2)", "ints", "TABLE[::3]"]
            loops = [f"for {name} in {over}:" for over in ranges] + [f"for {name}, w in enumerate(reals):"]
            lines = [self.fill([*loops, f"for k in range(2):\n    {name} = k"], 2)]
        self.counters.append(name)
        lines = "\n".join(lines).splitlines() + self.block(depth - 1, is_in_loop=True)
        self.counters.pop()
        return lines

    def method(self, name):
        lines = [
            f"def {name}(self, i, j, u, v):",
            "    k, w, flag, pair = 0, 0, False, (1, 2)",
            "    ints, reals = [i, j, 3], [u, v, 0]",
            "    w, pair = w + 0.5, (1, 2.5)",
            *self.block(2, is_in_loop=False),
            *self.block(2, is_in_loop=False),
            self.fill(["    return ($I + sum(ints) + k) % 100003, $F + w + reals[2]"], 3),
        ]
        return "".join(f"    {line}\n" for line in lines)


def random_rule(seed, methods):
    """The source of a module whose class Probe runs one of its methods, which its member `case` picks."""
    writer = Writer(seed)
    calls = "".join(
        f"        if self.case == {case}:\n"
        f"            self.a, self.c = self.case_{case}(self.a, self.b, self.c, self.d)\n"
        for case in range(methods)
    )
    bodies = "\n".join(writer.method(f"case_{case}") for case in range(methods))
    return f"""import math
import stigmo

LIMIT, RATE, TABLE = 12, -0.3, (3, -1, 4, -1, 5, -9, 2, 6)

def twice(x):
    return x + x

def rotate(items):
    items[0], items[1], items[2] = items[1], items[2], items[0]

@stigmo.agent
class Probe:
    case: int
    a: int
    b: int
    c: float
    d: float
    n: int
    t: float

    def bump(self, by):
        self.n = (self.n + by) % 11
        return self.n

    def drift(self, by):
        self.t = self.t / 2 + by
        return self.t

    def step(self, me, env):
{calls}
{bodies}"""


class OutOfRange(ArithmeticError):
    """An int needs more than 64 bits, or a float is not finite."""


def narrowed(value):
    if isinstance(value, float):
        with numpy.errstate(over="ignore"):
            value = float(numpy.float32(value))
    if isinstance(value, int | float) and not abs(value) < 2**62:
        raise OutOfRange
    return value


def operate(name, a, b):
    """Python's own operator. If it works on floats, its operands and its result are rounded to float32."""
    if name == "truediv" or float in (type(a), type(b)):
        a, b = narrowed(float(a)), narrowed(float(b))
        if name == "floordiv" and abs(a // b) >= 2**21:
            raise OutOfRange  # float32 cannot count that far by ones
    return narrowed(getattr(operator, name)(a, b))


def sum_in_float32(items):
    total = 0
    for item in items:
        total = operate("add", total, item)
    return total


class InFloat32(ast.NodeTransformer):
    def visit_BinOp(self, node):
        name = {"Mult": "mul", "Div": "truediv", "BitAnd": "and_", "BitOr": "or_", "BitXor": "xor"}.get(
            type(node.op).__name__, type(node.op).__name__.lower()
        )
        arguments = [ast.Constant(name), self.visit(node.left), self.visit(node.right)]
        return ast.Call(ast.Name("operate", ast.Load()), arguments, [])

    def visit_AugAssign(self, node):
        # The index of an item is evaluated once, and before the right side.
        target, first = self.visit(node.target), []
        if isinstance(target, ast.Subscript):
            first = ast.parse(f"index = {ast.unparse(target.slice)}").body
            target.slice = ast.Name("index", ast.Load())
        old = ast.parse(ast.unparse(target), mode="eval").body
        return [*first, ast.Assign([target], self.visit(ast.BinOp(old, node.op, node.value)))]

    def rounded(self, node):
        self.generic_visit(node)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        return ast.Call(ast.Name("narrowed", ast.Load()), [node], []) if is_read else node

    visit_Constant = visit_Call = visit_Attribute = rounded


def in_float32(source):
    """The class Probe of that source, for Python itself to run."""
    tree = ast.fix_missing_locations(InFloat32().visit(ast.parse(source.replace("@stigmo.agent", ""))))
    names = {"narrowed": narrowed, "operate": operate, "sum": sum_in_float32, "math": math}
    exec(compile(tree, "reference", "exec"), names)
    return names["Probe"]
