"""Runs and `nowait` calls under asyncio."""

import asyncio
import os

import pytest
from numpy.testing import assert_array_equal

import stigmo

ENDLESS = 10**15


@pytest.fixture
def grid(registry):
    return stigmo.PheromoneGrid(registry, 5, 3, diffusion=0.5, engine=0)


def test_awaited_calls_give_what_waiting_calls_give(registry, grid):
    world = stigmo.World(registry, 16, 16)
    world.add_field("trail")
    mold = world.spawn("mold", "physarum", 5)

    async def main():
        assert await grid.nowait.deposit([[2, 1]], 16) is None
        assert await grid.start(1) == 1
        assert (await grid.nowait.download())[1, 2] == 8
        assert await grid.nowait.summary() == grid.summary()
        assert_array_equal(await grid.nowait.uphill([[1, 1]]), [0])
        assert_array_equal(await grid.nowait.gradient(), grid.gradient())
        assert await world.start(2) == 2
        assert await world.nowait.summary() == world.summary()
        assert await mold.nowait.summary() == mold.summary()
        assert_array_equal((await mold.nowait.download())["x"], mold.download()["x"])

    asyncio.run(main())


def test_a_future_keeps_its_result_and_needs_no_event_loop(grid):
    future = grid.nowait.get([[0, 0]])
    assert future.wait() is future.wait()
    assert future.ready


def test_other_tasks_go_on_while_a_run_is_awaited_and_cancelling_the_task_cancels_it(registry, grid):
    other = stigmo.PheromoneGrid(registry, 2, 2, engine=0)
    run = grid.start(ENDLESS)

    async def main():
        waiting = asyncio.ensure_future(run)
        await asyncio.sleep(0)
        assert (await other.nowait.summary()).sum == 0
        assert not waiting.done()
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting
        assert await run < ENDLESS

    asyncio.run(main())


def test_many_tasks_wait_at_once_and_share_a_descriptor(grid):
    async def main():
        run = grid.start(ENDLESS)
        reads = [asyncio.ensure_future(grid.nowait.get([[0, 0]])) for _ in range(300)]
        before = len(os.listdir("/proc/self/fd"))
        await asyncio.sleep(0)
        assert len(os.listdir("/proc/self/fd")) <= before + 1
        run.cancel()
        return await asyncio.gather(*reads)

    assert_array_equal(asyncio.run(main()), [[0]] * 300)


def test_the_error_of_queued_work_is_raised_where_it_is_awaited(grid):
    async def main():
        with pytest.raises(stigmo.Error, match="overflowed"):
            await grid.nowait.deposit([[0, 0], [0, 0]], 9e29)

    asyncio.run(main())


def test_a_stop_ends_the_waits(registry, grid):
    async def main():
        waiting = asyncio.ensure_future(grid.start(ENDLESS))
        await asyncio.sleep(0)
        registry.stop()
        assert await waiting < ENDLESS

    asyncio.run(main())
