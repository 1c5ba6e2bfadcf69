"""Keeping the items' places up to date for the screen, as drafts and commits move their lines."""

from contextlib import suppress

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.places import Place, has_moved, place_of
from address_review_comments.model.record import UNDECIDED, State
from address_review_comments.run.context import Context
from address_review_comments.run.layout import Layout
from address_review_comments.run.live import Live


async def follow_places(context: Context, live: Live) -> None:
    store, seen = context.store, object()

    def inputs() -> object:
        return live.layout, store.run.pull_request.head_sha, len(store.records.listed)

    while layout := await live.updates.until(lambda: (inputs() != seen and live.layout) or None):  # noqa: B023
        seen = inputs()
        with suppress(Problem):  # the places that GitHub gives serve meanwhile
            live.places = await in_thread(_places, context, layout)


def _places(context: Context, layout: Layout) -> dict[str, Place]:
    """An item with a change is placed in the code beneath it, as the left side of its diff is."""
    git, (run, records) = context.git, context.store.snapshot()
    head, places = run.pull_request.head_sha, {}
    open_ones = records.in_state(*UNDECIDED, State.SKIPPED)
    for record in sorted(open_ones, key=lambda record: record.item.path or ""):
        placed, item = layout.placed.get(record.lead or record.id), record.item
        now = placed.old if placed else layout.top
        if has_moved(git, item, head, now) and (place := place_of(git, item, head, now)):
            places[item.id] = place
    return places
