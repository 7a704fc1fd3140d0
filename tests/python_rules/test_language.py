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


CORNERS = """
    from dataclasses import dataclass
    import stigmo

    @dataclass(init=False)
    class Settings:
        gain: int = 7

    def store_and_square(items, number):
        items[0] = number
        return items[0] * items[0]

    @stigmo.agent
    class Probe:
        calls: int
        results: list[int] = [0] * 9
        levels: list[float] = [1.0, 2.0]
        LIMIT = None

        def count(self):
            self.calls += 1
            return self.calls

        def step(self, me, env):
            grid = [[0, 0], [0, 0]]
            grid[self.calls][0] += self.count()
            self.results[0] = grid[0][0]
            self.levels[self.count() % 2] = self.levels[self.count() % 2] + 5
            self.results[1] = any([self.count() > 0 for _ in range(3)])
            self.results[2] = all([self.count() < 0 for _ in range(3)])
            self.results[3] = any(self.count() > 0 for _ in range(3))
            self.results[4] = store_and_square([1, 2], 100_000) // 1000
            pair = ([0, 0], 1)
            pair[0][0] = 100_000
            self.results[5] = pair[0][0] * pair[0][0] // 1000
            self.results[6] = max(*grid[0])
            self.results[7] = Settings().gain
            self.results[8] = self.LIMIT is None
"""


def after_one_step(registry, rule):
    world = stigmo.World(registry, 8, 8)
    probes = world.spawn("probes", rule, 1)
    world.run(1)
    return probes.download()


def test_calls_in_indices_and_lists_and_large_ints_in_small_lists_give_the_results_of_python(registry, load):
    rule = load(CORNERS)["Probe"]
    table = after_one_step(registry, rule)
    expected = rule()
    expected.calls = 0
    expected.step(None, None)
    assert table["calls"][0] == expected.calls
    assert [table[f"results[{k}]"][0] for k in range(9)] == expected.results
    assert [table[f"levels[{k}]"][0] for k in range(2)] == expected.levels


PRIVATE_AND_COUNTED = """
    import stigmo

    class Base:
        def __private(self):
            return 1

        def inherited(self):
            return self.__private()

    @stigmo.agent
    class _Probe(Base):
        results: list[int] = [0] * 7
        __calls: int = 5
        __LIMIT = 30

        def __private(self, __step=2):
            self.__calls += __step
            return self.__calls

        def step(self, me, env):
            self.results[0] = self.__private() + 10 * self.inherited() + 100 * self.__LIMIT
            items = [3, 5, 7]
            self.results[1] = [k * item for k, item in enumerate(items, 1)][2]
            self.results[2] = [k * item for k, item in enumerate(range(9, 0, -2))][3]
            self.results[3] = [k for k, _ in enumerate(items, start=self.__private())][1]
            self.results[4] = sum(k * a * b for (k, a), b in zip(enumerate(items, -1), items))
            first = 4
            for k, _ in enumerate(items, first):
                first += k
            self.results[5] = first
            self.results[6] = self.__calls
"""


def test_private_names_and_enumerate_with_a_start_give_the_results_of_python(registry, load):
    rule = load(PRIVATE_AND_COUNTED)["_Probe"]
    table = after_one_step(registry, rule)
    expected = rule()
    expected.step(None, None)
    assert [table[f"results[{k}]"][0] for k in range(7)] == expected.results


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
