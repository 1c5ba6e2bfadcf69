"""How an agent's call waits for the user, whose screen writes the decision to the journal."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from address_review_comments.program import NAME

T = TypeVar("T")

POLL_SECONDS = 0.05
# Hosts cut a tool call off, or push it to the background, a little later than these.
SECONDS_WITH_PROGRESS = 100
SECONDS_WITHOUT_PROGRESS = 50
# After this long with no answer, the agent is told to end its turn.
SECONDS_BEFORE_GIVING_UP = 600
# If no screen has opened by then, the call returns, so that the agent can tell the user.
_UNATTENDED_SECONDS = 10


@dataclass(frozen=True)
class Undecided:
    """The user has not decided in the time that one call may take."""

    is_on_screen: bool
    is_overdue: bool

    def steps(self, checkout: Path, *, go_on: str, resume: str) -> list[str]:
        """What the agent is to do. `go_on` says how to wait on, and `resume` how to come back."""
        attach = (
            f"It is on no screen: tell the user to run `{NAME} attach` (or `attach --web`) in "
            f"another terminal, in {checkout}. Do not run it yourself."
        )
        wait = (
            f"The user has not decided in ten minutes. End your turn, and tell them so. {resume}"
            if self.is_overdue
            else f"The user has not decided yet. Change nothing. {go_on}"
        )
        return [wait] if self.is_on_screen else [attach, wait]


async def wait_for_user(
    look: Callable[[], T | None],
    seconds: float,
    *,
    is_on_screen: Callable[[], bool],
    asked_at: float,
    is_first_call: bool,
) -> T | Undecided:
    """What `look` finds within `seconds`. A first call gives up early if no screen has opened."""
    deadline = time.monotonic() + seconds
    found = await wait_for(look, min(seconds, _UNATTENDED_SECONDS))
    if found is None and (not is_first_call or is_on_screen()):
        found = await wait_for(look, deadline - time.monotonic())
    if found is None:
        return Undecided(is_on_screen(), time.time() - asked_at > SECONDS_BEFORE_GIVING_UP)
    return found


async def wait_for(look: Callable[[], T | None], seconds: float) -> T | None:
    """What `look` finds, or None when the time is up."""
    deadline = time.monotonic() + seconds
    while (found := await asyncio.to_thread(look)) is None and time.monotonic() < deadline:
        await asyncio.sleep(POLL_SECONDS)
    return found
