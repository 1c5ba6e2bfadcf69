"""Getting every reply onto GitHub inside one review, exactly once.

Each step reads what the review holds and sends what it lacks, so it can go on from any point.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.github.failures import NoAnswer, RateLimited, Unreachable
from address_review_comments.github.writes import PostedReply, ReviewContents, Writes, is_same_text
from address_review_comments.journal.store import Store
from address_review_comments.model import events, run_events
from address_review_comments.model.groups import Happened
from address_review_comments.model.records import Records
from address_review_comments.model.run import OwnReview, ReviewReply
from address_review_comments.publish.pacing import MOST_SENDS, Pacer

# How far GitHub's clock may be from ours.
_SKEW_SECONDS = 120


class ForeignReview(Problem):
    """The pending review is the user's own, or holds text of theirs."""


@dataclass(frozen=True)
class ReviewSender:
    store: Store
    writes: Writes
    pacer: Pacer

    async def settle(self) -> ReviewContents | None:
        """Our pending review. If ours has been submitted, its replies are recorded. Only reads.

        Raises ForeignReview if the pending review is not ours alone.
        """
        own = self.store.run.own_review
        review = await self._read(own.id) if own and own.id else None
        if own and review and review.state != "PENDING":
            await in_thread(self.store.apply_all, partial(_posted_in, review, own))
            await self._remember(None)
            own = review = None
        if review is None and (pending := await self.pacer.read(self.writes.pending_review_id)):
            review = await self._read(pending)
            if review and not (own and _could_be(review, own, self.pacer.pace.longest_journey)):
                raise ForeignReview(
                    "You have a pending review of your own, and GitHub allows only one.",
                    "Submit or discard it on GitHub, then send again.",
                )
            if own and review:
                await self._remember(replace(own, id=review.id, started_at=None))
        if own and review and not _holds_only(review, own):
            raise ForeignReview(
                "The pending review has text in it that was not shown here, so it is left alone.",
                "Submit or discard it on GitHub, then send again.",
            )
        self.pacer.go_on()
        return review

    async def send(self, wanted: OwnReview, before_submit: Callable[[], Awaitable[object]]) -> None:
        """If it raises, the review may be pending, and the next call goes on with it."""
        items = [*wanted.body_answers, *(reply.item_id for reply in wanted.replies)]
        misses = Counter[int | None]()
        while True:
            review = await self.settle()
            if any(self.store[key].is_answered for key in items):
                return
            try:
                if review is None:
                    await self._start(wanted)
                else:
                    await self._fill(review, wanted, before_submit)
            except (RateLimited, Unreachable) as problem:
                await self.pacer.wait_out(problem)
            except NoAnswer:
                misses[progress := len(review.comments.nodes) if review else None] += 1
                if misses[progress] == MOST_SENDS:
                    raise

    async def discard(self) -> None:
        """Delete our pending review, for which no reply is left."""
        if review := await self.settle():
            await self._write(partial(self.writes.delete_review, review.id), _is_gone)
        await self._remember(None)

    async def _start(self, wanted: OwnReview) -> None:
        async def start() -> None:
            earlier = self.store.run.own_review
            # An id that is kept still names our review, should that only be slow to show.
            kept = earlier.id if earlier else None
            await self._remember(replace(wanted, id=kept, started_at=time.time()))
            started = await self.writes.start_review(wanted.body)
            await self._remember(replace(wanted, id=started.id))

        await self._write(start, lambda review: review is not None)

    async def _fill(
        self,
        review: ReviewContents,
        wanted: OwnReview,
        before_submit: Callable[[], Awaitable[object]],
    ) -> None:
        """It is submitted only once it has been read back, with exactly what is wanted."""
        # It holds what is no longer wanted, or a write that we had given up on has landed too.
        if (lacking := _lacking(review, wanted)) is None:
            return await self._write(partial(self.writes.delete_review, review.id), _is_gone)
        await self._remember(replace(wanted, id=review.id))
        for reply in lacking:
            send = partial(self.writes.reply_in_review, review.id, reply)
            await self._write(send, partial(_holds, reply))
        if not lacking:
            await before_submit()
            # That took a while, in which the user may have added to the review.
            if await self.settle() == review:
                await self._write(partial(self.writes.submit_review, review.id), _is_gone)
        return None

    async def _write(
        self,
        send: Callable[[], Awaitable[object]],
        has_landed: Callable[[ReviewContents | None], bool],
    ) -> None:
        """Raises NoAnswer only for a write that has not arrived, and no longer will."""
        try:
            await self.pacer.write(send)
        except NoAnswer:
            deadline = time.monotonic() + self.pacer.pace.before_absence_counts
            while True:
                # Before the read: only one that began after the deadline shows an absence.
                is_overdue = time.monotonic() >= deadline
                if has_landed(await self.settle()):
                    return
                if is_overdue:
                    raise
                await asyncio.sleep(self.pacer.pace.between_looks)

    async def _read(self, review_id: str) -> ReviewContents | None:
        return await self.pacer.read(partial(self.writes.review_contents, review_id))

    async def _remember(self, own: OwnReview | None) -> None:
        await in_thread(self.store.apply_to_run, run_events.OwnReviewRecorded(own))


def _could_be(review: ReviewContents, own: OwnReview, longest_journey: float) -> bool:
    """For a review whose id we never learnt: it began when ours did, and nobody has added to it."""
    if own.started_at is None or review.comments.nodes or not is_same_text(own.body, review.body):
        return False
    after = review.created_at.timestamp() - own.started_at
    return -_SKEW_SECONDS < after < longest_journey + _SKEW_SECONDS


def _is_gone(review: ReviewContents | None) -> bool:
    return review is None


def _holds(reply: ReviewReply, review: ReviewContents | None) -> bool:
    return review is not None and any(_is(comment, reply) for comment in review.comments.nodes)


def _is(comment: PostedReply, reply: ReviewReply) -> bool:
    return comment.thread_id == reply.item_id and is_same_text(reply.body, comment.body)


def _holds_only(review: ReviewContents, own: OwnReview) -> bool:
    return is_same_text(own.body, review.body) and all(
        any(_is(comment, reply) for reply in own.replies) for comment in review.comments.nodes
    )


def _lacking(review: ReviewContents, wanted: OwnReview) -> list[ReviewReply] | None:
    """None if it holds what is no longer wanted, or holds a reply twice."""
    comments = review.comments.nodes
    lacking = [reply for reply in wanted.replies if not _holds(reply, review)]
    fits = _holds_only(review, wanted) and len(comments) + len(lacking) == len(wanted.replies)
    return lacking if fits else None


def _posted_in(review: ReviewContents, own: OwnReview, records: Records) -> Happened:
    """Whoever submitted the review, these are on GitHub now."""
    posted = {key: review for key in own.body_answers if own.body.strip() in review.body}
    found = {
        reply.item_id: comment
        for reply in own.replies
        for comment in review.comments.nodes
        if _is(comment, reply)
    }
    for item_id, each in {**posted, **found}.items():
        if not records[item_id].is_answered:
            yield item_id, events.ReplyPosted(each.id, each.url)
