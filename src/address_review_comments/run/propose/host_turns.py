"""A host's turns. Its workspace is reserved for the run, since each call may be a new process."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.git.checkout import checkout_stamp
from address_review_comments.model import events, run_events
from address_review_comments.model.change import Start
from address_review_comments.model.record import HostWork, Proposal, Record, State, Turn
from address_review_comments.model.records import Records
from address_review_comments.model.transitions import MovedOn
from address_review_comments.run.base import move_base
from address_review_comments.run.context import Context
from address_review_comments.run.draft.queue import next_for_agent
from address_review_comments.run.draft.suggestions import draft_suggestions
from address_review_comments.run.draft.turns import end_turn, start_turn
from address_review_comments.run.draft.updates import awaiting_merge, merge_base_branch
from address_review_comments.run.replay import replay_drafts
from address_review_comments.workspace.workspace import Workspace


def workspace_of(context: Context) -> Workspace:
    return context.host_pool.reserve(context.store.key)


def join(context: Context, host: str, root: Path | None) -> None:
    """Hand the run to this host. An item held where its agent cannot write is begun again."""
    store, joined = context.store, run_events.HostJoined(host, str(root) if root else None)
    if joined.root != store.run.host_root:
        context.host_pool.release(store.key)
        held = (record for record in store.records if record.turn and record.turn.in_host)
        store.apply_unless_moved(store.records, [(r.id, events.TurnDropped()) for r in held])
    store.apply_to_run(joined)


def with_the_user(records: Records) -> Record | None:
    """The proposal of the host's agent that waits for a decision."""
    waiting = records.in_state(State.CHECKING, State.PROPOSED)
    return next((record for record in waiting if record.is_from_host), None)


def hand_out(context: Context) -> Record | None:
    """The item that the agent has, after giving it the next one if it has none."""
    store = context.store
    draft_suggestions(context)
    replay_drafts(context)
    if not (_lost_turn(store.records) or _next(context) or _is_merge_due(context)):
        return _held(store.records)
    with context.locked("turn"):
        if lost := _lost_turn(store.records):
            store.apply(lost.id, events.TurnDropped())
        move_base(context)
        if _is_merge_due(context):
            asyncio.run(merge_base_branch(context, workspace_of(context)))
        replay_drafts(context)
        while record := _next(context):
            with suppress(MovedOn):  # the user has just decided it
                # No call is waiting for this decision, so the thread's `request` delivers it.
                told = [] if record.is_from_host else filter(None, [record.decision])
                store.apply(
                    record.id, _started(context, record), *map(events.DecisionDelivered, told)
                )
    return _held(store.records)


def drop_needless_turns(context: Context) -> None:
    """End the agent's turn on any item that the user has decided meanwhile."""
    needless = (r.id for r in context.store.records if r.turn and r.state != State.DRAFTING)
    if dropped := [(item_id, events.TurnDropped()) for item_id in needless]:
        context.store.apply_unless_moved(context.store.records, dropped)


def hand_in_from_host(context: Context, item_id: str, proposal: Proposal) -> None:
    """End the turn with this proposal. One that is at its checkpoint is replaced."""
    store, record = context.store, context.store[item_id]
    turn = record.turn or (record.draft and record.draft.turn)
    assert turn and turn.in_host
    work = turn.in_host
    try:
        files = workspace_of(context).read()
    except Problem as problem:
        store.apply(item_id, *([events.TurnDropped()] if record.turn else []))
        raise Problem(problem.cause, "Call start_review_workflow, and do it again.") from None
    is_unchanged = record.turn and files == work.start.files
    if is_unchanged and work.checkout_stamp not in (None, checkout_stamp(context.git)):
        told = replace(turn, in_host=replace(work, checkout_stamp=None))
        store.apply(item_id, events.TurnUpdated(told))
        raise _edited_the_checkout(context, work)
    # Should the agent propose again, only what it has edited since counts as new.
    ended = replace(work, start=Start(files, None, work.start.drafts), checkout_stamp=None)
    turn = replace(turn, submitted=proposal, in_host=ended)
    if record.turn:
        store.apply(item_id, events.TurnUpdated(turn))
    else:
        store.apply(item_id, events.Requeued(), events.TurnStarted(turn))
    end_turn(
        context,
        workspace_of(context),
        item_id,
        work.start if record.turn else replace(work.start, own=record.change),
        files,
    )
    record = store[item_id]
    if record.can_share_checkpoint and store.records.awaits_bots_drafts and not record.doubts:
        assert record.draft and record.draft.turn
        draft = replace(record.draft, turn=replace(record.draft.turn, in_host=None))
        store.apply(item_id, events.Drafted(draft, None, record.grounds))
    replay_drafts(context)


def is_set_aside(record: Record) -> bool:
    """Whether it is a declined finding for whose decision the agent does not wait."""
    return record.can_share_checkpoint and not record.is_from_host


def _held(records: Records) -> Record | None:
    return next(iter(records.in_state(State.DRAFTING)), None)


def _lost_turn(records: Records) -> Record | None:
    """The item that the agent holds, if its workspace has been deleted."""
    record = _held(records)
    work = record and record.turn and record.turn.in_host
    return record if record and not (work and Path(work.workspace, ".git").exists()) else None


def _is_free(records: Records) -> bool:
    """The agent works on one item at a time, and learns each decision before it gets another."""
    return not (any(record.turn for record in records) or with_the_user(records))


def _is_merge_due(context: Context) -> bool:
    records = context.store.records
    return _is_free(records) and awaiting_merge(context.store.run, records) is not None


def _next(context: Context) -> Record | None:
    records = context.store.records
    return next_for_agent(records, context.store.run) if _is_free(records) else None


def _started(context: Context, record: Record) -> events.RecordEvent:
    workspace = workspace_of(context)
    try:
        start = asyncio.run(start_turn(context, workspace, record.id))
    except Problem as problem:
        return events.DraftFailed(str(problem))
    work = HostWork(str(workspace.path), start, checkout_stamp(context.git))
    return events.TurnStarted(Turn(str(context.store.run.host), in_host=work))


def _edited_the_checkout(context: Context, work: HostWork) -> Problem:
    return Problem(
        f"Nothing has changed in your workspace, {work.workspace}, but files have changed in the "
        f"user's checkout, {context.git.root}. Only the workspace counts, so nothing was recorded.",
        "If those edits are yours, make them in the workspace and propose again, naming in your "
        "analysis the files that you changed in the checkout. Leave the checkout as it is, since "
        "it may hold the user's work. If you meant to change nothing, propose again as you did.",
    )
