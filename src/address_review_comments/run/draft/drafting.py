"""Drafting ahead: each agent works through the queue in its workspace, while the user decides."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.model import events
from address_review_comments.model.change import Start
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import Record, State, Turn
from address_review_comments.model.records import Records
from address_review_comments.run.context import Context
from address_review_comments.run.draft.check import check_item, next_to_check
from address_review_comments.run.draft.conversation import Conversation
from address_review_comments.run.draft.queue import next_for_agent
from address_review_comments.run.draft.suggestions import awaiting_suggestion, draft_suggestions
from address_review_comments.run.draft.turns import end_turn, start_turn
from address_review_comments.run.draft.updates import awaiting_merge, merge_base_branch
from address_review_comments.run.draft.worker import Worker
from address_review_comments.run.live import Live
from address_review_comments.run.replay import replay_drafts

# A missing login would otherwise stall every item in turn.
_FAILURES_BEFORE_PAUSE = 2

# Held for each turn and its check. The inbox's runs wait here for one another.
TurnLimit = Callable[[], AbstractAsyncContextManager[object]]


class Drafting:
    def __init__(
        self, context: Context, live: Live, workers: Sequence[Worker], reply_style: str | None
    ) -> None:
        self._context, self._store, self._live = context, context.store, live
        self._workers = workers
        self._conversation = Conversation(context, live, reply_style)
        # The items that are being drafted or checked now.
        self._busy: set[str] = set()
        self._paused_workers = 0

    @property
    def is_idle(self) -> bool:
        """Whether the agents have done all that they can do without the user."""
        run, records = self._store.run, self._store.records
        can_go_on = records.count(State.QUEUED) and self._paused_workers < len(self._workers)
        return not (run.may_run and (can_go_on or records.count(State.DRAFTING, State.CHECKING)))

    async def work(self, limit: TurnLimit = nullcontext) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._draft_suggestions())
            tasks.create_task(self._merge_base_branch())
            tasks.create_task(self._check_other_changes())
            for worker in self._workers:
                tasks.create_task(self._work_as(worker, limit))

    async def _draft_suggestions(self) -> None:
        while await self._live.updates.until(lambda: awaiting_suggestion(self._store.records)):
            await in_thread(draft_suggestions, self._context)

    async def _merge_base_branch(self) -> None:
        store = self._store
        while await self._live.updates.until(lambda: awaiting_merge(store.run, store.records)):
            with self._context.pool.lease() as workspace:
                await merge_base_branch(self._context, workspace)

    async def _check_other_changes(self) -> None:
        """Those that no agent has just made: suggestions, the user's edits, and replays."""
        store, live = self._store, self._live

        def due() -> str | None:
            layout = live.layout
            return next_to_check(store.run, store.records, layout, self._busy) if layout else None

        while item_id := await live.updates.until(due):
            with self._context.pool.lease() as workspace:
                await live.updates.run_until(
                    check_item(self._context, workspace, item_id),
                    lambda: not store[item_id].is_stacked,
                )

    async def _work_as(self, worker: Worker, limit: TurnLimit) -> None:
        store, updates, failures = self._store, self._live.updates, 0
        while await updates.until(lambda: self._next_for(worker, store.records)):
            async with limit():
                if not (item_id := await in_thread(self._claim, worker)):
                    continue
                self._busy.add(item_id)
                await self._draft(worker, item_id)
                # Here, so that the agent mends a failure before it builds anything else on it.
                await check_item(self._context, worker.workspace, item_id)
            self._busy.discard(item_id)
            updates.notify()
            failures = failures + 1 if store[item_id].state == State.STALLED else 0
            if failures >= _FAILURES_BEFORE_PAUSE:
                await self._until_dealt_with(item_id)

    async def _until_dealt_with(self, item_id: str) -> None:
        self._paused_workers += 1
        await self._live.updates.until(lambda: self._store[item_id].state != State.STALLED)
        self._paused_workers -= 1

    def _next_for(self, worker: Worker, records: Records) -> Record | None:
        others = {each.id for each in self._workers if each is not worker}
        return next_for_agent(records, self._store.run, others)

    def _claim(self, worker: Worker) -> str | None:
        claimed = []

        def plan(records: Records) -> Happened:
            if record := self._next_for(worker, records):
                claimed.append(record.id)
                # An agent that is no preset has no name until it has started.
                turn = Turn(worker.command.name or "The agent", worker.id)
                yield record.id, events.TurnStarted(turn)

        # A change that no longer applies is given up first, so that the agent is told.
        replay_drafts(self._context)
        self._store.apply_all(plan)
        return next(iter(claimed), None)

    async def _draft(self, worker: Worker, item_id: str) -> None:
        try:
            start = await start_turn(self._context, worker.workspace, item_id)
            try:
                failure = await self._conversation.ask(worker, item_id)
            except asyncio.CancelledError:
                await self._keep_proposal(worker, item_id, start)
                raise
            await in_thread(self._end_turn, worker, item_id, start, failure)
        except Problem as problem:
            if self._store[item_id].turn:
                await in_thread(self._store.apply, item_id, events.DraftFailed(str(problem)))

    async def _keep_proposal(self, worker: Worker, item_id: str, start: Start) -> None:
        """The run is ending. What the agent has handed in is a draft, though its turn went on."""
        await worker.close()
        await in_thread(self._store.refresh)
        if (turn := self._store[item_id].turn) and turn.submitted:
            await asyncio.gather(
                in_thread(self._end_turn, worker, item_id, start, None), return_exceptions=True
            )

    def _end_turn(self, worker: Worker, item_id: str, start: Start, failure: str | None) -> None:
        commands = self._conversation.commands(item_id)
        workspace = worker.workspace
        end_turn(self._context, workspace, item_id, start, workspace.read(), failure, commands)
