"""The inbox's runs: the one on screen, and those that draft behind it. They share the agents."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from address_review_comments.errors import Problem, as_problem
from address_review_comments.inbox.listing import Entry
from address_review_comments.run.summary import Summary
from address_review_comments.run.tasks import Updates
from address_review_comments.session import Session

OpenSession = Callable[[Entry, Path], AbstractAsyncContextManager[Session]]
OnNews = Callable[[str], object]


@dataclass(eq=False)
class OpenRun:
    entry: Entry
    is_shown: bool = False
    # None while it opens.
    session: Session | None = None
    waits_for_agent: bool = False
    is_asking: bool = False
    # How it ended, once its lock is free.
    outcome: Summary | Problem | None = None


class Runs:
    def __init__(
        self, open_session: OpenSession, jobs: int, updates: Updates, on_news: OnNews
    ) -> None:
        # By pull request. One that has ended stays until `take_ended`.
        self.by_key: dict[str, OpenRun] = {}
        self._open_session, self._jobs, self._updates = open_session, jobs, updates
        self._tasks: set[asyncio.Task[None]] = set()
        self._on_news, self._turns = on_news, 0

    @property
    def has_room(self) -> bool:
        """Whether one more run may draft behind the screen. Each keeps its agents running."""
        return sum(not run.is_shown for run in self.by_key.values()) < self._jobs

    def start(self, entry: Entry, clone: Path) -> OpenRun:
        run = self.by_key[entry.key] = OpenRun(entry)
        self._tasks.add(task := asyncio.create_task(self._work(run, clone)))
        task.add_done_callback(self._tasks.discard)
        self._updates.notify()
        return run

    async def show(self, entry: Entry, clone: Path) -> OpenRun:
        """Open the entry's run for the screen, or take over the one that is drafting for it."""
        earlier = self.by_key.get(entry.key)
        if earlier and earlier.session and earlier.session.live.is_ending:
            await self._updates.until(lambda: earlier.outcome)
        run = earlier if earlier and not earlier.outcome else self.start(entry, clone)
        run.is_shown = True
        await self._updates.until(lambda: run.session or run.outcome)
        if run.session:
            run.session.attend()
        return run

    def take_ended(self) -> list[OpenRun]:
        return [self.by_key.pop(key) for key, run in list(self.by_key.items()) if run.outcome]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _work(self, run: OpenRun, clone: Path) -> None:
        try:
            async with (
                self._open_session(run.entry, clone) as session,
                asyncio.TaskGroup() as tasks,
            ):
                run.session = session
                session.controller.listen(partial(self._note_change, run, session))
                ending = tasks.create_task(self._end_once_drafted(run, session))
                summary = await session.run(partial(self._turn, run, session))
                ending.cancel()
            run.outcome = summary
        except Exception as error:  # the other runs go on
            run.outcome = as_problem(error)
        self._updates.notify()

    def _note_change(self, run: OpenRun, session: Session) -> None:
        """Follow a run behind the screen. Once the run is shown, its own screen listens instead."""
        was_asking, run.is_asking = run.is_asking, bool(session.live.questions)
        if run.is_asking and not was_asking:
            self._on_news(f"{run.entry.name}: the agent asks permission")
        self._updates.notify()

    async def _end_once_drafted(self, run: OpenRun, session: Session) -> None:
        if not run.is_shown:
            await session.until_drafted()
        if not run.is_shown:
            session.controller.end()

    @asynccontextmanager
    async def _turn(self, run: OpenRun, session: Session) -> AsyncIterator[None]:
        """Hold one of the `jobs` turns that all runs share. The run on screen is served first."""

        def is_free() -> bool:
            is_claimed = any(r.is_shown and r.waits_for_agent for r in self.by_key.values())
            return self._turns < self._jobs and (run.is_shown or not is_claimed)

        if not is_free():
            run.waits_for_agent = True
            session.live.progress = "The agent is finishing a draft for another pull request."
            try:
                await self._updates.until(is_free)
            finally:
                run.waits_for_agent, session.live.progress = False, ""
                self._updates.notify()
        self._turns += 1
        try:
            yield
        finally:
            self._turns -= 1
            self._updates.notify()
