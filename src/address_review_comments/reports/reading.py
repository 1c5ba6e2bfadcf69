"""A pull request's review, as a run would read it."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from address_review_comments.errors import Problem
from address_review_comments.github.client import GitHub
from address_review_comments.github.failures import Forbidden
from address_review_comments.github.fetch import read_review
from address_review_comments.journal.runs import resolved_items, settled_here, unsent_decisions
from address_review_comments.model.review import Repository, Review, ReviewThread
from address_review_comments.program import NAME
from address_review_comments.settings import Settings
from address_review_comments.text import count
from address_review_comments.triage.changes import is_work_again
from address_review_comments.triage.items import WorkItems, state_of, work_items

# At 100, a batch of fifty would ask for more nodes than GitHub allows a query.
_PAGE_SIZE = 80


@dataclass(frozen=True)
class Reading:
    review: Review
    work: WorkItems
    # `work.items`, in three parts.
    waiting: list[ReviewThread]
    skipped: list[ReviewThread]
    done: list[ReviewThread]
    # The ids of the items that the user has decided, and not sent.
    unsent: set[str]
    problem: None = None


@dataclass(frozen=True)
class Refused:
    problem: Problem


async def read_work(
    github: GitHub, repository: Repository, number: int, settings: Settings, done_too: bool = False
) -> Reading | Refused:
    """Read and sort one review. A refusal is returned, so the other pull requests go on."""
    try:
        review = await read_review(github, repository, number, settings.bot_logins, _PAGE_SIZE)
    except Forbidden as refusal:
        return Refused(refusal)
    settled = await asyncio.to_thread(settled_here, repository, number)
    own, resolved = settings.author_comments, resolved_items(settled)
    work = work_items(review, author_comments=own, include_done=done_too, resolved_here=resolved)
    unsent = await asyncio.to_thread(unsent_decisions, repository, number)
    reading = Reading(review, work, [], [], [], unsent)
    for item in work.items:
        record = settled.get(item.id)
        still_holds = record and not is_work_again(record.item, item, review.login)
        # A thread that was resolved here and is open on GitHub has been opened again.
        is_done = (
            still_holds and item.id in resolved and (item.is_reopened or item.kind != "thread")
        )
        if is_done or state_of(item, review.login) != "open":
            reading.done.append(item)
        elif still_holds and item.id not in resolved:
            reading.skipped.append(item)
        else:
            reading.waiting.append(item)
    return reading


def set_aside(readings: Collection[Reading]) -> list[str]:
    """A sentence on the items that are skipped or for information, if there are any."""
    counts = {
        "for information": sum(len(one.work.information) for one in readings),
        "that you skipped": sum(len(one.skipped) for one in readings),
    }
    parts = [f"{count(number, 'item')} {which}" for which, number in counts.items() if number]
    return (
        [f"Not counted: {' and '.join(parts)}, listed by `{NAME} triage --all`."] if parts else []
    )


def left_out(readings: Collection[Reading]) -> list[str]:
    """The sentence of `set_aside`, and those on what is not listed at all."""
    return set_aside(readings) + [
        f"#{one.review.pull_request.number}: {note}" if len(readings) > 1 else note
        for one in readings
        for note in one.work.notes
    ]


def readable(found: dict[int, Reading | Refused]) -> dict[int, Reading]:
    """The reviews that were read. Raises if none was, or it would seem that nothing waits."""
    read = {number: one for number, one in found.items() if isinstance(one, Reading)}
    if not read and (first := next(iter(found.values()), None)) and first.problem:
        raise first.problem
    return read
