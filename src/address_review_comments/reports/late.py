"""What reviewers left on the user's pull requests that are merged already."""

from datetime import UTC, datetime, timedelta

from address_review_comments.github.reports import merged_since
from address_review_comments.model.review import SEVERITIES
from address_review_comments.program import NAME
from address_review_comments.reports.reading import left_out, read_work, readable
from address_review_comments.reports.scope import Request, listed, open_scope, unavailable
from address_review_comments.reports.triage import Triage, item_from
from address_review_comments.text import count


async def late(request: Request, *, days: int) -> Triage:
    async with open_scope(request) as scope:
        since = datetime.now(UTC) - timedelta(days=days)
        merged_at = await merged_since(scope.github, scope.repository, since)
        found = await scope.each(sorted(merged_at), read_work, scope.settings)
    readings = readable(found)
    items = [
        item_from(item, reading.review)
        for number, reading in readings.items()
        for item in reading.waiting
        # What has no thread cannot be resolved, so merging is taken as its answer.
        if item.kind == "thread" or item.comments[0].created_at >= merged_at[number]
    ]
    items.sort(key=lambda item: SEVERITIES.index(item.severity))
    name, period = scope.repository.full_name, f"in the last {count(days, 'day')}"
    if items:
        step = f"A merged pull request can still be answered: `{NAME} {items[0].pull_request}`."
    elif readings:
        step = f"Nothing is left unanswered on {listed(list(readings))}, merged {period}."
    else:
        step = f"No pull request of yours was merged into {name} {period}."
    return Triage(
        repository=name,
        items=items,
        next_steps=[step, *left_out(readings.values())],
        warnings=[*scope.settings.warnings, *unavailable("The review", found)],
    )
