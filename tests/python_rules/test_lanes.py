"""Python's operators have other forms in the SIMD lanes of a CPU, which must give the same bits."""

import platform
import subprocess

import numpy
import pytest
from numpy.testing import assert_array_equal

import stigmo

OPERATORS = """
    import math
    import stigmo

    @stigmo.agent
    class Probe:
        a: float
        b: float
        m: int
        n: int
        reals: list[float] = [0.0] * 7
        wholes: list[int] = [0] * 2

        def step(self, me, env):
            a, b, m, n = self.a, self.b, self.m, self.n
            total = sum(a * weight for weight in (1, 2, 4))
            self.reals = [a % b, a // b, math.fmod(a, b), m * n, int(a), (m * 3) // n, total]
            self.wholes = [m % n, (m + 1) % 7]
"""


def test_operators_in_lanes_give_the_bits_of_python(load, tmp_path, monkeypatch):
    monkeypatch.setenv("STIGMO_CACHE", str(tmp_path / "cache"))
    count = 40_000
    draw = numpy.random.default_rng(1)
    a = (draw.normal(size=count) * 10.0 ** draw.integers(-9, 12, count)).astype("float32")
    b = (draw.normal(size=count) * 10.0 ** draw.integers(-3, 6, count)).astype("float32")
    a[::5] = b[::5] * draw.integers(-9, 9, count // 5)
    m, n = (draw.integers(-(2**31), 2**31, count) >> draw.integers(0, 31, count) for _ in range(2))
    n[n == 0] = 1
    # These products lie just beside a tie between two floats, where a double would round first.
    m[-2:], n[-2:] = [1073741825, -1073741825], 1073741887

    rule = load(OPERATORS)["Probe"]
    with stigmo.Registry("cpu") as registry:
        worlds = [stigmo.World(registry, 8, 8) for _ in range(2)]
        for world in worlds:
            probes = world.spawn("probes", rule, count, state={"a": a, "b": b, "m": m, "n": n})
        worlds[0].start(10**6).cancel()  # a long run asks for the lanes
        worlds[1].run(1)
        table = probes.download()

    reals = [a % b, a // b, numpy.fmod(a, b), m * n, a.astype("int64"), m * 3 // n, a + a * 2 + a * 4]
    for k, expected in enumerate(reals):
        assert_array_equal(table[f"reals[{k}]"], expected.astype("float32"), f"reals[{k}]")
    assert_array_equal([table["wholes[0]"], table["wholes[1]"]], [m % n, (m + 1) % 7])

    if platform.machine() != "x86_64":
        pytest.skip("the check of the machine code knows only x86-64")
    libraries = (tmp_path / "cache").glob("*.so")
    assert "vdivpd" in subprocess.check_output(["objdump", "--disassemble", *libraries], text=True)


def test_a_rule_with_a_loop_gets_no_lanes(load, tmp_path, monkeypatch):
    monkeypatch.setenv("STIGMO_CACHE", str(tmp_path / "cache"))
    source = """
        import stigmo

        def divisor(a, b):
            while b != 0:
                a, b = b, a % b
            return a

        @stigmo.agent
        class Probe:
            n: int = -18

            def step(self, me, env):
                self.n = divisor(12, self.n)
    """
    with stigmo.Registry("cpu") as registry:
        world = stigmo.World(registry, 8, 8)
        probes = world.spawn("probes", load(source)["Probe"], 10_000)
        world.run(1)
        world.start(10**6).cancel()
        assert_array_equal(probes.download()["n"], -6)
    assert len(list((tmp_path / "cache").glob("*.so"))) == 1
