"""Registries, threads, Ctrl-C and the interpreter's exit."""

import gc
import signal
import subprocess
import sys
import threading

import pytest

import stigmo

FOREVER = 10**15


def test_objects_are_dealt_across_engines():
    with stigmo.Registry("cpu,cpu") as registry:
        grids = [stigmo.PheromoneGrid(registry, 2, 2) for _ in range(3)]
        assert [device.kind for device in registry.devices] == ["cpu", "cpu"]
        assert ([grid.id for grid in grids], registry.object_count) == ([1, 2, 3], 3)


def test_an_object_goes_to_the_engine_that_is_named_or_least_loaded():
    with stigmo.Registry("cpu,cpu", placement="least-loaded") as registry:
        large = stigmo.World(registry, 1024, 1024, engine=1).add_field("large")
        registry.synchronize_all()
        assert (large.engine, stigmo.PheromoneGrid(registry, 2, 2).engine) == (1, 0)
        with pytest.raises(stigmo.InputError):
            stigmo.PheromoneGrid(registry, 2, 2, engine=2)


def test_a_grid_moves_with_its_values():
    with stigmo.Registry("cpu,cpu") as registry:
        grid = stigmo.PheromoneGrid(registry, 2, 1)
        grid.fill(3)
        grid.move_to(1)
        assert (grid.engine, grid.download().tolist()) == (1, [[3, 3]])


def test_an_object_keeps_its_registry_alive():
    field = stigmo.World(stigmo.Registry(), 2, 2).add_field("trail")
    gc.collect()
    field.fill(1)
    assert field.summary().sum == 4


@pytest.mark.parametrize("end", [stigmo.Registry.free_all, stigmo.Registry.stop])
def test_arrays_outlive_their_grid_which_then_raises(registry, end):
    grid = stigmo.PheromoneGrid(registry, 2, 2, name="scent")
    grid.fill(3)
    cells = grid.download()
    end(registry)
    with pytest.raises(stigmo.StateError, match="scent"):
        grid.step()
    assert cells.sum() == 12


def test_errors_have_their_own_types():
    with pytest.raises(ValueError, match="tpu"):
        stigmo.Registry("tpu")
    with pytest.raises(stigmo.DeviceError):
        stigmo.Registry("cuda:99")
    with stigmo.Registry(memory_limit=1 << 20) as registry, pytest.raises(MemoryError) as caught:
        stigmo.PheromoneGrid(registry, 1024, 1024)
    assert isinstance(caught.value, stigmo.OutOfMemory)


def test_other_threads_run_during_a_wait(registry):
    run = stigmo.PheromoneGrid(registry, 8, 8, diffusion=0.5).start(FOREVER)
    threading.Timer(0.05, run.cancel).start()
    assert run.wait() == run.steps_done < FOREVER


def step_for_ever(grid):
    while True:
        grid.step()


def endless_model():
    small = {"world.width": 16, "world.height": 16, "agents.mold.count": 10, "output": {}}
    return stigmo.Model.load(stigmo.bundled_models()["physarum"], {**small, "steps": FOREVER})


WAITS = {
    "run": lambda registry, grid: grid.run(FOREVER),
    "read": lambda registry, grid: (grid.start(FOREVER), grid.download()),
    "synchronize": lambda registry, grid: (grid.start(FOREVER), registry.synchronize_all()),
    "full queue": lambda registry, grid: (grid.start(FOREVER), step_for_ever(grid)),
    "model": lambda registry, grid: endless_model().run(endless_model().instantiate(registry)),
    "sweep": lambda registry, grid: stigmo.sweep(registry, endless_model(), replicates=2),
}


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS.keys())
def test_ctrl_c_ends_a_wait_and_leaves_the_with_block(wait):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with stigmo.Registry() as registry:
        grid = stigmo.PheromoneGrid(registry, 8, 8, diffusion=0.5)
        ctrl_c = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            ctrl_c.start()
            wait(registry, grid)
        if wait is WAITS["run"]:
            assert grid.run(1) == 1


@pytest.mark.parametrize(
    "ending",
    [
        "grid.start(10**15)",
        "tensor = grid.__dlpack__(stream=-1); cycle = [grid]; cycle.append(cycle)",
        "threading.Thread(target=grid.run, args=[10**15], daemon=True).start(); time.sleep(0.1)",
        "pid = os.fork(); assert pid == 0 or os.waitpid(pid, 0)[1] == 0",
    ],
)
def test_the_interpreter_exits_cleanly_with_live_objects(ending):
    opening = "import os, stigmo, threading, time; grid = stigmo.PheromoneGrid(stigmo.Registry(), 8, 8); "
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", opening + ending]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
