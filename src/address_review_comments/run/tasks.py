"""How the tasks of a picker's process wait for each other."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


class Updates:
    """Wakes the screen, and every task that waits on a condition."""

    def __init__(self) -> None:
        # The screen's; it must return at once.
        self.listener: Callable[[], object] = lambda: None
        self._loop = asyncio.get_running_loop()
        self._next = asyncio.Event()
        self._is_due = False

    def notify(self) -> None:
        """Safe from any thread. Several calls in a row wake everyone once."""
        if not self._is_due and not self._loop.is_closed():
            self._is_due = True
            self._loop.call_soon_threadsafe(self._wake)

    async def until(self, look: Callable[[], T | None]) -> T:
        while not (found := look()):
            await self._next.wait()
        return found

    async def changed(self, at_most: float | None) -> None:
        """Wait for the next notice, or for that many seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(at_most):
                await self._next.wait()

    async def run_until(
        self, work: Coroutine[object, object, None], look: Callable[[], object]
    ) -> None:
        """Do `work`, but cancel it once `look` holds."""
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self.notify())
        try:
            await self.until(lambda: task.done() or look())
        finally:
            task.cancel()
            await asyncio.wait([task])
        if not task.cancelled():
            task.result()

    def _wake(self) -> None:
        self._is_due = False
        self.listener()
        self._next.set()
        self._next = asyncio.Event()


class JobQueue:
    """Jobs that run one at a time, in order."""

    def __init__(self, updates: Updates) -> None:
        self._updates = updates
        self._jobs: deque[Callable[[], Awaitable[object]]] = deque()

    @property
    def is_idle(self) -> bool:
        return not self._jobs

    def add(self, job: Callable[[], Awaitable[object]]) -> None:
        self._jobs.append(job)
        self._updates.notify()

    async def work(self) -> None:
        while await self._updates.until(lambda: self._jobs):
            await self._jobs[0]()
            self._jobs.popleft()
            self._updates.notify()
