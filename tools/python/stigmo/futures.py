"""Waiting for queued work with asyncio."""

import asyncio
from collections.abc import Generator
from typing import Any, Generic, TypeVar, cast

from ._native import Pending, Run, Wakeup

T = TypeVar("T", covariant=True)


class Future(Generic[T]):
    """The result of queued work. Dropping it, or cancelling a task that awaits it, does not stop the work."""

    def __init__(self, pending: Pending) -> None:
        self._pending = pending

    @property
    def ready(self) -> bool:
        return bool(self._pending.ready)

    def wait(self) -> T:
        """Blocks, and then returns the result or raises the work's error."""
        return cast(T, self._pending.result())

    def __await__(self) -> Generator[Any, None, T]:
        yield from _until_ready(self._pending).__await__()
        return self.wait()


class _Waiters:
    """The work that one event loop's tasks wait for. However many they are, they share one descriptor."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.wakeup = Wakeup()
        self.work: dict[asyncio.Future[None], Pending | Run] = {}
        loop.add_reader(self.wakeup.fileno(), self.wake)

    def wake(self) -> None:
        self.wakeup.clear()
        for waiter, work in list(self.work.items()):
            if work.ready and not waiter.done():
                waiter.set_result(None)


_waiters_of: dict[asyncio.AbstractEventLoop, _Waiters] = {}


async def _until_ready(work: Pending | Run) -> None:
    if work.ready:
        return
    loop = asyncio.get_running_loop()
    if loop not in _waiters_of:
        _waiters_of[loop] = _Waiters(loop)
    waiters, waiter = _waiters_of[loop], loop.create_future()
    waiters.work[waiter] = work
    try:
        waiters.wakeup.watch(work)
        await waiter
    finally:
        del waiters.work[waiter]
        if not waiters.work:
            del _waiters_of[loop]
            loop.remove_reader(waiters.wakeup.fileno())


async def _steps_of(run: Run) -> int:
    try:
        await _until_ready(run)
    except asyncio.CancelledError:
        run.cancel()
        raise
    return int(run.wait())
