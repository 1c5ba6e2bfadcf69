"""Getting one approval onto GitHub, exactly once."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from address_review_comments.errors import Problem
from address_review_comments.github.failures import NoAnswer, RateLimited, Unreachable
from address_review_comments.journal.records import Decision, FollowUp, Record, State, Write
from address_review_comments.models import ReviewThread
from address_review_comments.publish.freshness import News, news_since
from address_review_comments.publish.pacing import Pacer
from address_review_comments.publish.writes import Place, Posted, Writes
from address_review_comments.workflow.board import Board
from address_review_comments.workflow.checkpoints import Approval
from address_review_comments.workflow.lifecycle import is_answered, move, returned
from address_review_comments.workflow.opening import PENDING_REVIEW
from address_review_comments.workflow.recovery import NEVER_SENT, NOT_RESOLVED

_MOST_SENDS = 3


class _Outdated(Exception):
    def __init__(self, news: News) -> None:
        self.news = news


@dataclass(frozen=True)
class Delivery:
    board: Board
    writes: Writes
    pacer: Pacer
    # As the user saw it.
    thread: ReviewThread

    @property
    def record(self) -> Record:
        return self.board.ledger[self.thread.id]

    async def deliver(self, approval: Approval) -> None:
        try:
            await self._post(approval)
            if approval.resolves:
                await self._resolve()
        except _Outdated as outdated:
            self._after_news(outdated.news)
        except Problem as problem:
            self._after_refusal(problem)

    async def check_earlier_send(self) -> None:
        """For a write that an earlier process recorded. This only reads."""
        await self._has_arrived()
        decision = self.record.decision
        if not is_answered(self.record):
            self._update(lambda now: returned(now, NEVER_SENT))
        elif decision and decision.action == "resolve" and self.thread.has_thread:
            self._update(lambda now: returned(now, NOT_RESOLVED))

    async def _post(self, approval: Approval) -> None:
        reply = approval.checkpoint.reply
        if is_answered(self.record):
            self._move(State.POSTED)
            return
        if reply.issue and self.record.issue_number is None:
            await self._create_issue(reply.issue)
        if body := reply.body(str(self.record.commit), f"#{self.record.issue_number}"):
            await self._send_once("reply", body, lambda _: self.writes.reply(self.thread, body))

    async def _create_issue(self, issue: FollowUp) -> None:
        labels = []
        for name in issue.labels:
            label = await self.pacer.read(partial(self.writes.label_id, name))
            if label is None:
                self._drop_label(name)
                raise Problem(f"The repository has no label {name!r}.", "It is now left out.")
            labels.append(label)
        await self._send_once(
            "issue", issue.body, lambda place: self.writes.create_issue(place, issue, labels)
        )

    async def _send_once(
        self, kind: Literal["reply", "issue"], body: str, send: Callable[[Place], Awaitable[Posted]]
    ) -> None:
        for _ in range(_MOST_SENDS):
            try:
                posted = await self._send(kind, body, send)
            except NoAnswer as problem:
                failure = problem.cause
            else:
                if not posted.is_pending:
                    return self._record(posted)
                if await self._has_arrived():
                    return None
                raise Problem(
                    "Your pending review was discarded, with the reply.", "Confirm again."
                )
            write = self.record.write
            assert write is not None
            self._move(State.SENDING, f"{failure} Checking.", write=write.but(at=time.time()))
            if await self._has_arrived():
                return None
        raise Problem(
            f"It was sent {_MOST_SENDS} times and did not arrive. {failure}", "Try later."
        )

    async def _send(
        self, kind: Literal["reply", "issue"], body: str, send: Callable[[Place], Awaitable[Posted]]
    ) -> Posted:
        """After NoAnswer the write stays recorded; after any other failure it did not happen."""
        while True:
            await self.pacer.before_write()
            place = await self._look_at_thread(for_reply=True)
            if kind == "issue":
                place = await self._look("issue")
            earlier = [posted.id for posted in place.own]
            write = Write(kind=kind, body=body, at=time.time(), earlier_ids=earlier)
            self._move(State.SENDING, write=write)
            try:
                return await self.pacer.write(partial(send, place))
            except NoAnswer:
                raise
            except Problem as problem:
                self._move(State.COMMITTED, write=None)
                if not isinstance(problem, RateLimited | Unreachable):
                    raise
                await self.pacer.wait_out(problem)

    async def _has_arrived(self) -> bool:
        """Settle the recorded write, one way or the other."""
        write, pace = self.record.write, self.pacer.pace
        while write is not None:
            # abs(): a clock that was set back must not make this wait for hours.
            is_overdue = abs(time.time() - write.at) >= pace.before_absence_counts
            try:
                place = await self._look(write.kind)
            except Problem as problem:
                await self.pacer.hold(f"Cannot tell whether a reply has arrived. {problem}")
                continue
            for posted in place.own:
                if posted.id not in write.earlier_ids and _same(posted.body, write.body):
                    self._record(posted)
                    return True
            if place.has_pending_review:
                await self.pacer.hold(PENDING_REVIEW)
                continue
            self.pacer.go_on()
            if is_overdue:
                break
            await asyncio.sleep(pace.between_looks)
        self._move(State.COMMITTED, write=None)
        return False

    async def _resolve(self) -> None:
        """Resolving twice is harmless, so an unknown outcome is simply tried again."""
        unanswered = 0
        while True:
            await self.pacer.before_write()
            place = await self._look_at_thread(for_reply=False)
            try:
                if place.thread and not place.thread.is_resolved:
                    await self.pacer.write(lambda: self.writes.resolve(self.thread))
                return self._move(State.RESOLVED)
            except (RateLimited, Unreachable) as problem:
                await self.pacer.wait_out(problem)
            except NoAnswer:
                unanswered += 1
                if unanswered == _MOST_SENDS:
                    raise

    async def _look_at_thread(self, *, for_reply: bool) -> Place:
        # Finding it resolved is no news to someone who only wants it resolved.
        shown = self.thread if for_reply else self.thread.but(is_resolved=True)
        while True:
            place = await self._look("reply")
            if news := news_since(shown, place, self.record, self.board.run.login):
                raise _Outdated(news)
            if (
                self.thread.has_thread
                and self.board.run.has_pending_review
                and not place.has_pending_review
            ):
                self.board.ledger.update_run(has_pending_review=False)
            if not (for_reply and place.has_pending_review):
                self.pacer.go_on()
                return place
            await self.pacer.hold(PENDING_REVIEW)

    async def _look(self, kind: Literal["reply", "issue"]) -> Place:
        return await self.pacer.read(lambda: self.writes.look(self.thread, kind))

    def _record(self, posted: Posted) -> None:
        if posted.issue_number is not None:
            self._move(State.COMMITTED, write=None, issue_number=posted.issue_number)
        else:
            self._move(State.POSTED, write=None, reply_id=posted.id, reply_url=posted.url)

    def _after_news(self, news: News) -> None:
        if is_answered(self.record):
            # The record keeps the thread as it was, so that what was written counts as new work.
            left_open = Decision(action="post", is_delivered=True)
            self._move(State.POSTED, f"{news.what}, so it was left open.", decision=left_open)
        else:
            note = f"{news.what}. Nothing was posted; decide again."
            self._update(lambda now: returned(now, note, thread=news.thread))

    def _after_refusal(self, problem: Problem) -> None:
        if is_answered(self.record):
            self._move(State.POSTED, f"Replied, not resolved. {problem}")
        else:
            self._update(lambda now: returned(now, f"Nothing was posted. {problem}"))

    def _drop_label(self, name: str) -> None:
        if (proposal := self.record.proposal) and (issue := proposal.follow_up):
            issue = issue.but(labels=[label for label in issue.labels if label != name])
            self._update(lambda now: now.but(proposal=proposal.but(follow_up=issue)))

    def _move(self, state: State, note: str | None = None, **changes: object) -> None:
        self._update(lambda now: move(now, state, note, **changes))

    def _update(self, step: Callable[[Record], Record]) -> None:
        self.board.update(self.thread.id, step)


def _same(stored: str, sent: str) -> bool:
    return stored.replace("\r\n", "\n").strip() == sent.replace("\r\n", "\n").strip()
