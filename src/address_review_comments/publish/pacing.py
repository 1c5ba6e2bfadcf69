"""When GitHub may be asked: writes a second apart, and nothing while it says to wait."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from address_review_comments.errors import Problem
from address_review_comments.github.failures import NoAnswer, RateLimited, Unreachable
from address_review_comments.run.live import Hold, Live

T = TypeVar("T")

MOST_SENDS = 3
_LONGEST_GUESS_SECONDS = 900


@dataclass(frozen=True)
class Pace:
    """In seconds."""

    between_writes: float = 1
    between_looks: float = 2
    # GitHub gives a request ten seconds, so by then a write has either landed or never will.
    before_absence_counts: float = 10
    # From recording a write to GitHub's last word on it, with connecting and uploading.
    longest_journey: float = 60
    # The shortest pause between two looks of a watch.
    watching: float = 5
    # What the user's wait for the agent is timed with.
    stopwatch: Callable[[], float] = time.monotonic

    def next_look(self, waited: float) -> float:
        """How long to wait before asking again: a quarter of the wait so far, up to a minute."""
        return min(max(self.between_looks, waited / 4), 60)


class Pacer:
    def __init__(self, live: Live, pace: Pace) -> None:
        self.pace = pace
        self._live = live
        self._last_write = -pace.between_writes
        self._guesses = 0
        self._held_for = 0.0

    async def write(self, send: Callable[[], Awaitable[T]]) -> T:
        await asyncio.sleep(self._last_write + self.pace.between_writes - time.monotonic())
        try:
            result = await send()
        finally:
            self._last_write = time.monotonic()
        self._guesses = 0
        return result

    async def write_harmless(self, send: Callable[[], Awaitable[T]]) -> T:
        """For a write that may happen twice, and so is simply sent again."""
        sends = 0
        while True:
            try:
                result = await self.write(send)
                self.go_on()
                return result
            except (RateLimited, Unreachable) as problem:
                await self.wait_out(problem)
            except NoAnswer:
                if (sends := sends + 1) == MOST_SENDS:
                    raise

    async def read(self, ask: Callable[[], Awaitable[T]]) -> T:
        """Goes on for as long as GitHub is out of reach."""
        while True:
            try:
                return await ask()
            except (RateLimited, Unreachable, NoAnswer) as problem:
                await self.wait_out(problem)

    async def wait_out(self, problem: Problem) -> None:
        if not isinstance(problem, RateLimited):
            return await self.hold(f"Offline: sending waits until GitHub answers. {problem.cause}")
        seconds = problem.retry_at - time.time()
        if not problem.was_told:
            seconds = min(seconds * 2**self._guesses, _LONGEST_GUESS_SECONDS)
            self._guesses += 1
        until = time.time() + seconds
        clock = time.strftime("%H:%M:%S", time.localtime(until))
        self._live.hold = Hold(f"{problem.cause} Sending waits until {clock}.", until)
        await asyncio.sleep(seconds)
        self._live.hold = None
        return None

    async def hold(self, reason: str) -> None:
        """Wait a little longer each time. The reason stays on show until `go_on`."""
        self._live.hold = Hold(reason)
        self._held_for += (seconds := self.pace.next_look(self._held_for))
        await asyncio.sleep(seconds)

    def go_on(self) -> None:
        self._live.hold, self._held_for = None, 0
