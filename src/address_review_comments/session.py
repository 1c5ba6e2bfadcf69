"""A picker's process, wired up: the lock, the agents, the stages and Send. It has no screen."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, nullcontext

from pydantic import SecretStr

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.runner import Git
from address_review_comments.github.client import GitHub, OnWait
from address_review_comments.github.fetch import viewer_login
from address_review_comments.github.finding import locate
from address_review_comments.github.hosts import find_token
from address_review_comments.github.paging import both
from address_review_comments.github.writes import Writes
from address_review_comments.journal.store import Store
from address_review_comments.journal.unsent import load_unsent
from address_review_comments.journal.waiting import POLL_SECONDS
from address_review_comments.model import run_events
from address_review_comments.model.record import DONE, NOT_TAKEN_UP, State
from address_review_comments.model.run import Run
from address_review_comments.publish.pacing import Pace, Pacer
from address_review_comments.publish.publisher import Publisher
from address_review_comments.publish.send import Sender
from address_review_comments.run.base import follow_local_branch
from address_review_comments.run.build.builder import Builder
from address_review_comments.run.build.outgoing import decided_records
from address_review_comments.run.context import Context
from address_review_comments.run.controller import Controller
from address_review_comments.run.decide.checkpoint_cache import keep_checkpoints
from address_review_comments.run.decide.code_edits import open_code_when_asked
from address_review_comments.run.decide.follow_places import follow_places
from address_review_comments.run.draft.drafting import Drafting, TurnLimit
from address_review_comments.run.draft.worker import Worker
from address_review_comments.run.live import Hold, Live
from address_review_comments.run.looking import Looking
from address_review_comments.run.open import Opening, lock_pull_request, settings_for_run
from address_review_comments.run.recover import recover
from address_review_comments.run.setting_offers import unanswered_offers
from address_review_comments.run.summary import Summary, summary_of
from address_review_comments.run.tasks import Updates
from address_review_comments.run.watch import follow_checks, watch
from address_review_comments.settings import Settings
from address_review_comments.workspace.pool import remove_idle
from address_review_comments.workspace.workspace import Workspace

NewWorker = Callable[[Workspace], Worker]

_USUAL_PACE = Pace()


class Session:
    """It only reads GitHub and drafts, until `attend` says that a person is there."""

    def __init__(
        self,
        git: Git,
        store: Store,
        settings: Settings,
        github: GitHub,
        pace: Pace,
        leases: ExitStack,
        new_worker: NewWorker | None = None,
    ) -> None:
        self.store, self._github, self._pace = store, github, pace
        live = self.live = Live(Updates())
        live.history = tuple(record.id for record in decided_records(store.records))
        live.own_head = store.run.base.head
        live.is_watching = settings.watch and store.run.is_open
        store.on_change = live.updates.notify
        github.on_wait = lambda reason, until: setattr(live, "hold", Hold(reason, until))
        context = self.context = Context(
            *(git, store, settings.worktree_setup, github.token.get_secret_value()),
            on_progress=lambda text: setattr(live, "progress", text),
        )
        self.workers = [
            new_worker(leases.enter_context(context.pool.lease()))
            for _ in range(settings.jobs)
            if new_worker
        ]
        self._drafting = Drafting(context, live, self.workers, settings.reply_style)
        self._builder = Builder(context, live, leases)
        self._looking = Looking(context, live, github, settings.bot_logins)
        self._publisher: Publisher | None = None
        self.controller = Controller(
            *(context, live, self.workers, self._looking),
            load_unsent(store.key),
            settings.decision_log,
        )

    def attend(self) -> None:
        """Give the run the means to build commits and to write to GitHub."""
        live = self.live
        writes, pacer = Writes(self._github, self.store.run), Pacer(live, self._pace)
        sender = Sender(self.context, live, self._looking, self._builder, writes, pacer)
        self._publisher = Publisher(sender)
        live.updates.notify()

    async def until_drafted(self) -> None:
        await self._looking.look_at_ci()  # under a watch, a failing check is to be drafted too
        await self.live.updates.until(lambda: self._drafting.is_idle)

    @property
    def is_settled(self) -> bool:
        """True when every command has been carried out, as far as waiting a little can do."""
        is_held_up = self.live.hold is not None and self.live.hold.is_long
        is_sent = self._publisher is None or self._publisher.is_idle
        return self.controller.commands.is_idle and (is_sent or is_held_up)

    async def run(self, limit: TurnLimit = nullcontext) -> Summary:
        """Works until the user ends or aborts the run, and a Send that is under way is over."""
        store, live, controller, context = self.store, self.live, self.controller, self.context
        try:
            async with asyncio.TaskGroup() as tasks:
                to_the_last = (controller.commands.work(), self._publish())
                lasting = [tasks.create_task(each) for each in to_the_last]
                stages = [
                    self._drafting.work(limit),
                    keep_checkpoints(context, live),
                    self._build(),
                    open_code_when_asked(context, live),
                    follow_places(context, live),
                    follow_local_branch(context),
                    self._offer_settings(),
                    self._follow_journal(),
                    self._looking.look_at_ci(),
                    self._looking.work(),
                    self._looking.errands.work(),
                    watch(store, live, self._github, self._looking, self._pace.watching),
                    follow_checks(store, live, self._looking, self._pace.watching),
                    asyncio.to_thread(remove_idle),
                ]
                working = [tasks.create_task(each) for each in stages]
                await live.updates.until(lambda: live.is_ending and controller.commands.is_idle)
                for task in working:
                    task.cancel()
                await live.updates.run_until(
                    self._wind_down(working), lambda: controller.is_impatient
                )
                summary = summary_of(
                    store.run, store.records, live, len(self.workers), is_final=True
                )
                for task in lasting:
                    task.cancel()
        except ExceptionGroup as group:
            raise _first_of(group) from None
        await in_thread(self._note_end)
        return summary

    async def _publish(self) -> None:
        publisher = await self.live.updates.until(lambda: self._publisher)
        await publisher.work()

    async def _offer_settings(self) -> None:
        await self.live.updates.until(lambda: self._publisher)
        self.live.offers = await in_thread(unanswered_offers, self.context.git, self.store)

    async def _build(self) -> None:
        await self.live.updates.until(lambda: self._publisher)
        await self._builder.work()

    async def _wind_down(self, stopped: list[asyncio.Task[None]]) -> None:
        await asyncio.wait(stopped)
        await self.live.updates.until(lambda: self.is_settled)
        if not self.live.sending:
            await both(self._looking.look_again(), self._looking.look_at_ci())

    def _note_end(self) -> None:
        records = self.store.records
        is_over = records.count(*DONE - {State.RESOLVING}, *NOT_TAKEN_UP) == len(records.listed)
        self.store.apply_to_run(run_events.Ended(time.time() if is_over else None))
        if is_over or not self.store.run.host:
            self.context.host_pool.release(self.store.key)

    async def _follow_journal(self) -> None:
        """Read what a host's tools write, or else count how long the user waits for the agent."""
        store, view, stopwatch = self.store, self.controller.view, self._pace.stopwatch
        while True:
            started = stopwatch()
            await asyncio.sleep(0.25 if self.workers else POLL_SECONDS)
            if not self.workers:
                await in_thread(store.refresh)
            elif (
                self._publisher and store.records.count(State.DRAFTING) and not view().needing_user
            ):
                self.live.seconds_waited += stopwatch() - started


@asynccontextmanager
async def standalone_session(
    git: Git,
    settings: Settings,
    selector: str | None,
    new_worker: NewWorker | None,
    token: SecretStr,
    *,
    arguments: str = "",
    is_stacked: bool = False,
    on_wait: OnWait | None = None,
    pace: Pace = _USUAL_PACE,
    in_inbox: bool = False,
) -> AsyncIterator[Session]:
    """In the inbox it opens even with nothing to address, and nobody attends it yet."""
    repository, _ = await asyncio.to_thread(locate, git, settings, selector)
    settings = await asyncio.to_thread(settings_for_run, git, settings, selector)
    with ExitStack() as locks:
        async with GitHub(repository.host, token, on_wait) as github:
            opening = Opening(
                git,
                settings,
                locks,
                has_agent=bool(new_worker),
                stays=in_inbox,
                is_stacked=is_stacked,
            )
            store = await opening.open(selector, arguments, github)
            session = Session(git, store, settings, github, pace, locks, new_worker)
            if not in_inbox:
                session.attend()
            try:
                yield session
            finally:
                await asyncio.gather(*(worker.close() for worker in session.workers))


@asynccontextmanager
async def attached_session(
    git: Git, settings: Settings, run: Run, *, is_web: bool = False, pace: Pace = _USUAL_PACE
) -> AsyncIterator[Session]:
    settings = settings.resuming(run).but(watch=False)
    token = await asyncio.to_thread(find_token, run.repository.host)
    async with GitHub(run.repository.host, token) as github:
        if (login := await viewer_login(github)).lower() != run.login.lower():
            raise Problem(
                f"This terminal's token is for {login}, but the run was started as {run.login}.",
                f"Use the token of {run.login} here (GH_TOKEN, or `gh auth switch`).",
            )
        with ExitStack() as locks:
            # A reloaded page's process waits for the one before it.
            await in_thread(lock_pull_request, locks, run.key, 5 if is_web else 1)
            store = await in_thread(Store, run.key)
            attached = run_events.PickerAttached(
                "web" if is_web else "open", settings.options, settings.filed_options
            )
            await in_thread(store.apply_to_run, attached)
            await in_thread(recover, Context(git, store))
            session = Session(git, store, settings, github, pace, locks)
            session.attend()
            yield session
            if store.run.picker != "aborted":
                await in_thread(store.apply_to_run, run_events.PickerClosed(is_aborted=False))


def _first_of(error: Exception) -> Exception:
    return _first_of(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
