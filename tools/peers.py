#!/usr/bin/env python3
"""Times JAX, PyTorch and CuPy, where installed, on the work of `stigmo bench physarum physarum-small sweep`.

Each peer gets the same array program, in the fastest form that it offers without a hand-written kernel:
JAX compiles the whole loop, PyTorch compiles a step, and CuPy runs it operation by operation. The sweep
is for JAX alone, which maps that loop over the worlds with vmap.
"""

import argparse
import importlib
import importlib.util
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Array = Any
State = tuple[Array, Array, Array, Array]  # trail, x, y, heading in radians

WARM_UP_STEPS = 64
TIMED_STEPS = 256
ANGLE = math.radians(45)
SENSOR_DISTANCE = 9
DEPOSIT = 5.0
RETAINED = 0.9


@dataclass(frozen=True)
class Case:
    side: int
    agents: int


CASES = {"physarum": Case(4096, 4_194_304), "physarum-small": Case(1024, 262_144), "sweep": Case(128, 4096)}
SWEEP_WORLDS = 1000
SWEEP_STEPS = 200


@dataclass(frozen=True)
class Arrays:
    """What the libraries spell differently."""

    xp: Any
    to_index: Callable[[Array], Array]
    add_at: Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Runner:
    device: str
    advance: Callable[[int], float]  # takes steps, waits for them, and returns the trail's total


def step(arrays: Arrays, side: int, state: State, coin: Array) -> State:
    xp = arrays.xp
    trail, x, y, heading = state
    flat = trail.reshape(-1)

    def cell(at_x: Array, at_y: Array) -> Array:
        return arrays.to_index(xp.floor(at_y)) % side * side + arrays.to_index(xp.floor(at_x)) % side

    def sense(angle: Array) -> Array:
        return flat[cell(x + SENSOR_DISTANCE * xp.cos(angle), y + SENSOR_DISTANCE * xp.sin(angle))]

    left, ahead, right = sense(heading - ANGLE), sense(heading), sense(heading + ANGLE)
    to_left, to_right = left > ahead, right > ahead
    turned = xp.where(to_right & (coin | ~to_left), heading + ANGLE, heading - ANGLE)
    new_heading = xp.where(to_left | to_right, turned, heading)
    new_x, new_y = (x + xp.cos(new_heading)) % side, (y + xp.sin(new_heading)) % side
    marked = arrays.add_at(flat, cell(new_x, new_y)).reshape(side, side)
    # A diffusion of 8/9 is the mean of a 3 x 3 block.
    rows = marked + xp.roll(marked, 1, 0) + xp.roll(marked, -1, 0)
    blocks = rows + xp.roll(rows, 1, 1) + xp.roll(rows, -1, 1)
    return blocks * (RETAINED / 9), new_x, new_y, new_heading


def first_state(case: Case, convert: Callable[[Array], Array], *batch: int) -> State:
    numpy = importlib.import_module("numpy")
    x, y, turns = numpy.random.default_rng(1).random((3, *batch, case.agents), dtype="float32")
    trail = numpy.zeros((*batch, case.side, case.side), dtype="float32")
    return convert(trail), convert(x * case.side), convert(y * case.side), convert(turns * math.tau)


def jax_loop(case: Case, steps: int) -> Callable[[State, Array, Array], State]:
    """Takes `steps` steps from a state, a seed and the number of the first step."""
    jax = importlib.import_module("jax")
    arrays = Arrays(jax.numpy, lambda a: a.astype("int32"), lambda flat, at: flat.at[at].add(DEPOSIT))

    def loop(state: State, seed: Array, first: Array) -> State:
        def body(index: Array, before: State) -> State:
            key = jax.random.fold_in(jax.random.key(seed), first + index)
            return step(arrays, case.side, before, jax.random.bernoulli(key, shape=(case.agents,)))

        # A constant count lets the loop stay on the device.
        after: State = jax.lax.fori_loop(0, steps, body, state)
        return after

    return loop


def start_jax(case: Case) -> Runner:
    jax = importlib.import_module("jax")
    state, done = first_state(case, jax.numpy.asarray), 0
    loop = jax.jit(jax_loop(case, WARM_UP_STEPS), donate_argnums=0, static_argnums=1)

    def advance(steps: int) -> float:
        nonlocal state, done
        for _ in range(steps // WARM_UP_STEPS):
            state = loop(state, 1, done)
            done += WARM_UP_STEPS
        return float(state[0].sum())

    return Runner(jax.devices()[0].device_kind, advance)


def stepping(state: State, take_step: Callable[[State], State]) -> Callable[[int], float]:
    def advance(steps: int) -> float:
        nonlocal state
        for _ in range(steps):
            state = take_step(state)
        return float(state[0].sum())

    return advance


def start_torch(case: Case) -> Runner:
    torch = importlib.import_module("torch")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    amounts = torch.full((case.agents,), DEPOSIT, device=device)
    arrays = Arrays(torch, lambda a: a.int(), lambda flat, at: flat.index_add(0, at, amounts))
    take_step = torch.compile(
        lambda state: step(arrays, case.side, state, torch.rand(case.agents, device=device) < 0.5),
        dynamic=False,
    )
    state = first_state(case, lambda a: torch.from_numpy(a).to(device))
    return Runner(torch.cuda.get_device_name() if device == "cuda" else "cpu", stepping(state, take_step))


def start_cupy(case: Case) -> Runner:
    cupy = importlib.import_module("cupy")

    def add_at(flat: Array, at: Array) -> Array:
        cupy.add.at(flat, at, DEPOSIT)
        return flat

    arrays = Arrays(cupy, lambda a: a.astype("int32"), add_at)

    def take_step(state: State) -> State:
        return step(arrays, case.side, state, cupy.random.random(case.agents, dtype="float32") < 0.5)

    name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    return Runner(name, stepping(first_state(case, cupy.asarray), take_step))


PEERS = {"jax": start_jax, "torch": start_torch, "cupy": start_cupy}


def is_steady(case: Case, total: float) -> bool:
    return math.isclose(total, case.agents * DEPOSIT * RETAINED / (1 - RETAINED), rel_tol=1e-3)


def measure_sweep() -> dict[str, Any]:
    """Times whole sweeps from their first state. The first one also compiles."""
    jax = importlib.import_module("jax")
    case = CASES["sweep"]
    sweep = jax.jit(jax.vmap(jax_loop(case, SWEEP_STEPS), in_axes=(0, 0, None)))
    state = first_state(case, jax.numpy.asarray, SWEEP_WORLDS)
    seeds = jax.numpy.arange(SWEEP_WORLDS)
    ms = math.inf
    for _ in range(4):
        start = time.perf_counter()
        trails = jax.block_until_ready(sweep(state, seeds, 0))[0]
        ms = min(ms, (time.perf_counter() - start) * 1000)
    checked = all(is_steady(case, total) for total in trails.sum(axis=(1, 2)).tolist())
    return {
        "case": "sweep",
        "peer": "jax",
        "device": jax.devices()[0].device_kind,
        "ms": ms,
        "checked": checked,
    }


def measure(peer: str, name: str) -> dict[str, Any]:
    if name == "sweep":
        return measure_sweep()
    case = CASES[name]
    runner = PEERS[peer](case)
    runner.advance(WARM_UP_STEPS)
    start = time.perf_counter()
    total = runner.advance(TIMED_STEPS)
    ms = (time.perf_counter() - start) * 1000 / TIMED_STEPS
    checked = is_steady(case, total)
    return {"case": name, "peer": peer, "device": runner.device, "ms": ms, "checked": checked}


def measure_stigmo(command: str, names: list[str]) -> list[dict[str, Any]]:
    output = subprocess.run([command, "bench", *names, "--json"], check=True, stdout=subprocess.PIPE).stdout
    first_rows = {row["case"]: row for row in reversed(json.loads(output))}
    return [
        {"case": name, "peer": "stigmo", "device": "", "ms": row["ms"], "checked": row["checked"]}
        for name, row in first_rows.items()
    ]


def print_table(rows: list[dict[str, Any]]) -> None:
    own = {row["case"]: row["ms"] for row in rows if row["peer"] == "stigmo"}
    for row in sorted(rows, key=lambda row: (row["case"], row["ms"])):
        ratio = f"{row['ms'] / own[row['case']]:7.2f} x Stigmo's time" if own else ""
        verdict = "" if row["checked"] else "  WRONG RESULT"
        unit = "in all" if row["case"] == "sweep" else "a step"
        print(f"{row['case']:15} {row['peer']:7} {row['ms']:9.4f} ms {unit}{ratio}  {row['device']}{verdict}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="by default all")
    parser.add_argument("--peer", action="append", choices=PEERS, help="by default all that are installed")
    parser.add_argument("--stigmo", metavar="COMMAND", help="time this stigmo command too")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    names = options.case or list(CASES)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX would leave the others no memory

    rows = measure_stigmo(options.stigmo, names) if options.stigmo else []
    for peer in options.peer or PEERS:
        if importlib.util.find_spec(peer):
            rows += [measure(peer, name) for name in names if peer == "jax" or name != "sweep"]
        else:
            print(f"{peer} is not installed", file=sys.stderr)
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)
    return 0 if all(row["checked"] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
