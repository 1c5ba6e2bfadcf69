"""What needs an answer, most severe first."""

from typing import Literal

from address_review_comments.model.base import Model
from address_review_comments.model.review import SEVERITIES, Review, ReviewThread, Severity
from address_review_comments.program import NAME
from address_review_comments.reports.reading import Reading, left_out, read_work, readable
from address_review_comments.reports.scope import Report, Request, listed, open_scope, unavailable
from address_review_comments.text import count
from address_review_comments.triage.items import (
    ItemState,
    SuggestedAction,
    newest_comment,
    state_of,
    suggested_action,
)


class Reply(Model):
    author: str
    body: str


class Item(Model):
    id: str
    pull_request: int
    path: str | None
    line: int | None
    author: str
    severity: Severity
    suggested_action: SuggestedAction
    has_thread: bool
    url: str
    body: str
    replies: list[Reply]
    state: ItemState
    is_outdated: bool
    same_lines_as: list[str]
    # The last of `replies` that the user did not write, which `suggested_action` follows.
    newest_reply: Reply | None
    # Why it counts as answered, though nobody has answered it.
    set_aside: Literal["information", "skipped"] | None = None


class Triage(Report):
    items: list[Item]
    # Set when a tool's result had to be cut: the `offset` that gives the rest.
    next_offset: int | None = None


async def triage(request: Request, *, include_done: bool = False) -> Triage:
    async with open_scope(request) as scope:
        found = await scope.each(await scope.numbers(), read_work, scope.settings, include_done)
    readings = readable(found)
    items = [item_from(item, one.review) for one in readings.values() for item in one.waiting]
    if include_done:
        items += [item for one in readings.values() for item in _not_waiting(one)]
    items.sort(key=lambda item: (item.state != "open", SEVERITIES.index(item.severity)))
    return Triage(
        repository=scope.repository.full_name,
        items=items,
        next_steps=[*_next_steps(items, readings), *left_out(readings.values())],
        warnings=[*scope.settings.warnings, *unavailable("The review", found)],
    )


def _not_waiting(reading: Reading) -> list[Item]:
    aside = {"skipped": reading.skipped, "information": reading.work.information}
    return [
        item_from(item, reading.review).but(
            state="answered", suggested_action="none", set_aside=why
        )
        for why, items in aside.items()
        for item in items
    ] + [item_from(item, reading.review) for item in reading.done]


def item_from(item: ReviewThread, review: Review) -> Item:
    first, *replies = item.comments
    newest = newest_comment(item, review.login)
    return Item(
        id=item.id,
        pull_request=review.pull_request.number,
        path=item.path,
        line=item.lines[1] if item.lines else None,
        author=first.author,
        severity=item.severity,
        suggested_action=suggested_action(item, review.login),
        has_thread=item.kind == "thread",
        url=item.url,
        body=first.body,
        replies=[Reply(author=reply.author, body=reply.body) for reply in replies],
        state=state_of(item, review.login),
        is_outdated=item.is_outdated,
        same_lines_as=item.same_lines_as,
        newest_reply=None if newest is first else Reply(author=newest.author, body=newest.body),
    )


def _next_steps(items: list[Item], readings: dict[int, Reading]) -> list[str]:
    numbers, work = list(readings), [one.work for one in readings.values()]
    waiting = [item for item in items if item.state == "open"]
    with_work = {item.pull_request for item in waiting}
    if first := next((number for number in numbers if number in with_work), None):
        verb = "needs" if len(waiting) == 1 else "need"
        steps = [f"{count(len(waiting), 'item')} {verb} an answer; start with `{NAME} {first}`."]
    else:
        resolved = sum(
            thread.is_resolved for one in readings.values() for thread in one.review.threads
        )
        why = f"{count(resolved, 'thread')} resolved" if resolved else "no reviewer is waiting"
        steps = [f"Nothing on {listed(numbers)} needs an answer: {why}."]
    if awaiting := sum(found.awaiting_reviewer for found in work):
        steps.append(f"You have the last word in {count(awaiting, 'open thread')}.")
    return steps
