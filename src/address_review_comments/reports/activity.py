"""What happened, in order, and whether bots and checks have gone quiet."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby

from address_review_comments.github.checks import read_checks
from address_review_comments.github.paging import both
from address_review_comments.github.timeline import Event, Timeline, read_timeline
from address_review_comments.reports.scope import Report, Request, open_scope, unavailable
from address_review_comments.text import count

QUIET_MINUTES = 10


class Activity(Report):
    events: list[Event]
    # None where all that could be read is quiet, but not all could be read.
    settled: bool | None


async def activity(request: Request) -> Activity:
    since = datetime.now(UTC) - timedelta(minutes=QUIET_MINUTES)
    async with open_scope(request) as scope:
        numbers = await scope.numbers()
        timelines, checks = await both(
            scope.each(numbers, read_timeline, scope.settings.bot_logins, since),
            scope.each(numbers, read_checks),
        )
    reasons = [reason for each in timelines.items() for reason in _why_not_settled(*each)] + [
        f"#{number} has {count(len(running), 'check')} still running."
        for number, found in checks.items()
        if (running := found.that_are("running"))
    ]
    unread = [*unavailable("Part of the timeline", timelines), *unavailable("The checks", checks)]
    quiet = f"Nobody has pushed and no bot has written for {QUIET_MINUTES} minutes"
    if_quiet = f"{quiet}, as far as could be read." if unread else f"{quiet}; no check is running."
    events = (event for timeline in timelines.values() for event in _condensed(timeline.events))
    return Activity(
        repository=scope.repository.full_name,
        events=sorted(events, key=lambda event: event.at),
        settled=False if reasons else None if unread else True,
        next_steps=reasons or [if_quiet],
        warnings=[*scope.settings.warnings, *unread],
    )


def _why_not_settled(number: int, timeline: Timeline) -> Iterator[str]:
    if not (timeline.events and timeline.events[-1].kind in ("merged", "closed")):
        yield from (f"#{number} awaits a review by {bot}." for bot in timeline.awaited_bots)
    last = max(timeline.pushes_and_bots, key=lambda event: event.at, default=None)
    if last and (minutes := (datetime.now(UTC) - last.at) // timedelta(minutes=1)) < QUIET_MINUTES:
        verb = "pushed to" if "push" in last.kind else "wrote on"
        yield f"{last.actor} {verb} #{number} {count(max(0, minutes), 'minute')} ago."


def _condensed(events: list[Event]) -> list[Event]:
    """Join a push's commits and repeated events, and drop the closing that follows a merge."""
    condensed: list[Event] = []
    for (kind, _, _), group in groupby(
        events, lambda one: (one.kind, one.actor, one.kind != "push" and one.detail)
    ):
        *earlier, last = group
        if kind == "push" and earlier:
            last = last.but(detail=f"{last.detail} (and {count(len(earlier), 'commit')} before)")
        elif earlier:
            last = last.but(detail=f"{last.detail} ({len(earlier) + 1} times)".strip())
        if not (kind == "closed" and condensed and condensed[-1].kind == "merged"):
            condensed.append(last)
    return condensed
