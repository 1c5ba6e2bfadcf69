"""The inbox, and from it one ordinary run after another."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pydantic import SecretStr

from address_review_comments.agent.presets import AgentCommand
from address_review_comments.errors import NothingToDo, Problem
from address_review_comments.git.runner import Git
from address_review_comments.github.batching import BatchingGitHub
from address_review_comments.github.branches import NoPullRequest
from address_review_comments.github.hosts import find_token
from address_review_comments.inbox.inbox import Inbox, read_here, remember_clone
from address_review_comments.inbox.listing import Entry
from address_review_comments.inbox.rows import InboxRow
from address_review_comments.publish.pacing import Pace
from address_review_comments.run.draft.worker import Worker
from address_review_comments.session import Session, standalone_session
from address_review_comments.settings import load_settings
from address_review_comments.tui.inbox.screen import InboxScreen
from address_review_comments.tui.run.app import RunApp
from address_review_comments.tui.run.flows import Standalone, choose_agent, showing


@dataclass(frozen=True)
class Mine:
    """What the app does for `--mine`. `folder` need not be in a clone."""

    folder: Path
    flags: Mapping[str, object]
    arguments: str = ""
    pace: Pace = field(default_factory=Pace)

    async def __call__(self, app: RunApp) -> None:
        settings, listing = await asyncio.to_thread(read_here, self.folder, self.flags)
        app.use_theme(settings.theme)

        def open_session(entry: Entry, clone: Path) -> AbstractAsyncContextManager[Session]:
            return self._open_session(app, token, usual_agent, entry, clone)

        inbox = Inbox(listing, settings, open_session, app.notify_desktop)
        await inbox.read_journal()
        screen = InboxScreen(inbox)
        await app.push_screen(screen)
        token = await asyncio.to_thread(find_token, listing.host)
        usual_agent = await choose_agent(app, settings)

        async def visit_chosen() -> None:
            while not app.was_signalled and (row := await screen.chosen.get()):
                await _visit(app, inbox, screen, row)
            working.cancel()

        async with BatchingGitHub(listing.host, token) as github, asyncio.TaskGroup() as tasks:
            working = tasks.create_task(inbox.work(github, self.pace.watching))
            tasks.create_task(visit_chosen())

    @asynccontextmanager
    async def _open_session(
        self, app: RunApp, token: SecretStr, usual: AgentCommand | None, entry: Entry, clone: Path
    ) -> AsyncIterator[Session]:
        git = Git(clone, app.lend_terminal)
        settings = await asyncio.to_thread(load_settings, clone, self.flags, entry.repository)
        command = await choose_agent(app, settings) if settings.agent else usual
        new_worker = partial(Worker, command, checkout=clone, token=token) if command else None
        async with standalone_session(
            *(git, settings, entry.url, new_worker, token),
            arguments=self.arguments,
            pace=self.pace,
            in_inbox=True,
        ) as session:
            yield session


async def run_or_inbox(
    app: RunApp, checkout: Path, selector: str | None, flags: Mapping[str, object], arguments: str
) -> None:
    """The ordinary run; or the inbox, if none is named and the branch has no pull request."""
    try:
        await Standalone(checkout, selector, flags, arguments)(app)
    except NothingToDo:
        await asyncio.to_thread(remember_clone, Git(checkout))  # no run has recorded it
        raise
    except NoPullRequest:
        if flags.get("stack"):
            raise
        await Mine(checkout, flags, arguments)(app)


async def _visit(app: RunApp, inbox: Inbox, screen: InboxScreen, row: InboxRow) -> None:
    run = await inbox.show(row)
    if run.session:
        async with showing(app, run.session, in_inbox=True):
            await inbox.updates.until(lambda: run.outcome)
    if isinstance(run.outcome, Problem):
        screen.notify(str(run.outcome))
    elif summary := run.outcome:
        # Keep each pull request's latest summary, and any that names an unapproved comment.
        app.summaries[:] = [
            each
            for each in app.summaries
            if (each.repository, each.pull_request) != (summary.repository, summary.pull_request)
            or each.unapproved_comments
        ] + [summary]
    screen.come_back()
