"""What the app goes through: one pull request, a stack of them, or a host's run."""

import asyncio
import gc
import sys
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from address_review_comments.agent.presets import (
    PRESETS,
    AgentCommand,
    installed_presets,
    resolve_agent,
)
from address_review_comments.errors import NothingToDo
from address_review_comments.git.runner import Git
from address_review_comments.github.finding import locate
from address_review_comments.github.hosts import find_token
from address_review_comments.model.review import Repository
from address_review_comments.model.run import Run
from address_review_comments.run.draft.worker import Worker
from address_review_comments.run.stack import open_stack
from address_review_comments.session import Session, attached_session, standalone_session
from address_review_comments.settings import Settings, load_settings, remember_setting
from address_review_comments.tui.run.app import RunApp
from address_review_comments.tui.run.dialogs import ChoiceDialog
from address_review_comments.tui.run.screen import RunScreen


@dataclass(frozen=True)
class Standalone:
    checkout: Path
    selector: str | None
    flags: Mapping[str, object]
    arguments: str = ""

    async def __call__(self, app: RunApp) -> None:
        git = Git(self.checkout, app.lend_terminal)
        # What is wrong here comes before any question about the agent.
        settings = await asyncio.to_thread(load_settings, self.checkout, self.flags)
        repository, number = await asyncio.to_thread(locate, git, settings, self.selector)
        settings = _settings(app, self.checkout, self.flags, repository)
        token = await asyncio.to_thread(find_token, repository.host)
        command = await choose_agent(app, settings)
        new_worker = partial(Worker, command, checkout=git.root, token=token) if command else None

        async def supervise(
            selector: str | None, settings: Settings, place: tuple[int, int]
        ) -> None:
            async with standalone_session(
                *(git, settings, selector, new_worker, token),
                arguments=self.arguments,
                is_stacked=place[0] > 1,
                on_wait=lambda why, until: app.show_status(_waiting(why, until)),
            ) as session:
                await show_session(app, session, place)

        if not settings.stack:
            return await supervise(self.selector, settings, (1, 1))
        entries = await open_stack(git, repository, number, token)
        settings = settings.but(repo=f"{repository.host}/{repository.full_name}")
        for position, entry in enumerate(entries, 1):
            app.show_status(f"Reading #{entry.number}…")
            try:
                # A watch does not end by itself, so only the last can have one.
                own = settings if entry is entries[-1] else settings.but(watch=False)
                await supervise(str(entry.number), own, (position, len(entries)))
            except NothingToDo as nothing:
                app.notes.append(nothing.cause)
            if app.summaries and app.summaries[-1].aborted:
                break
        return None


@dataclass(frozen=True)
class Attached:
    run: Run

    async def __call__(self, app: RunApp) -> None:
        checkout = Path(self.run.checkout)
        git, settings = (
            Git(checkout, app.lend_terminal),
            _settings(app, checkout, {}, self.run.repository),
        )
        async with attached_session(git, settings, self.run, is_web=app.is_web) as session:
            await show_session(app, session, (1, 1))


async def show_session(app: RunApp, session: Session, place: tuple[int, int]) -> None:
    async with showing(app, session, place):
        app.summaries.append(await session.run())


@asynccontextmanager
async def showing(
    app: RunApp, session: Session, place: tuple[int, int] = (1, 1), *, in_inbox: bool = False
) -> AsyncIterator[None]:
    """The run's screen. Afterwards it is taken down, unless the app is about to end."""
    # Searching the modules and thousands of threads for garbage would hold up a key now and then.
    gc.freeze()
    # So would taking the thousands of objects of each frame for long-lived ones.
    gc.set_threshold(10_000)
    # A key takes a dozen steps of the event loop, and each waits this long for a busy thread.
    sys.setswitchinterval(0.0005)
    screen, beneath = RunScreen(session.controller, place, in_inbox), len(app.screen_stack)
    await app.push_screen(screen)
    app.on_leave, app.on_page_closed = screen.leave, session.controller.end
    try:
        yield
    finally:
        gc.unfreeze()
        app.on_leave = lambda: None
        session.controller.listen(lambda: None)
    if in_inbox or (place[0] < place[1] and not app.summaries[-1].aborted):
        app.on_leave = None
        while len(app.screen_stack) > beneath:
            await app.pop_screen()


def _settings(
    app: RunApp, checkout: Path, flags: Mapping[str, object], repository: Repository
) -> Settings:
    settings = load_settings(checkout, flags, repository)
    app.use_theme(settings.theme)
    return settings


async def choose_agent(app: RunApp, settings: Settings) -> AgentCommand | None:
    """None for a run with no agent."""
    if settings.agent:
        is_none = settings.agent.lower() == "none"
        return None if is_none else resolve_agent(settings.agent, settings.agent_args)
    installed = installed_presets()
    if len(installed) == 1:
        return resolve_agent(installed[0], settings.agent_args)
    why = "Your choice is remembered in your settings; --agent overrides it."
    dialog = ChoiceDialog("Which agent should draft?", why, installed)
    if not installed:
        why = (
            f"Install one of {', '.join(PRESETS)}, or give --agent a command that speaks ACP. "
            "Without one you can still apply suggestions, resolve threads and write replies."
        )
        dialog = ChoiceDialog("No coding agent was found", why, ["Go on with --agent none"])
    if (chosen := await app.push_screen_wait(dialog)) is None:
        app.was_cancelled = True
        raise asyncio.CancelledError
    if not installed:
        return None
    command = resolve_agent(installed[chosen], settings.agent_args)
    remember_setting("agent", installed[chosen])
    return command


def _waiting(reason: str, until: float) -> str:
    return f"{reason} Going on at {time.strftime('%H:%M:%S', time.localtime(until))}."
