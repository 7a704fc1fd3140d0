"""What lies outside the subset is refused at the user's own line, with what to write instead."""

import textwrap

import pytest

import stigmo

FRAME = """\
import copy, math, random, numpy, stigmo
from dataclasses import dataclass

TABLE, BOOK = [1, 2, 3], {{"a": 1}}

def endless(n):
    return endless(n - 1)

@stigmo.agent(reach=2)
class Ant:
    energy: float
    age: int
    memory: list[float] = [0.0] * 3

    class Env:
        trail: stigmo.FieldRef
        smell: stigmo.ConstFieldRef
        ants: stigmo.PopulationRef["Ant"]
        anyone: stigmo.PopulationRef
        speed: float = 1

    def step(self, me, env):
{body}
"""

# The last line of each is the wrong one, unless another is marked.
STEPS = [
    ("print(f'{self.energy}')", "cannot print; to see a value, keep it in the state"),
    ("self.energy = random.random()", 'write me.uniform("name"'),
    ("self.energy = random.uniform(0, 1)", 'write me.uniform("name"'),
    ("self.energy = numpy.sqrt(2)", "use Python's own math module"),
    ("self.energy = numpy.random.rand()", "me.uniform for random numbers"),
    ("self.energy = math.gamma(2)", "in terms of acos, asin"),
    ("self.energy = me.uniform(0, 1)", "needs a name of its own in quotes"),
    ("self.energy = me.uniform(f'k{self.age}')", "give a fixed key and an index"),
    ("self.energy = me.uniform('a' if self.age else 'b')", "write an if statement with two calls"),
    ("self.enrgy = 1", "did you mean energy?"),
    ("self.colour = 1", "declare it in the class, as in `colour: float`"),
    ("self.energy = self.speed", "did you mean env.speed?"),
    ("self.energy = energy", "did you mean self.energy?"),
    ("self.energy = self.x", "write me.x()"),
    ("self.energy = me.x", "write x()"),
    ("me.die", "write die()"),
    ("me.mvoe(1, 1)", "did you mean move?"),
    ("me.move(1)", "move(heading, distance) is called wrongly"),
    ("me.sense(env.trail, 90)", "needs heading and distance together"),
    ("me.deposit(env.smell, 1)", "must be a FieldRef, and this is a ConstFieldRef"),
    ("me.deposit('trail', 1)", "declare it in the Env"),
    ("me.set(env.trail, 1)", "an agent adds to a field with deposit"),
    ("me.claim(0, 1)", "add `def settle(self, me, env):`"),
    ("me.give_birth(3)", "must be made as Ant(...)"),
    ("me.give_birth(Ant(enrgy=1))", "did you mean energy?"),
    ("self.age = self.age / 2", "write int(...) or round(...), or divide with //"),
    ("self.energy = self.energy ^ 2", "write ** for a power"),
    ("self.energy == 2", "has no effect"),
    ("self.age = 1 // 0", "divides by 0"),
    ("self.age = 2**64", "has 64 bits"),
    ("env.speed = 2", "all agents share the Env"),
    ("TABLE[0] = 2", "cannot change what lies outside it"),
    ("global TABLE", "stigmo.Counter"),
    ("self.energy = BOOK[self.age]", "for a calculated index, use a tuple"),
    ("self.energy = env.trail[0, 0]", "me.sense_at(field, dx, dy)"),
    ("seen = {}", "no dicts or sets"),
    ("seen = []", "fixed length"),
    ("self.memory.append(1)", "assign to its items by index"),
    ("self.memory[3] = 1", "the index 3 is outside a list of 3"),
    ("self.memory[self.energy] = 1", "write int(...)"),
    ("self.memory = [1, 2]", "must be a list of 3"),
    ("old = self.memory", "write list(...) for a copy"),
    ("pair = 1, 2\npair[0] = 3", "a tuple cannot be changed"),
    ("a, b = 1, 2, 3", "cannot be unpacked into 2 names"),
    ("a = 1\na = 1, 2", "give each its own name"),
    ("best = None\nbest = 1.5", "only a neighbor can be None"),
    ("slots = [None] * 3", "also puts a neighbor there"),
    ("pair = (None, 1)  # here\nself.age = pair[1]", "also puts a neighbor there"),
    ("slots = [None for _ in range(3)]", "also puts a neighbor there"),
    ("if self.age:\n    a = [(None, 1)]  # here\nelse:\n    a = [(None, 2)]", "also puts a neighbor there"),
    ("for each in (None, None):  # here\n    pass", "also puts a neighbor there"),
    ("if self.age:\n    a = 1\nself.age = a", "a may have no value here"),
    ("for k in range(self.age):\n    pass\nself.age = k", "k may have no value here"),
    ("for k in range(self.energy):  # here\n    pass", "range needs ints"),
    ("for other in env.ants:  # here\n    pass", "me.neighbors"),
    ("for other in me.agents_here(env.ants):\n    other.energy = 0", "use me.send or me.capture"),
    ("for other in me.agents_here(env.anyone):\n    self.energy = other.energy", "name its class"),
    ("found = [other.energy for other in me.agents_here(env.ants)]", "write sum(... for ...)"),
    ("found = list(me.agents_here(env.ants))", "loop over it"),
    ("me.agents_here(env.ants).where(lambda other: me.move(0, 1))", "must change nothing"),
    ("try:  # here\n    pass\nexcept Exception:\n    pass", "test for the case with if"),
    ("match self.age:  # here\n    case 1:\n        pass", "write if and elif"),
    ("while self.age:  # here\n    break\nelse:\n    pass", "set a flag"),
    ("import os", "top of the file"),
    ("def inner():  # here\n    pass", "make it a method"),
    ("if (a := self.age):  # here\n    pass", "on a line of its own"),
    ("self.energy = me.die()", "must be a float, and this is None"),
    ("yield 1", "cannot yield"),
]


def check_refusal(load, tmp_path, source, line, advice, name="Ant"):
    with pytest.raises(stigmo.InputError) as refusal:
        stigmo.Rule.of(load(source)[name])
    message = str(refusal.value)
    assert f"{tmp_path / 'rule.py'}:{line}: " in message.splitlines()[0]
    assert advice in message
    assert "::" not in message
    return message


def marked_line(source):
    lines = source.splitlines()
    return next((number for number, line in enumerate(lines, 1) if "# here" in line), len(lines))


@pytest.mark.parametrize(("body", "advice"), STEPS, ids=[body for body, _ in STEPS])
def test_a_wrong_step_is_refused_at_its_line(load, tmp_path, body, advice):
    source = FRAME.format(body=textwrap.indent(body, " " * 8))
    message = check_refusal(load, tmp_path, source, marked_line(source), advice)
    assert source.splitlines()[marked_line(source) - 1].strip() in message


STEP = "\n    def step(self, me, env): pass"
CLASSES = [
    ("@stigmo.agent\nclass Ant:  # here\n    pass", "write `def step(self, me, env):`"),
    ("@stigmo.agent\nclass Ant:\n    def step(self): pass", "write `def step(self, me, env):`"),
    ("@stigmo.agent\nclass Ant:\n    def step(self, me, env): return 1", "return no value"),
    ("@stigmo.agent\nclass Ant:\n    def __init__(self): pass  # here" + STEP, "set them in start"),
    ("@stigmo.agent\nclass Ant:\n    def setup(self, me, env): pass  # here" + STEP, "name it start"),
    ("@stigmo.agent\nclass Ant:\n    name: str  # here" + STEP, "a member is a float, an int, a bool"),
    ("@stigmo.agent\nclass Ant:\n    age = 0\n    def step(self, me, env): self.age += 1", "give it a type"),
    ("@stigmo.agent\nclass Ant:\n    x: float  # here" + STEP, "me.x()"),
    ("@stigmo.agent\nclass Ant:\n    age: int = 1.5  # here" + STEP, "it is an int, and gets a float"),
    ("@stigmo.agent\nclass Ant:\n    age: int = 2**31  # here" + STEP, "32 bits"),
    ("@stigmo.agent\nclass Ant:\n    seen: list[int]  # here" + STEP, "[0.0] * 4"),
    (
        "@stigmo.agent\nclass Ant:\n    trail: stigmo.FieldRef  # here" + STEP,
        "belong in the rule's class Env",
    ),
    ("@stigmo.agent\nclass Ant:\n    class Env:\n        speed = 1.5  # here" + STEP, "`speed: float = 1.5`"),
    ("@stigmo.agent\nclass Ant:\n    class Env:\n        food: stigmo.StockRef  # here" + STEP, "def settle"),
    (
        "@stigmo.agent\nclass Ant:\n    class Env:\n        p: stigmo.PopulationRef['Bee']  # here" + STEP,
        "Bee",
    ),
    ("@stigmo.agent(reach='sight')  # here\nclass Ant:" + STEP, "lambda env: env.sight"),
    ("@stigmo.cell_rule\nclass Ant:\n    level: float  # here" + STEP, "a cell rule has no state"),
    ("@stigmo.cell_rule\nclass Ant:\n    def step(self, me, env): me.die()", "only an agent can call die"),
    ("@stigmo.agent\nclass Ant:  # here\n    seen: list[int] = [0] * 33" + STEP, "at most 128 bytes"),
]


@pytest.mark.parametrize(("text", "advice"), CLASSES, ids=[advice for _, advice in CLASSES])
def test_a_wrong_class_is_refused_at_its_line(load, tmp_path, text, advice):
    source = f"import stigmo\n{text}"
    check_refusal(load, tmp_path, source, marked_line(source), advice)


def test_a_mistake_in_a_function_names_its_line_and_its_caller(load, tmp_path):
    source = FRAME.format(body="        self.age = endless(3)")
    message = check_refusal(load, tmp_path, source, 7, "calls itself, so it needs -> float, -> int")
    assert message.endswith(f"called from {tmp_path / 'rule.py'}:{marked_line(source)}")


def test_a_class_without_a_decorator_or_a_source_is_refused():
    with pytest.raises(stigmo.InputError, match=r"put @stigmo\.agent or"):
        stigmo.to_cpp(dict)
    names = {"stigmo": stigmo}
    exec("@stigmo.agent\nclass Ant:" + STEP, names)
    with pytest.raises(stigmo.InputError, match="write it in a file, a notebook or IPython"):
        stigmo.to_cpp(names["Ant"])
