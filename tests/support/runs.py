"""The one driver of a run. It uses the controller and the view, as the screen does."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial

from pydantic import SecretStr

from address_review_comments.agent.presets import resolve_agent
from address_review_comments.git.runner import Git
from address_review_comments.journal.runs import latest_run
from address_review_comments.model import events
from address_review_comments.model.record import Draft, Proposal, Turn
from address_review_comments.publish.pacing import Pace
from address_review_comments.run.draft.worker import Worker
from address_review_comments.session import attached_session, standalone_session
from address_review_comments.settings import load_settings
from tests.support.agent import ThreadWorker
from tests.support.basics import PATIENCE_SECONDS, eventually
from tests.support.script import FOOTER

QUICK = Pace(
    between_writes=0,
    between_looks=0.05,
    before_absence_counts=0.3,
    watching=0.05,
    stopwatch=lambda: 0,  # so that a summary reads the same on a slow machine
)
REPLY = "Fixed." + FOOTER


class Driver:
    def __init__(self, session):
        self.session, self.controller = session, session.controller
        self.task = asyncio.create_task(session.run())

    @property
    def view(self):
        return self.controller.view()

    def record(self, thread):
        return self.view.records[getattr(thread, "id", thread)]

    async def until(self, condition):
        def holds():
            if self.task.done():
                self.task.result()
            return condition()

        def describe():
            states = [
                (r.id, str(r.state), r.message) for r in self.view.records if r.state != "resolved"
            ]
            return f"{states} {self.view.hold}"

        return await eventually(holds, describe, every=0.015)

    async def done(self, command):
        """Whether a command of the controller's was carried out."""
        await self.until(command.done)
        return command.result()

    async def state(self, thread, state):
        await self.until(lambda: self.record(thread).state == state)
        return self.record(thread)

    async def checkpoint(self, thread):
        return await self.until(lambda: self.view.checkpoints.get(self.record(thread).id))

    async def decide(self, thread, action, instructions=""):
        checkpoint = await self.checkpoint(thread)
        assert await self.done(self.controller.decide(checkpoint, action, instructions))
        return checkpoint

    async def comes_back(self, thread):
        """The reason that its checkpoint gives."""
        return (await self.checkpoint(thread)).record.message

    async def held(self):
        return (await self.until(lambda: self.view.hold)).reason

    async def settle(self):
        await self.until(lambda: self.session.is_settled)

    async def summary(self, condition=lambda summary: True):
        await self.until(lambda: (summary := self.view.summary) and condition(summary))
        return self.view.summary

    async def undo(self, thread=None):
        """Whether it was in time. With no thread, the last decision."""
        item_id = self.record(thread).id if thread else self.view.last_decided
        return await self.done(self.controller.undo(item_id))

    async def outgoing(self):
        """What `p` shows, once its commits are made or have failed."""
        self.controller.want_to_send(True)

        def is_worked_out():
            shown = self.controller.commands.is_idle and self.view.outgoing
            return shown and (shown.is_ready or shown.build) and shown

        shown = await self.until(is_worked_out)
        self.controller.want_to_send(False)
        return shown

    async def send(self, shown=None, *, may_force=False):
        """`p` and Enter. Gives why the Send stopped, or None if it came to its end."""
        shown = shown or await self.outgoing()
        assert shown.is_ready, shown.build.failure
        self.controller.send(shown, may_force=may_force)
        await self.until(lambda: not self.view.is_sending)
        return self.view.send_news

    async def finish(self):
        self.controller.end()
        return await asyncio.wait_for(self.task, PATIENCE_SECONDS)

    async def abort(self):
        self.controller.abort()
        return await asyncio.wait_for(self.task, PATIENCE_SECONDS)


def open_session(script, pace=QUICK, *, acp=False, **flags):
    """With `acp`, the agent is a real process, which proposes through another."""
    git, token = Git(script.project.clone), SecretStr(script.project.github.token)
    new_worker = partial(ThreadWorker, script.path)
    if flags.get("agent") == "none":
        new_worker = None
    elif acp:
        new_worker = partial(Worker, resolve_agent(script.command), checkout=git.root, token=token)
    return standalone_session(
        git, load_settings(git.root, flags), "42", new_worker, token, pace=pace
    )


@asynccontextmanager
async def driving(session):
    """Leaving the block without `finish` or `abort` stops the run where it stands."""
    driver = Driver(session)
    try:
        yield driver
    finally:
        driver.task.cancel()
        await asyncio.gather(driver.task, return_exceptions=True)


@asynccontextmanager
async def running(script, pace=QUICK, **flags):
    async with open_session(script, pace, **flags) as session, driving(session) as driver:
        yield driver


@asynccontextmanager
async def drafted(script, pace=QUICK, follow_up=None, **flags):
    """Every draft is ready at the start, with no change: for what comes after the decision."""
    proposal = Proposal("So it is.", "Fixed.", "resolve", "Fix it", follow_up)
    draft = Draft(proposal, Turn("scripted-agent", submitted=proposal))
    async with open_session(script, pace, **flags) as session:
        session.store.apply_all(
            lambda records: [
                (record.id, events.Drafted(draft))
                for record in records.in_state("queued")
                if record.draft is None
            ]
        )
        async with driving(session) as driver:
            yield driver


@asynccontextmanager
async def attached(project):
    git = Git(project.clone)
    opening = attached_session(git, load_settings(git.root), latest_run(git.root), pace=QUICK)
    async with opening as session, driving(session) as driver:
        yield driver
        if not driver.task.done():
            await driver.finish()
