"""What an agent is told about an item, standalone and in a host alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from address_review_comments.git.places import Place, has_moved, place_of
from address_review_comments.git.runner import Git
from address_review_comments.model.groups import objection_to_joining
from address_review_comments.model.record import UNDECIDED, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.run.layout import layout_of
from address_review_comments.run.rounds import declined_before, rounds_in_words
from address_review_comments.text import one_line
from address_review_comments.triage.titles import one_line_of

_MOST_OTHERS = 50


@dataclass(frozen=True)
class Brief:
    record: Record
    # Where its lines are now, if that may differ from what GitHub shows.
    place: Place | None
    # The items that it is grouped with.
    members: list[Record]
    # A line for each item that has no draft, and for each that has one or is decided.
    others: list[str]
    decided: list[str]
    # A line for each that an earlier run has answered with no change.
    declined: list[str]
    # What holds for this item because of the run, such as its round.
    facts: list[str]
    # What the workspace lacks.
    notes: tuple[str, ...]


def brief_for(git: Git, run: Run, records: Records, record: Record) -> Brief:
    members, item = records.members_of(record.id), record.item
    # Those in the same file are the likeliest to make the same point.
    by_nearness = (
        r for same in (True, False) for r in records if (r.item.path == item.path) == same
    )
    open_ones = (
        r for r in by_nearness if not (r.lead or r.draft or objection_to_joining(r, record))
    )
    nearest = islice(open_ones, _MOST_OTHERS)
    drafted = (r for r in reversed(records.those(_has_outcome)) if record.id not in (r.id, r.lead))
    # The words of an outsider that the user has not cleared stay out.
    declined = [r for r in declined_before(records) if not (r.is_listed or r.needs_screening)]
    return Brief(
        record,
        _place(git, run, records, record),
        members,
        [f"{other.id} {_summary(other.item)}" for other in nearest],
        [_outcome(each) for each in islice(drafted, _MOST_OTHERS)][::-1],
        [_refusal(each) for each in declined[-_MOST_OTHERS:]],
        list(_facts(run, record)),
        run.workspace_notes,
    )


def _has_outcome(record: Record) -> bool:
    return record.draft is not None or record.state == State.SKIPPED


def _facts(run: Run, record: Record) -> Iterator[str]:
    if rounds := rounds_in_words(run.rounds):
        yield f"{rounds} The later the round, the more a bot's remark must matter."
    if record.id in run.rounds.on_own_lines:
        yield "This one is on such lines. Simplifying the earlier fix may beat adding to it."
    if run.options.draft_replies == "bots":
        yield (
            "The user writes to people in their own words. For an item in which a person has "
            "written, leave the reply empty, explain all in your analysis, and recommend `post` "
            "if the user should reply, or `resolve` if the change says it all. Propose no "
            "issue and no description."
        )


def _refusal(record: Record) -> str:
    reply = one_line(record.draft.proposal.reply)[:200] if record.draft else ""
    return f"{_summary(record.item)} → {reply or 'resolved with no reply'}"


def _place(git: Git, run: Run, records: Records, record: Record) -> Place | None:
    if record.item.lines is None:
        return None
    head, now = run.pull_request.head_sha, layout_of(git, run, records).top
    return place_of(git, record.item, head, now) if has_moved(git, record.item, head, now) else None


def _summary(item: ReviewThread) -> str:
    return f"{one_line(item.location)}, {one_line(item.reviewer)}: {one_line_of(item, 120)}"


def _outcome(record: Record) -> str:
    what = one_line(record.item.location) if record.needs_screening else _summary(record.item)
    if record.state == State.SKIPPED:
        return f"{record.id} {what} → skipped; any change for it is no longer in your files"
    reply = one_line(record.draft.proposal.reply)[:120] if record.draft else ""
    state = "drafted, not yet decided" if record.state in UNDECIDED else "approved"
    if record.change:
        change = "its change is in your files, and not pushed"
    elif record.commit:
        change = f"its change is committed as {record.commit[:7]}"
    else:
        change = f"answered by the change for {record.lead}" if record.lead else "no change"
    return f"{record.id} {what} → {state}; {change}" + (f"; reply: {reply}" if reply else "")
