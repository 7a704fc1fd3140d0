"""Random code gives Python's own results, and damaged code is either refused or compiles."""

import ast
import copy
import math
import os
import random
import re
import subprocess
from pathlib import Path

import numpy
import pytest
from numpy.testing import assert_array_equal
from random_rules import in_float32, random_rule

import stigmo

SEEDS = range(int(os.environ.get("STIGMO_RANDOM_RULES", "1")))
METHODS = 14


@pytest.mark.parametrize("seed", SEEDS)
def test_random_functions_give_the_results_of_python_in_float32(registry, load, seed):
    source = random_rule(seed, METHODS)
    reference, draw = in_float32(source), random.Random(seed)
    before, after = [], []
    for case in list(range(METHODS)) * 60:
        state = {"case": case, "n": draw.randint(-5, 5)}
        state |= {name: draw.randint(-1, 1) * draw.randint(0, 10 ** draw.randint(1, 3)) for name in "ab"}
        state |= {name: draw.choice([draw.randint(-400, 400) / 8, draw.gauss(0, 20)]) for name in "cdt"}
        state |= {name: float(numpy.float32(state[name])) for name in "cdt"}
        probe = reference()
        vars(probe).update(state)
        try:
            probe.step(None, None)
        except (ArithmeticError, ValueError):
            continue
        before.append(state)
        after.append(vars(probe))
    assert len(before) > METHODS * 30

    world = stigmo.World(registry, 8, 8)
    columns = {name: [state[name] for state in before] for name in before[0]}
    probes = world.spawn("probes", load(source)["Probe"], len(before), state=columns)
    world.run(1)
    table = probes.download()
    for name in columns:
        expected = numpy.array([state[name] for state in after])
        wrong = sorted(set(table["case"][table[name] != expected].tolist()))
        assert_array_equal(table[name], expected, err_msg=f"{name} differs in the cases {wrong}")


ARITHMETIC = """
    import math
    import stigmo

    @stigmo.agent
    class Probe:
        a: float
        b: float
        results: list[float] = [0.0] * 12

        def step(self, me, env):
            a, b = self.a, self.b
            unit, size = a / (abs(a) + 1), abs(a)
            self.results = [
                a % b, a // b, math.fmod(a, b), math.tan(b), math.atan(a), math.asin(unit), math.acos(unit),
                math.tanh(a), math.log2(size), math.log10(size), math.hypot(a, b), math.log(size, 3),
            ]
"""


def test_remainders_are_exact_and_math_is_within_a_few_units_in_the_last_place(registry, load):
    draw = numpy.random.default_rng(1)
    a = (draw.normal(size=4000) * 10.0 ** draw.integers(-9, 16, 4000)).astype("float32")
    b = (draw.normal(size=4000) * 10.0 ** draw.integers(-9, 3, 4000)).astype("float32")
    a[:18], a[18:20], b[18:20] = (
        [*(10.0**k for k in range(9)), *(2.0**-k for k in range(9))],
        [-7, 7],
        [2, -2],
    )
    world = stigmo.World(registry, 8, 8)
    probes = world.spawn("probes", load(ARITHMETIC)["Probe"], len(a), state={"a": a, "b": b})
    world.run(1)
    table = probes.download()
    results = [table[f"results[{k}]"] for k in range(12)]
    for result, expected in zip(results, [a % b, a // b, numpy.fmod(a, b)], strict=False):
        assert_array_equal(result, expected)
    assert_array_equal(results[9][:9], range(9))
    assert_array_equal(-results[8][9:18], range(9))

    unit, a, b = (a / (abs(a) + 1)).astype(float), a.astype(float), b.astype(float)
    exact = [numpy.tan(b), numpy.arctan(a), numpy.arcsin(unit), numpy.arccos(unit), numpy.tanh(a)]
    exact += [numpy.log2(abs(a)), numpy.log10(abs(a)), numpy.hypot(a, b), numpy.log(abs(a)) / math.log(3)]
    for result, expected in zip(results[3:], exact, strict=True):
        assert numpy.max(abs(result - expected) / numpy.spacing(abs(expected).astype("float32"))) <= 5


def code_in(tree):
    bodies = [node for each in ast.walk(tree) if isinstance(each, ast.FunctionDef) for node in each.body]
    return [node for body in bodies for node in ast.walk(body) if isinstance(node, ast.expr | ast.stmt)]


class Damage(ast.NodeTransformer):
    """Replaces one or two expressions or statements of a class with others, mostly from the same class."""

    def __init__(self, rule, others, draw):
        self.own, self.others, self.draw = code_in(rule), others, draw
        self.chosen = draw.sample(self.own, draw.randint(1, 2))

    def visit(self, node):
        if node not in self.chosen:
            return self.generic_visit(node)
        pool = self.draw.choice([self.own, self.own, self.others])
        alike = [each for each in pool if isinstance(each, ast.expr) == isinstance(node, ast.expr)]
        return copy.deepcopy(self.draw.choice(alike))


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_rules_are_refused_at_a_line_or_give_cpp_that_compiles(tmp_path, load, seed):
    draw = random.Random(seed)
    texts = [Path(__file__).with_name(name).read_text() for name in ("twins.py", "traders.py")]
    trees = [ast.parse(text) for text in [*texts, random_rule(seed, 1)]]
    others = [node for tree in trees for node in code_in(tree)]
    headers, refusals = [], []
    for attempt in range(90):
        tree = trees[attempt % 3]
        rules = [node for node in tree.body if "stigmo." in ast.unparse(getattr(node, "decorator_list", []))]
        rule = copy.deepcopy(draw.choice(rules))
        text = ast.unparse(tree) + "\n" + ast.unparse(Damage(rule, others, draw).visit(rule))
        try:
            header = stigmo.to_cpp(load(text, f"rule_{attempt}.py")[rule.name])
            headers.append(re.sub(r"\brules\b(?!/)", f"rules_{attempt}", header))
        except SyntaxError:
            continue
        except stigmo.InputError as error:
            refusals.append(str(error).startswith(f"{tmp_path}/rule_{attempt}.py:"))
    assert all(refusals)
    assert min(len(headers), len(refusals)) > 10
    (tmp_path / "all.cpp").write_text("\n".join(headers))
    include = f"-I{Path(__file__).parents[2] / 'kernels/include'}"
    command = [
        "c++",
        "-std=c++20",
        "-fsyntax-only",
        "-Werror=return-type",
        "-Werror=narrowing",
        include,
        "all.cpp",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:3000]
