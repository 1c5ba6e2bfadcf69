"""Keeping the list up to date, drafting under a watch, and saying when the user is needed."""

import asyncio
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.remotes import read_remotes
from address_review_comments.git.runner import Git
from address_review_comments.github.client import GitHub
from address_review_comments.github.failures import RateLimited
from address_review_comments.github.finding import find_repository
from address_review_comments.inbox.listing import Entry, PullListing
from address_review_comments.inbox.rows import InboxRow, Local, read_local
from address_review_comments.inbox.runs import OnNews, OpenRun, OpenSession, Runs
from address_review_comments.journal.inbox import save_clone
from address_review_comments.model.record import State
from address_review_comments.reports.scope import Request, own_host
from address_review_comments.run.tasks import Updates
from address_review_comments.run.watch import next_pause
from address_review_comments.settings import Settings, load_settings

# An edit of a comment may leave no sign in the list, so now and then all is read again.
AFRESH_SECONDS = 1800
_UNFINISHED = (State.QUEUED, State.DRAFTING, State.CHECKING)


def read_here(folder: Path, flags: Mapping[str, object]) -> tuple[Settings, PullListing]:
    """The settings and the last saved list for an inbox that is opened in `folder`."""
    repo = flags.get("repo")
    listing = PullListing(*own_host(Request(folder, repo=str(repo) if repo else None)))
    checkout = None
    with suppress(Problem):
        checkout = Git.find(folder).root
        remember_clone(Git(checkout))
    return load_settings(checkout, flags), listing


def remember_clone(git: Git) -> None:
    """Save where this clone is, so that an inbox in any folder can open its pull requests."""
    named = [each for remote in read_remotes(git).all for each in remote.repositories]
    with suppress(Problem):
        named = named or [find_repository(git)]
    save_clone((f"{each.host}/{each.full_name}" for each in named), git.root)


class Inbox:
    """The rows and their runs. Under a watch, `on_news` is told when one needs the user."""

    def __init__(
        self, listing: PullListing, settings: Settings, open_session: OpenSession, on_news: OnNews
    ) -> None:
        self.listing, self.is_watching, self._on_news = listing, settings.watch, on_news
        self.updates = Updates()
        self.runs = Runs(open_session, settings.jobs, self.updates, on_news)
        # False until GitHub has been read: the list is then the one that was last saved.
        self.is_current = False
        # Why the last look failed.
        self.failure: str | None = None
        # These four are by pull request.
        self._local: dict[str, Local] = {}
        self._problems: dict[str, str] = {}
        # Each row's `work` as it was when its last run started, and its last news.
        self._drafted: dict[str, object] = {}
        self._told: dict[str, str | None] = {}
        self._afresh_at = -math.inf
        # True from when a reading of everything is due until one has succeeded.
        self._is_stale = True

    @property
    def rows(self) -> list[InboxRow]:
        """Rows that wait for the user come first, led by those with something to decide."""
        rows = map(self._row, self.listing.entries)
        return sorted(rows, key=lambda row: (not row.waits_for_user, not row.ready))

    async def read_journal(self) -> None:
        self._local = await in_thread(read_local, self.listing.entries)
        self.updates.notify()

    def refresh(self) -> None:
        """Read everything again now, and try again what has failed."""
        self._afresh_at = -math.inf
        self.updates.notify()

    async def show(self, row: InboxRow) -> OpenRun:
        """The run of a row that has a clone, ready for the screen."""
        assert row.local.clone
        self._problems.pop(row.entry.key, None)
        self._drafted[row.entry.key] = row.work
        return await self.runs.show(row.entry, row.local.clone)

    async def work(self, github: GitHub, shortest_pause: float) -> None:
        """Keep the list up to date until this is cancelled, which also stops every run."""
        try:
            await self._keep_looking(github, shortest_pause)
        finally:
            await self.runs.close()

    async def _keep_looking(self, github: GitHub, shortest_pause: float) -> None:
        seen, quiet_since = object(), time.monotonic()
        while True:
            self._note_ended()
            were_unknown = self._unknown() if self.is_current else set()
            pause = await self._look(github)
            if self.is_watching and self.failure is None:
                for row in self.rows:
                    if not self._draft(row):
                        self._tell(row)
            if (now := [(entry.activity, entry.ci) for entry in self.listing.entries]) != seen:
                seen, quiet_since = now, time.monotonic()
            usual = next_pause(shortest_pause, time.monotonic() - quiet_since)
            # Asked whether a pull request can merge, GitHub works that out in a second or two.
            is_worked_out_soon = self.is_current and self._unknown() - were_unknown
            pause = max(pause, shortest_pause / 3 if is_worked_out_soon else usual)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self.updates.until(self._is_look_due)

    def _unknown(self) -> set[str]:
        """The pull requests of which GitHub has not said whether they can be merged."""
        return {entry.key for entry in self.listing.entries if entry.facts.mergeable == "unknown"}

    def _is_look_due(self) -> bool:
        return self._afresh_at == -math.inf or any(r.outcome for r in self.runs.by_key.values())

    async def _look(self, github: GitHub) -> float:
        """Read GitHub and the journal. Returns the pause that GitHub has asked for, if any."""
        pause = 0.0
        if time.monotonic() - self._afresh_at > AFRESH_SECONDS:
            self._afresh_at, self._is_stale = time.monotonic(), True
            for key in self._problems:
                self._drafted.pop(key, None)
            self._problems = {}
        try:
            await self.listing.read(github, afresh=self._is_stale)
            self.is_current, self._is_stale, self.failure = True, False, None
        except Problem as problem:
            self.failure = str(problem)
            pause = problem.retry_at - time.time() if isinstance(problem, RateLimited) else 0
        await self.read_journal()
        return pause

    def _note_ended(self) -> None:
        for run in self.runs.take_ended():
            key = run.entry.key
            self._local[key] = replace(self._local_of(run), is_taken=False)
            if isinstance(run.outcome, Problem):
                self._problems[key] = str(run.outcome)
            if run.is_shown:
                self.listing.forget(key)
                self._told.pop(key, None)  # the user has just seen it
                if self._row(run.entry).count(*_UNFINISHED):
                    self._drafted.pop(key, None)
        self.updates.notify()

    def _draft(self, row: InboxRow) -> bool:
        """Start a run for the row if one is due and there is room. Returns whether one is due."""
        key, clone = row.entry.key, row.local.clone
        is_due = row.work is not None and row.work != self._drafted.get(key)
        if not (is_due and clone) or row.local.is_taken or key in self.runs.by_key:
            return False
        self._told.setdefault(key, None)
        if self.runs.has_room:
            self._drafted[key] = row.work
            self._problems.pop(key, None)
            self.runs.start(row.entry, clone)
        return True

    def _tell(self, row: InboxRow) -> None:
        key = row.entry.key
        # After every push to the base branch, GitHub does not know for a moment if it can merge.
        is_unsure = not row.ready and row.entry.facts.mergeable == "unknown"
        if is_unsure or row.local.is_taken or key in self.runs.by_key:
            return
        news = (row.ready or row.standing.reasons) if row.waits_for_user else None
        if news and news != self._told.get(key, news):
            self._on_news(f"{row.entry.name}: {news}")
        self._told[key] = news

    def _row(self, entry: Entry) -> InboxRow:
        local, problem = self._local.get(entry.key, Local()), self._problems.get(entry.key)
        if (run := self.runs.by_key.get(entry.key)) is None:
            doing = "open elsewhere" if local.is_taken else None
            return InboxRow(entry, local, doing, problem or entry.problem)
        doing = None if run.outcome else "opening…" if run.is_shown else "drafting…"
        return InboxRow(entry, self._local_of(run), doing)

    def _local_of(self, run: OpenRun) -> Local:
        local = self._local.get(run.entry.key, Local())
        if run.session is None:
            return local
        return replace(local, states={each.id: each.state for each in run.session.store.records})
