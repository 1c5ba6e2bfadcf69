"""Resolving threads, several to a request, without closing one over somebody's words."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.github.failures import NoAnswer, NotFound, RateLimited
from address_review_comments.github.writes import THREADS_PER_REQUEST, Writes
from address_review_comments.journal.store import Store
from address_review_comments.model import events
from address_review_comments.model.record import State
from address_review_comments.model.review import Review
from address_review_comments.publish.pacing import Pacer
from address_review_comments.triage.threads import new_requests


@dataclass(frozen=True)
class Resolver:
    store: Store
    writes: Writes
    pacer: Pacer
    read_review: Callable[[], Awaitable[Review]]

    async def resolve(self, item_ids: Sequence[str], review: Review) -> None:
        """`review` has been read since the replies were posted."""
        for item_id, why in self._written_in(item_ids, review).items():
            await self._apply(item_id, events.LeftOpen(f"{why}, so it was left open."))
        is_open = {thread.id for thread in review.threads if not thread.is_resolved}
        owed = [
            key for key in item_ids if self.store[key].state in (State.SENDING, State.RESOLVING)
        ]
        for item_id in (key for key in owed if key not in is_open):
            await self._apply(item_id, events.Resolved())
        owed = [key for key in owed if key in is_open]
        for start in range(0, len(owed), THREADS_PER_REQUEST):
            await self._resolve_batch(owed[start : start + THREADS_PER_REQUEST])
        if resolved := [key for key in owed if self.store[key].state == State.RESOLVED]:
            # A request that landed in between would be hidden by the resolve.
            for item_id, why in self._written_in(resolved, await self.read_review()).items():
                await self.pacer.write_harmless(partial(self.writes.unresolve, item_id))
                await self._apply(item_id, events.LeftOpen(f"{why}, so it was opened again."))

    async def _resolve_batch(self, item_ids: list[str]) -> None:
        """Resolving twice is harmless, so an unknown outcome is simply tried again."""
        outcomes: dict[str, Problem | None] = {}

        async def send() -> None:
            left = [key for key in item_ids if outcomes.get(key, True)]
            outcomes.update(await self.writes.resolve_threads(left))
            for problem in outcomes.values():
                if isinstance(problem, NoAnswer | RateLimited):
                    raise problem

        try:
            await self.pacer.write_harmless(send)
        except Problem as problem:
            outcomes = dict.fromkeys(item_ids, problem) | outcomes
        for item_id, failure in outcomes.items():
            if failure is None or isinstance(failure, NotFound):
                await self._apply(item_id, events.Resolved())
            elif self.store[item_id].is_answered:
                await self._apply(
                    item_id, events.ResolveFailed(f"Replied, not resolved. {failure}")
                )
            else:
                await self._apply(item_id, events.Returned(f"It was not resolved. {failure}"))

    def _written_in(self, item_ids: Sequence[str], review: Review) -> dict[str, str]:
        """The threads in which somebody has asked for more since the user saw them."""
        threads, found = {thread.id: thread for thread in review.threads}, {}
        for record in (self.store[key] for key in item_ids if key in threads):
            new = new_requests(record.item, threads[record.id].comments, review.login)
            if new and record.state in (State.RESOLVING, State.RESOLVED):
                found[record.id] = f"{new[-1].author} wrote in the thread meanwhile"
        return found

    async def _apply(self, item_id: str, event: events.RecordEvent) -> None:
        await in_thread(self.store.apply, item_id, event)
