import re

import numpy
import pytest
import traders as module
from numpy.testing import assert_array_equal
from traders import Egg, Mood, Trader

import stigmo


def test_a_rule_has_classes_searches_messages_and_names_that_cpp_lacks(registry):
    world = stigmo.World(registry, 32, 32)
    state = {"friend": [1, 2, 3, 0], "heading": [10, 20, 30, 40]}
    positions = [[1, 1], [2, 1], [3, 1], [20, 20]]
    traders = world.spawn("traders", Trader, positions=positions, state=state, double=[5, 6])
    eggs = world.spawn("eggs", Egg, 0)
    world.run(1)
    table = traders.download()
    seen = numpy.transpose([table[f"seen[{k}]"] for k in range(12)])
    assert_array_equal(seen[0], [2, 20, 0, 2.5, 7, 2, 1, 6, 6, 5, 0, 21])
    assert_array_equal(seen[2], [1, 10, 180, 1.5, 5, 1, 1, 6, 120, 5, 0, 41])
    assert_array_equal(seen[3], [-1, -1, 0, 0, 0, 0, 0, 6, 2, 6, 0, 211])
    assert_array_equal(table["friend"], [1, 2.25, 3.5, 0])
    assert_array_equal(table["mood"], [Mood.CALM] * 4)
    assert [eggs.download()[name].tolist() for name in ("größe", "place[0]", "place[1]")] == [[3], [2], [1]]
    summary = world.summary()
    assert summary.agents["traders"].counters == {"new": 2**40}
    assert summary.agents is summary.populations


@stigmo.agent(reach=1)
class Faulty:
    case: int
    zero: int
    items: list[int] = [0, 0]  # noqa: RUF012

    def step(self, me, env):
        if self.case == 0:
            self.zero = 1 % self.zero
        elif self.case == 1:
            self.items[self.zero - 3] = 1
        elif self.case == 2:
            assert self.zero > 0, "no text is shown"
        elif self.case == 3:
            self.zero = 2 ** (self.zero - 1)
        elif self.case == 4:
            self.zero = (self.zero + 2) ** 31
        elif self.case == 5:
            self.zero = int(1 / self.zero) // 2**40
        elif self.case == 6:
            self.zero = max(item for item in self.items if item)
        else:
            me.move(0, 2)


FAULTS = ["divided by 0", "index outside", "assert", "negative power", "32 bits", "cannot hold", "of nothing"]


@pytest.mark.parametrize(("case", "cause"), list(enumerate([*FAULTS, "past its reach of 1"])))
def test_what_python_would_raise_is_a_rule_error_that_names_the_class(registry, case, cause):
    world = stigmo.World(registry, 8, 8)
    world.spawn("things", Faulty, 3, state={"case": case})
    with pytest.raises(stigmo.RuleError, match=rf'agent 0 of population "things" \(class Faulty\) .*{cause}'):
        world.run(1)


@pytest.mark.parametrize("case", range(len(FAULTS)))
def test_checks_name_the_line_of_python(case):
    world = stigmo.World(stigmo.Registry("cpu"), 8, 8, check=True)
    world.spawn("things", Faulty, 1, state={"case": case})
    line = Faulty.step.__code__.co_firstlineno + 2 + 2 * case
    with pytest.raises(stigmo.RuleError, match=rf"at test_language\.py:{line};"):
        world.run(1)


def test_a_constant_is_read_when_the_rule_is_used(monkeypatch):
    before = stigmo.to_cpp(Trader)
    monkeypatch.setattr(module, "WEIGHTS", module.WEIGHTS * 3)
    assert "12.0f" in stigmo.to_cpp(Trader)
    assert "12.0f" not in before


def test_the_cpp_that_is_shown_is_plain_and_is_the_same_rule():
    text = stigmo.to_cpp(Egg)
    assert re.search(r"void Egg::step\(.*\{\n  this->\w+ \+= 1.0f;\n\}", text)
    assert stigmo.Rule.from_text(text).state == stigmo.Rule.of(Egg).state
