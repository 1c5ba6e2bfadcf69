"""Waiting for another process to write something to the journal."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

POLL_SECONDS = 0.05
# Hosts cut a tool call off, or push it to the background, a little later than these.
SECONDS_WITH_PROGRESS = 100
SECONDS_WITHOUT_PROGRESS = 50
# After this long with no answer, the agent is told to end its turn.
SECONDS_BEFORE_GIVING_UP = 600


async def wait_for(look: Callable[[], T | None], seconds: float) -> T | None:
    """What `look` finds, or None when the time is up."""
    deadline = time.monotonic() + seconds
    while (found := await asyncio.to_thread(look)) is None and time.monotonic() < deadline:
        await asyncio.sleep(POLL_SECONDS)
    return found
