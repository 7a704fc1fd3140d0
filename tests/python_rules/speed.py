"""Times the bundled rules against their twins in Python, and a first use: speed.py SIDE [MODEL]...

Each bundled model runs in a world of SIDE × SIDE cells, with its agents spread at random. STIGMO_DEVICES
chooses the engine.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import twins

import stigmo

STEPS = 40
AGENTS_IN_A_CELL = {"ants": 0.25, "epidemic": 0.25, "flocking": 0.1, "foragers": 0.15, "physarum": 0.25}
AGENTS_IN_A_CELL |= {"plume": 0.25, "schelling": 0.8, "tumor": 0.1, "wolf_sheep": 0.05}
FIRST_USE = """
import time, stigmo, twins
world = stigmo.World(stigmo.Registry(), 200, 200)
world.add_field("trail")
start = time.perf_counter()
world.spawn("mold", twins.Physarum, 4000)
world.run(1)
print(time.perf_counter() - start)
"""


def settings_for(name, side):
    sides = [round(side ** (2 / 3))] * 3 if name == "tumor" else [side] * 2
    settings = {f"world.{key}": size for key, size in zip(("width", "height", "depth"), sides, strict=False)}
    for table in twins.OF_MODEL[name]:
        if table.startswith("agents."):
            settings[f"{table}.count"] = count = int(AGENTS_IN_A_CELL[name] * side * side)
            settings[f"{table}.room"] = count * (8 if name in ("foragers", "tumor", "wolf_sheep") else 1)
            settings[f"{table}.region"] = [0] * len(sides) + sides
    return (
        settings | {"stop": [], "output": {}} | ({"agents.ants.departures": 10**8} if name == "ants" else {})
    )


def milliseconds_a_step(registry, model):
    world = model.instantiate(registry)
    world.run(4)
    start = time.perf_counter()
    world.run(STEPS)
    return (time.perf_counter() - start) / STEPS * 1000, world.summary().digest


def main(side, *names):
    registry = stigmo.Registry()
    print(f"{registry.devices[0].model}: ms a step in C++ and in Python, the best of 7 in turn")
    for name in names or twins.OF_MODEL:
        bundled = stigmo.Model.load(stigmo.bundled_models()[name], settings_for(name, int(side)))
        models = [bundled, bundled.with_settings(twins.settings_for(name))]
        # A rule in Python gets its code for SIMD lanes and for small worlds once a long run asks for it.
        models[1].instantiate(registry).start(10**9).cancel()
        runs = [milliseconds_a_step(registry, model) for _ in range(7) for model in models]
        assert len({digest for _, digest in runs}) == 1
        cpp, python = min(runs[0::2])[0], min(runs[1::2])[0]
        print(f"{name:12}{cpp:9.4f}{python:9.4f}{python / cpp:7.3f}", flush=True)
    with tempfile.TemporaryDirectory() as cache:
        for use in ("first", "cached"):
            options = {"cwd": Path(__file__).parent, "env": os.environ | {"STIGMO_CACHE": cache}}
            seconds = float(subprocess.check_output([sys.executable, "-c", FIRST_USE], **options))
            print(f"the {use} spawn and step of Physarum: {seconds:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
