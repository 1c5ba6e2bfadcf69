"""What follows for the records once the base or a draft has changed."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from address_review_comments.errors import Problem
from address_review_comments.git.diff import diff_to_show, fingerprint
from address_review_comments.git.history import is_in
from address_review_comments.git.refs import keep_change
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import Overlap, paths_between, replay, tree_of
from address_review_comments.model import events
from address_review_comments.model.change import Change
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import UNDECIDED, Decision, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.run.context import Context
from address_review_comments.run.layout import Layout, layout_of, needs_check
from address_review_comments.text import backticks_around, one_line

_NO_LONGER_APPLIES = "Its change no longer applies, since the code beneath it has changed."
_MOST_OF_A_PATCH = 20_000


def replay_drafts(context: Context) -> Layout:
    """Bring the records in line with the base and with each other. Any process may call this."""
    git, store = context.git, context.store
    while True:
        run, records = store.snapshot()
        happened = list(_after_head_moved(git, run, records))
        if not happened:
            layout = layout_of(git, run, records)
            if not (happened := list(_after_replay(git, run, records, layout))):
                return layout
        _apply_if_current(context, run, records, happened)


@lru_cache(maxsize=64)
def patch_in(git: Git, patch: Change, head: str) -> Literal["yes", "no", "cannot tell"]:
    """Whether the head holds a patch that the user was to commit and push."""
    tree = tree_of(git, head)
    try:
        lacking = paths_between(git, tree, replay(git, patch.old, patch.new, onto=tree))
    except Overlap:
        return "cannot tell"
    if lacking == paths_between(git, patch.old, patch.new):
        return "no"
    return "cannot tell" if lacking else "yes"


def with_code_edits(git: Git, record: Record, tree: str) -> str:
    """`tree`, with all that the user has done by hand to the record's earlier changes."""
    for edit in record.code_edits:
        with suppress(Problem):  # its objects have gone with the refs of a run long finished
            tree = replay(git, edit.old, edit.new, onto=tree, rule="new")
    return tree


def up_to_date(run: Run) -> list[events.RecordEvent]:
    """For an update that is not needed."""
    return [events.Decided(Decision("skip", is_delivered=True)), events.Noted(has_all_of_base(run))]


def has_all_of_base(run: Run) -> str:
    return f"The branch has all of {one_line(run.pull_request.base_branch)} already."


def _apply_if_current(context: Context, run: Run, seen: Records, happened: Happened) -> None:
    store = context.store
    store.apply_all(lambda now: happened if now is seen and store.run.base == run.base else ())


def _after_head_moved(git: Git, run: Run, records: Records) -> Happened:
    head = run.base.head
    for record in records.those(_has_code):
        if record.pushing and is_in(git, record.pushing, head):
            yield record.id, events.Pushed(record.pushing)
        elif record.patch and patch_in(git, record.patch, head) == "yes":
            yield record.id, events.PatchLanded(head)
        elif _is_open(record) and record.change and (update := record.change.update):
            if is_in(git, update.tip, run.base.commit):
                undone = [events.Returned("")] if record.state == State.APPROVED else []
                yield from ((record.id, event) for event in (*undone, *up_to_date(run)))
        elif (record.commit or record.grounds.commits) and _is_open(record):
            for commit in record.needed_commits:
                if not is_in(git, commit, run.base.commit):
                    yield record.id, events.CommitLost(commit)


def _has_code(record: Record) -> object:
    return (
        record.pushing or record.patch or record.change or record.commit or record.grounds.commits
    )


def _may_leave_queue(record: Record) -> bool:
    return record.state == State.QUEUED and (record.needs_screening or not record.needs_agent)


def _is_open(record: Record) -> bool:
    return record.state == State.APPROVED or record.state in UNDECIDED


def _after_replay(git: Git, run: Run, records: Records, layout: Layout) -> Happened:
    """At most one change is given up at a time, since that moves those above it."""
    for record in records.stacked:
        is_busy = record.turn or record.editing or record.patch or record.state == State.SENDING
        if not is_busy and (record.id not in layout.placed or _must_merge_again(git, run, record)):
            yield record.id, _after_conflict(git, run, record, layout.top)
            return
    drafted = records if run.options.draft_replies == "bots" else ()
    if withheld := [record for record in drafted if _has_agents_words(run, record)]:
        yield from ((r.id, events.WordsWithheld(run.is_users_to_write(r.item))) for r in withheld)
        return
    for record in records.those(_may_leave_queue):
        if record.needs_screening and (run.has_agent or record.applies_suggestion):
            yield record.id, events.Screened()
        elif not (record.needs_agent or record.needs_merging):
            yield record.id, events.Offered()
    for record in records.in_state(State.CHECKING, State.PROPOSED, State.APPROVED):
        yield from ((record.id, event) for event in _where_it_lies(git, run, record, layout))


def _has_agents_words(run: Run, record: Record) -> bool:
    """Whether its unsent draft has words of an agent's that people would read."""
    if not (record.draft and record.draft.turn and _is_open(record)) or record.is_answered:
        return False
    proposal = record.draft.proposal
    is_worded = proposal.reply != (record.typed_reply or "") and run.is_users_to_write(record.item)
    return bool(is_worded or proposal.follow_up or proposal.description)


def _must_merge_again(git: Git, run: Run, record: Record) -> bool:
    """A replayed update is a true merge only if the branch has just added to other files.

    Otherwise its commit could claim changes of the base branch that its tree lacks.
    """
    change, base = record.change, run.base.commit
    if not (change and (update := change.update)) or update.into == base:
        return False
    if not is_in(git, update.into, base):
        return True
    since = paths_between(git, tree_of(git, update.into), tree_of(git, base))
    return not since.isdisjoint({*update.paths, *paths_between(git, change.old, change.new)})


def _where_it_lies(
    git: Git, run: Run, record: Record, layout: Layout
) -> Iterator[events.RecordEvent]:
    placed = layout.placed.get(record.id)
    if record.state != State.APPROVED:
        if needs_check(run, record, placed) != (record.state == State.CHECKING):
            yield events.Offered() if record.state == State.CHECKING else events.CheckWanted()
        return
    is_placed = placed is not None and not record.patch
    files = diff_to_show(git, placed.old, placed.new) if placed and is_placed else []
    if is_placed and fingerprint(files) != record.approved_diff:
        yield events.Returned("The code beneath it has changed, and its diff with that.")


def _after_conflict(git: Git, run: Run, record: Record, top: str) -> events.RecordEvent:
    assert record.change is not None and record.draft is not None
    change, draft = record.change, record.draft
    if change.update:  # git merges again
        return events.DraftOutdated(_NO_LONGER_APPLIES)
    if draft.source == "suggestion" or (draft.source == "agent" and run.has_agent):
        patch = b"".join(file.patch for file in diff_to_show(git, change.old, change.new))
        text = patch[:_MOST_OF_A_PATCH].decode(errors="replace")
        fence = backticks_around(text)
        earlier = f"That change was:\n\n{fence}diff\n{text}{fence}\n\n"
        return events.DraftOutdated(_NO_LONGER_APPLIES, for_agent=earlier)
    forced = Change(top, replay(git, change.old, change.new, onto=top, rule="new"), time.time())
    kept = keep_change(git, run.key, run.base.commit, forced, draft.proposal.commit_message)
    why = f"{_NO_LONGER_APPLIES} Where the two differ, the diff now has your lines."
    return events.ChangeReplaced(kept, why, is_in_doubt=True)
