"""A standalone agent's turn on one item: the prompt, and what it does until it has proposed."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from address_review_comments.agent.events import (
    AgentEvent,
    PermissionAsked,
    ToolCalled,
    UsageReported,
)
from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.guard.commands import refusal
from address_review_comments.journal.store import Store
from address_review_comments.model import events
from address_review_comments.model.record import RanCommand, State, Turn
from address_review_comments.program import NAME
from address_review_comments.run.context import Context
from address_review_comments.run.draft import prompts
from address_review_comments.run.draft.brief import brief_for
from address_review_comments.run.draft.transcript import TurnEntry, with_entry
from address_review_comments.run.draft.worker import Worker
from address_review_comments.run.live import Live

_INTERRUPTED = "You interrupted the agent."
_MOST_COMMANDS = 50
_MOST_KEPT = 4000


@dataclass(frozen=True)
class Conversation:
    context: Context
    live: Live
    reply_style: str | None

    @property
    def store(self) -> Store:
        return self.context.store

    def commands(self, item_id: str) -> tuple[RanCommand, ...]:
        """What the agent has run for the item, without the call that proposed."""
        calls = (e for e in self.live.transcripts.get(item_id, ()) if isinstance(e, ToolCalled))
        return tuple(
            RanCommand(
                call.command[:_MOST_KEPT], call.status == "failed", call.output[-_MOST_KEPT:]
            )
            for call in calls
            if call.command and f"{NAME} checkpoint" not in call.command
        )[-_MOST_COMMANDS:]

    async def ask(self, worker: Worker, item_id: str) -> str | None:
        """Ask for a proposal, which arrives through the journal. Returns what went wrong."""
        worker.on_event = partial(self._take_event, worker, item_id)
        stopping = asyncio.create_task(self._stop_once_settled(worker, item_id))
        try:
            return await self._ask(worker, item_id)
        except Problem as problem:
            return str(problem)
        finally:
            stopping.cancel()
            worker.on_event = _refuse_questions

    async def _stop_once_settled(self, worker: Worker, item_id: str) -> None:
        """The user, or another item's draft, may answer the item meanwhile."""
        await self.live.updates.until(lambda: self.store[item_id].state != State.DRAFTING)
        await worker.interrupt()

    async def _ask(self, worker: Worker, item_id: str) -> str | None:
        store, agent = self.store, await worker.agent()
        named = events.TurnUpdated(Turn(agent.name, worker.id))
        record = await in_thread(store.apply, item_id, named)
        brief = await in_thread(brief_for, self.context.git, store.run, store.records, record)
        rules = prompts.rules(store.run, self.reply_style) if agent.is_fresh else None
        for prompt in (
            prompts.thread_prompt(brief, rules, has_tools=agent.has_tools),
            prompts.reminder(record, has_tools=agent.has_tools),
        ):
            if store[item_id].state != State.DRAFTING or item_id in self.live.deciding:
                return _INTERRUPTED
            if (await agent.prompt(prompt)).stop_reason == "cancelled":
                return _INTERRUPTED
            await in_thread(store.refresh)
            if (turn := store[item_id].turn) and turn.submitted:
                return None
        return "The agent ended its turn with no proposal, and again after a reminder."

    def _take_event(self, worker: Worker, item_id: str, event: AgentEvent) -> None:
        live = self.live
        if isinstance(event, UsageReported):
            live.usage = {**live.usage, worker.id: worker.usage}
        elif not isinstance(event, PermissionAsked):
            self._note(item_id, event)
        elif why := refusal(event.command or "", Path(self.store.run.artifacts)):
            event.refuse(why)
            self._note(item_id, ToolCalled(f"refused {id(event)}", why, "failed", "other"))
        else:

            def forget(_: object) -> None:
                live.questions = tuple(each for each in live.questions if each[1] is not event)

            live.questions = (*live.questions, (item_id, event))
            event.answer.add_done_callback(forget)

    def _note(self, item_id: str, entry: TurnEntry) -> None:
        known = self.live.transcripts
        self.live.transcripts = {**known, item_id: with_entry(known.get(item_id, ()), entry)}


def _refuse_questions(event: AgentEvent) -> None:
    if isinstance(event, PermissionAsked):
        event.answer.set_result(None)
