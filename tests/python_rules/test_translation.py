"""What the translator decides before a rule runs: defaults, types and fingerprints."""

import pytest

import stigmo
from _stigmo_rules.program import translate

INHERITED = """
    from dataclasses import dataclass, field
    import stigmo

    @dataclass
    class Base:
        energy: float = 1
        speed: float = 2
        kept: float = 3

    @dataclass
    class Mixin:
        memory: list[int] = field(default_factory=lambda: [4, 5])

    class Helper(Base):
        energy: float = 9

    @stigmo.agent
    class Ant(Base, Mixin):
        energy: float = 6
        speed = 7

        class Env(Base):
            kept: float = 8

        def step(self, me, env):
            self.energy = Helper().energy
"""


def test_a_rule_and_its_env_override_the_defaults_of_a_dataclass(load):
    names = load(INHERITED)
    text = " ".join(stigmo.to_cpp(names["Ant"]).split())
    assert "{4, 5}; float energy = 6.0f; float speed = 7.0f; float kept = 3.0f;" in text
    assert "struct Env { float energy = 1.0f; float speed = 2.0f; float kept = 8.0f;" in text
    # A plain subclass is made by the __init__ of its dataclass, which knows no other defaults.
    assert f"struct Helper {{ float energy = {names['Helper']().energy:.1f}f;" in text


def test_an_item_may_be_none_until_it_gets_a_neighbor(load):
    source = """
        import stigmo

        def better(best, other):
            kept = best
            return (other, 1) if kept[1] == 0 else kept

        @stigmo.agent
        class Ant:
            class Env:
                ants: stigmo.PopulationRef["Ant"]

            def step(self, me, env):
                nobody, count = None, 0
                slots, best = [None] * 3, (None, 0)
                for other in me.agents_here(env.ants):
                    slots[0] = other
                    slots[count] = nobody
                    best = better(best, other)
    """
    rule = load(source)["Ant"]
    assert "py::Array<stigmo::Neighbor<Ant>, 3> slots" in stigmo.to_cpp(rule)
    assert stigmo.Rule.of(rule).name == "Ant"


SWAPPED = """
    import math, stigmo
    from dataclasses import dataclass

    def holder(number):
        class Holder:
            x = number
            table = dict(x=number)
            function = math.sin if number == 1 else math.cos

            @staticmethod
            def closure():
                return number

            @staticmethod
            def default(given=number):
                return given

            @dataclass
            class Settings:
                x: int = number

        return Holder

    A, B = holder({}), holder({})

    def read(cls):
        return cls.x

    @stigmo.agent
    class Ant:
        energy: float

        def step(self, me, env):
            self.energy = {} - {}
"""
READS = [
    "{}.x",
    "{}.table['x']",
    "{}.function(1)",
    "{}.closure()",
    "{}.default()",
    "{}.Settings().x",
    "read({})",
]


@pytest.mark.parametrize("read", READS)
def test_swapping_constants_of_one_name_changes_the_fingerprint_and_moving_the_code_does_not(load, read):
    def fingerprint(a, b, name, above=""):
        source = above + SWAPPED.format(a, b, read.format("A"), read.format("B"))
        return translate(load(source, name)["Ant"]).fingerprint

    original = fingerprint(1, 2, "original.py")
    assert fingerprint(2, 1, "swapped.py") != original
    assert fingerprint(1, 2, "moved.py", above="\n\n") == original


def test_reordering_the_fields_of_a_named_tuple_changes_the_fingerprint(load):
    source = """
        from typing import NamedTuple
        import stigmo

        Pair = NamedTuple("Pair", [("{}", float), ("{}", float)])

        @stigmo.agent
        class Ant:
            energy: float

            def step(self, me, env):
                self.energy = Pair(1, 2).a
    """
    rules = [load(source.format(*order), f"{order}.py")["Ant"] for order in ("ab", "ba")]
    assert translate(rules[0]).fingerprint != translate(rules[1]).fingerprint
