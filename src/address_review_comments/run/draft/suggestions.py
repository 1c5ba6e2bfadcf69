"""Drafts that need no agent: a reviewer's suggestion, applied as it stands."""

import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from address_review_comments.git.commits import own_subject, with_trailers
from address_review_comments.git.places import Place, place_of
from address_review_comments.git.refs import keep_change
from address_review_comments.git.suggestions import with_suggestions
from address_review_comments.model import events
from address_review_comments.model.change import Change
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import Draft, Proposal, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.run.context import Context
from address_review_comments.run.layout import Placed, layout_of
from address_review_comments.run.replay import with_code_edits
from address_review_comments.text import one_line
from address_review_comments.triage.suggestions import suggestion_in

_Edit = tuple[Place, list[str]]

_CANNOT_APPLY = "Its suggestion cannot be applied as it stands to the file as that is now."


def awaiting_suggestion(records: Records) -> list[Record]:
    return records.those(_awaits_suggestion)


def _awaits_suggestion(record: Record) -> bool:
    is_wanted = record.state == State.QUEUED and record.applies_suggestion is not None
    return is_wanted and not (record.needs_screening or record.user_is)


def draft_suggestions(context: Context) -> None:
    """One draft for each reviewer, of the suggestions that wait. What fails goes to the agent."""
    store, groups = context.store, defaultdict(list)
    if not awaiting_suggestion(store.records):
        return
    with context.locked("lines"):
        for record in awaiting_suggestion(store.records):
            found = suggestion_in(record.item)
            is_shared = found and record.applies_suggestion == "together"
            groups[found.comment.author if found and is_shared else record.id].append(record)
        for group in groups.values():
            # If the user was first, whatever still waits is drafted next time.
            store.apply_all(partial(_unless_moved, group, list(_drafted(context, group))))


def is_the_suggestion(context: Context, item: ReviewThread, placed: Placed) -> bool | None:
    """Whether the change is exactly the item's suggestion. None if it has none."""
    if suggestion_in(item) is None:
        return None
    edit = _edit_for(context, item, placed.old)
    return placed.new == (edit and with_suggestions(context.git, placed.old, [edit]))


def _unless_moved(group: list[Record], happened: Happened, now: Records) -> Happened:
    return happened if all(now[record.id] == record for record in group) else ()


def _drafted(context: Context, group: list[Record]) -> Iterator[tuple[str, events.RecordEvent]]:
    git, (run, records) = context.git, context.store.snapshot()
    top, edits, later = layout_of(git, run, records).top, dict[str, _Edit](), []
    for record in group:
        edit = _edit_for(context, record.item, top) if run.is_open else None
        if edit and any(_overlap(edit[0], other) for other, _ in edits.values()):
            later.append(record.id)
        elif edit and with_suggestions(git, top, [edit]):
            edits[record.id] = edit
    for record in group:
        if record.id in later:
            yield record.id, events.SuggestionWanted("alone")
        elif record.id not in edits:
            yield record.id, events.SuggestionWanted(None)
            yield record.id, events.Noted(_CANNOT_APPLY)
    if taken := [record for record in group if record.id in edits]:
        lead, *others = taken
        tree = with_suggestions(git, top, edits.values()) or top
        for record in taken:
            tree = with_code_edits(git, record, tree)
        message = _message(run, taken, edits[lead.id][0])
        change = keep_change(git, run.key, run.base.commit, Change(top, tree, time.time()), message)
        yield lead.id, events.Drafted(_draft(message), change)
        yield from ((other.id, events.Joined(lead.id, _draft(""))) for other in others)


def _edit_for(context: Context, item: ReviewThread, tree: str) -> _Edit | None:
    found = suggestion_in(item)
    place = found and place_of(context.git, item, context.store.run.pull_request.head_sha, tree)
    return (place, found.lines) if found and place and place.is_intact else None


def _overlap(one: Place, other: Place) -> bool:
    return one.path == other.path and one.first <= other.last and other.first <= one.last


def _draft(message: str) -> Draft:
    return Draft(Proposal("", "", "resolve", message), source="suggestion")


def _message(run: Run, group: list[Record], place: Place) -> str:
    found = suggestion_in(group[0].item)
    assert found is not None
    what = (
        f"suggestion to {one_line(place.path)}" if len(group) == 1 else f"{len(group)} suggestions"
    )
    subject = own_subject(run.style, f"Apply {one_line(found.comment.author)}'s {what}")
    author = found.comment.co_author
    return with_trailers(subject, [author and f"Co-authored-by: {author}"])
