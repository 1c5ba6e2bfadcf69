"""Running blocking work from async code, where it must not outlive the task that asked for it."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run blocking work in a thread. Cancelling waits for it, so no lock is freed under it."""
    return await in_stoppable_thread(partial(work, *args, **kwargs), threading.Event())


async def in_stoppable_thread(work: Callable[[], T], stop: threading.Event) -> T:
    """As `in_thread`, for long work that ends early once `stop` is set. Cancelling sets it."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        stop.set()
        await asyncio.gather(running, return_exceptions=True)
        raise
