#!/usr/bin/env python3
"""Times JAX, PyTorch and CuPy, where installed, on the work of seven cases of `stigmo bench`.

Each peer gets the same array program, in the fastest form that it offers without a hand-written kernel:
JAX compiles the whole loop, or a step where that is faster. PyTorch compiles a step, and CuPy runs it
operation by operation. The sweep is for JAX alone, which maps that loop over the worlds with vmap.
The tick is for CuPy alone, with its agents in NumPy arrays on the host.
"""

import argparse
import functools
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
REACTION_SIDE = 4096
TICK = Case(4096, 1_000_000)
TIMED_TICKS = 50
VOLUME_SIDE = 512
NAMES = [*CASES, "reaction", "tick", "volume", "oxygen"]
ONLY_PEER = {"sweep": "jax", "tick": "cupy"}


@dataclass(frozen=True)
class Arrays:
    """What the libraries spell differently."""

    xp: Any
    to_index: Callable[[Array], Array]
    add_at: Callable[[Array, Array], Array]


Advance = Callable[[int], float]  # takes steps, waits for them, and returns the trail's total
Timing = tuple[float, bool]  # milliseconds, and whether the result is right


def torch_device() -> str:
    return "cuda" if importlib.import_module("torch").cuda.is_available() else "cpu"


def device_of(peer: str) -> str:
    library = importlib.import_module(peer)
    if peer == "jax":
        return str(library.devices()[0].device_kind)
    if peer == "torch":
        return str(library.cuda.get_device_name()) if library.cuda.is_available() else "cpu"
    return str(library.cuda.runtime.getDeviceProperties(0)["name"].decode())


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


def start_jax(case: Case) -> Advance:
    jax = importlib.import_module("jax")
    state, done = first_state(case, jax.numpy.asarray), 0
    loop = jax.jit(jax_loop(case, WARM_UP_STEPS), donate_argnums=0, static_argnums=1)

    def advance(steps: int) -> float:
        nonlocal state, done
        for _ in range(steps // WARM_UP_STEPS):
            state = loop(state, 1, done)
            done += WARM_UP_STEPS
        return float(state[0].sum())

    return advance


def stepping(state: State, take_step: Callable[[State], State]) -> Advance:
    def advance(steps: int) -> float:
        nonlocal state
        for _ in range(steps):
            state = take_step(state)
        return float(state[0].sum())

    return advance


def start_torch(case: Case) -> Advance:
    torch = importlib.import_module("torch")
    device = torch_device()
    amounts = torch.full((case.agents,), DEPOSIT, device=device)
    arrays = Arrays(torch, lambda a: a.int(), lambda flat, at: flat.index_add(0, at, amounts))
    take_step = torch.compile(
        lambda state: step(arrays, case.side, state, torch.rand(case.agents, device=device) < 0.5),
        dynamic=False,
    )
    state = first_state(case, lambda a: torch.from_numpy(a).to(device))
    return stepping(state, take_step)


def start_cupy(case: Case) -> Advance:
    cupy = importlib.import_module("cupy")

    def add_at(flat: Array, at: Array) -> Array:
        cupy.add.at(flat, at, DEPOSIT)
        return flat

    arrays = Arrays(cupy, lambda a: a.astype("int32"), add_at)

    def take_step(state: State) -> State:
        return step(arrays, case.side, state, cupy.random.random(case.agents, dtype="float32") < 0.5)

    return stepping(first_state(case, cupy.asarray), take_step)


PEERS = {"jax": start_jax, "torch": start_torch, "cupy": start_cupy}


def is_steady(case: Case, total: float) -> bool:
    return math.isclose(total, case.agents * DEPOSIT * RETAINED / (1 - RETAINED), rel_tol=1e-3)


def measure_sweep() -> Timing:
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
    return ms, all(is_steady(case, total) for total in trails.sum(axis=(1, 2)).tolist())


def react(xp: Any, fields: tuple[Array, Array]) -> tuple[Array, Array]:
    """One step of the bundled Gray-Scott model."""

    def diffuse(field: Array, coefficient: float) -> Array:
        around = xp.roll(field, 1, 0) + xp.roll(field, -1, 0) + xp.roll(field, 1, 1) + xp.roll(field, -1, 1)
        return field + coefficient * (around - 4 * field)

    u, v = fields
    reacted = u * v * v
    return diffuse(u - reacted + 0.037 * (1 - u), 0.16), diffuse(v + reacted - 0.097 * v, 0.08)


def measure_reaction(peer: str) -> Timing:
    """Checks a corner of the first steps' result against NumPy, and times the later steps."""
    numpy, library = importlib.import_module("numpy"), importlib.import_module(peer)
    draws = numpy.random.default_rng(1).random((2, REACTION_SIDE, REACTION_SIDE), dtype="float32")
    start_fields = (0.5 + draws[0] / 2, draws[1] / 2)

    def repeated(take_step: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda fields: functools.reduce(lambda now, _: take_step(now), range(WARM_UP_STEPS), fields)

    def take_step(fields: tuple[Array, Array]) -> tuple[Array, Array]:
        return react(library.numpy if peer == "jax" else library, fields)

    convert = library.numpy.asarray if peer == "jax" else library.asarray
    loops = [repeated(take_step)]
    if peer == "jax":
        whole = functools.partial(library.lax.fori_loop, 0, WARM_UP_STEPS, lambda _, now: take_step(now))
        loops = [repeated(library.jit(take_step)), library.jit(whole)]
    elif peer == "torch":
        convert = functools.partial(convert, device=torch_device())
        loops = [repeated(library.compile(take_step, dynamic=False))]

    corner = repeated(lambda now: react(numpy, now))([field[:256, :256] for field in start_fields])[1]
    ms, checked = math.inf, True
    for loop in loops:
        fields = loop(tuple(map(convert, start_fields)))
        checked &= bool(numpy.allclose(fields[1][96:160, 96:160].tolist(), corner[96:160, 96:160], atol=1e-4))
        float(fields[1][0, 0])  # JAX compiles even this on its first use
        start = time.perf_counter()
        for _ in range(TIMED_STEPS // WARM_UP_STEPS):
            fields = loop(fields)
        float(fields[1][0, 0])  # waits for the device
        ms = min(ms, (time.perf_counter() - start) * 1000 / TIMED_STEPS)
    return ms, checked


def step_volume(xp: Any, field: Array) -> Array:
    """One step of diffusion and evaporation on a torus."""
    around = sum(xp.roll(field, by, axis) for axis in range(3) for by in (1, -1))
    return (field + 0.3 / 6 * (around - 6 * field)) * 0.999


def substep_oxygen(xp: Any, field: Array) -> Array:
    """One of the 18 explicit substeps that Stigmo takes too. A torus is kinder to the peers than a box."""
    around = sum(xp.roll(field, by, axis) for axis in range(3) for by in (1, -1))
    return (field + 2.5 / 18 * (around - 6 * field)) * math.exp(-0.001 / 18)


def measure_volume(peer: str, name: str) -> Timing:
    """Checks the middle of a corner after one step against NumPy, and times later steps."""
    numpy, library = importlib.import_module("numpy"), importlib.import_module(peer)
    advance, substeps = (step_volume, 1) if name == "volume" else (substep_oxygen, 18)
    first = numpy.random.default_rng(1).random((VOLUME_SIDE,) * 3, dtype="float32")
    substep: Any = functools.partial(advance, library.numpy if peer == "jax" else library)
    if peer == "jax":
        field, substep = library.numpy.asarray(first), library.jit(substep)
    elif peer == "torch":
        field = library.asarray(first, device=torch_device())
        substep = library.compile(substep, dynamic=False)
    else:
        field = library.asarray(first)

    corner = first[:48, :48, :48]
    for _ in range(substeps):
        field, corner = substep(field), advance(numpy, corner)
    checked = bool(
        numpy.allclose(field[20:28, 20:28, 20:28].tolist(), corner[20:28, 20:28, 20:28], atol=1e-4)
    )
    float(field[0, 0, 0])  # JAX compiles even this on its first use
    start = time.perf_counter()
    for _ in range(90):
        field = substep(field)
    float(field[0, 0, 0])  # waits for the device
    return (time.perf_counter() - start) * 1000 / 90 * substeps, checked


def tick(xp: Any, trail: Array, positions: Array) -> tuple[Array, Array]:
    """Deposits at the host's positions, steps, and finds the heading of each one's largest neighbor."""
    side = len(trail)

    def cells() -> Array:  # agents may move between the two calls, so each takes the positions anew
        return xp.floor(xp.asarray(positions)).astype("int32") % side

    at = cells()
    xp.add.at(trail.reshape(-1), at[:, 1] * side + at[:, 0], 1.0)
    rows = trail + xp.roll(trail, 1, 0) + xp.roll(trail, -1, 0)
    blocks = rows + xp.roll(rows, 1, 1) + xp.roll(rows, -1, 1)
    trail = (trail + 0.3 / 8 * (blocks - 9 * trail)) * 0.99
    at = cells()
    dx, dy = xp.asarray([[1, 1, 0, -1, -1, -1, 0, 1], [0, 1, 1, 1, 0, -1, -1, -1]], dtype="int32")[:, :, None]
    around = trail.reshape(-1)[(at[:, 1] + dy) % side * side + (at[:, 0] + dx) % side]
    return trail, around.argmax(axis=0).astype("float32") * 45


def measure_tick() -> Timing:
    """Checks the first tick, from a random field, against NumPy. Rounding may decide a few near ties."""
    numpy, cupy = importlib.import_module("numpy"), importlib.import_module("cupy")
    random = numpy.random.default_rng(1)
    positions = random.random((TICK.agents, 2)) * TICK.side
    first = random.random((TICK.side, TICK.side), dtype="float32")
    trail, headings = tick(cupy, cupy.asarray(first), positions)
    checked = bool((headings.get() == tick(numpy, first, positions)[1]).mean() > 0.999)
    ms = math.inf
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(TIMED_TICKS):
            trail, headings = tick(cupy, trail, positions)
            headings.get()
        ms = min(ms, (time.perf_counter() - start) * 1000 / TIMED_TICKS)
    return ms, checked


def measure_physarum(peer: str, case: Case) -> Timing:
    advance = PEERS[peer](case)
    advance(WARM_UP_STEPS)
    start = time.perf_counter()
    total = advance(TIMED_STEPS)
    return (time.perf_counter() - start) * 1000 / TIMED_STEPS, is_steady(case, total)


def measure(peer: str, name: str) -> dict[str, Any]:
    if name == "reaction":
        ms, checked = measure_reaction(peer)
    elif name in ("volume", "oxygen"):
        ms, checked = measure_volume(peer, name)
    elif name == "sweep":
        ms, checked = measure_sweep()
    elif name == "tick":
        ms, checked = measure_tick()
    else:
        ms, checked = measure_physarum(peer, CASES[name])
    return {"case": name, "peer": peer, "device": device_of(peer), "ms": ms, "checked": checked}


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
    parser.add_argument("--case", action="append", choices=NAMES, help="by default all")
    parser.add_argument("--peer", action="append", choices=PEERS, help="by default all that are installed")
    parser.add_argument("--stigmo", metavar="COMMAND", help="time this stigmo command too")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    names = options.case or NAMES
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX would leave the others no memory

    rows = measure_stigmo(options.stigmo, names) if options.stigmo else []
    for peer in options.peer or PEERS:
        if importlib.util.find_spec(peer):
            rows += [measure(peer, name) for name in names if ONLY_PEER.get(name, peer) == peer]
        else:
            print(f"{peer} is not installed", file=sys.stderr)
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)
    return 0 if all(row["checked"] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
