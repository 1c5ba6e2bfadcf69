"""`github_review_checkpoint`: takes an agent's proposal, and in a host waits for the decision."""

import asyncio
import os
import time
from collections.abc import Iterator
from typing import Literal

from address_review_comments.errors import Problem
from address_review_comments.journal.runs import run_with_item
from address_review_comments.journal.store import Store
from address_review_comments.journal.waiting import Undecided
from address_review_comments.model import events
from address_review_comments.model.record import UNSENT, Action, Proposal, Record, State
from address_review_comments.model.records import Records
from address_review_comments.program import WORKER_VARIABLE
from address_review_comments.run.propose.host_turns import (
    drop_needless_turns,
    hand_in_from_host,
    is_set_aside,
    with_the_user,
)
from address_review_comments.run.propose.hosted import ABORTED_STEPS, Hosted, StillPreparing
from address_review_comments.run.propose.results import CheckpointResult, ThreadForAgent
from address_review_comments.run.propose.submission import Submission, checked_proposal

_REVISE = {
    "edit": "Reword the draft as `instructions` says, and leave the code as it is.",
    "feedback": "If `instructions` asks a question, answer it in `analysis` and change nothing "
    "else. Otherwise change the code and the draft as it says, and test it.",
    "check": "The user's check failed on your change; `instructions` has its output. Mend that.",
}
_NOT_SENT = "The user has approved it. Nothing of it is posted or pushed yet."
_SET_ASIDE = "The user will decide on this later, together with the other declined findings."
_CALL_AGAIN = "github_review_checkpoint again with thread_id alone"
_PROPOSE_AGAIN = "Then call github_review_checkpoint again for this thread, with a full proposal."


async def checkpoint(given: Submission, seconds: float) -> CheckpointResult:
    item_id, deadline = given.thread_id.strip(), time.monotonic() + seconds
    run = run_with_item(item_id)
    if run is None:
        raise Problem(
            f"No run has a thread with the id {item_id[:80]!r}.",
            "Use the id of the thread that you were given, or call start_review_workflow first.",
        )
    store = Store(run.key)
    if not run.host:
        return hand_in(store, given, os.environ.get(WORKER_VARIABLE))
    hosted = Hosted(store, deadline)
    store.note_tool_call()
    is_new = await asyncio.to_thread(_propose, hosted, item_id, given)
    if not is_new and not hosted.is_aborted() and store[item_id].state == State.PROPOSED:
        await asyncio.to_thread(hosted.bring_picker)
    try:
        result = await hosted.wait(lambda: _decision(hosted, item_id), is_new=is_new)
    except StillPreparing:
        return _result(store, item_id, "waiting", hosted.steps_while_preparing(_CALL_AGAIN))
    finally:
        store.note_tool_call()
    if isinstance(result, Undecided):
        return _result(store, item_id, "waiting", hosted.steps_while(result, _CALL_AGAIN))
    return result


def hand_in(store: Store, given: Submission, worker: str | None) -> CheckpointResult:
    """Standalone: the picker takes the proposal up when the agent's turn ends."""
    item_id = given.thread_id.strip()

    def is_mine(record: Record) -> bool:
        return record.turn is not None and worker in (None, record.turn.worker)

    def plan(records: Records) -> Iterator[tuple[str, events.RecordEvent]]:
        record = records[item_id]
        if not is_mine(record):
            raise _not_current(item_id, next(filter(is_mine, records), None))
        if not (given.only_waits and record.turn and record.turn.submitted):
            yield item_id, events.Submitted(checked_proposal(given, store.run, records, record))

    store.apply_all(plan)
    steps = ["The proposal is recorded. End your turn now; the user decides after that."]
    return _result(store, item_id, "proposed", steps)


def _propose(hosted: Hosted, item_id: str, given: Submission) -> bool:
    """Store the proposal, and say whether it is a new one."""
    store, context = hosted.store, hosted.context
    records = store.records
    proposal = (
        None if given.only_waits else checked_proposal(given, store.run, records, store[item_id])
    )
    if store[item_id].turn and store[item_id].state != State.DRAFTING:
        drop_needless_turns(context)  # the user has decided it meanwhile
        return False
    if proposal and _ends_a_turn(store.records, item_id, proposal):
        with context.locked("turn"):
            if _ends_a_turn(store.records, item_id, proposal):
                hand_in_from_host(context, item_id, proposal)
                hosted.restart_clock()
                return True
    record = store[item_id]
    is_repeat = proposal in (None, _submitted(record))
    is_the_users = record.draft is not None and record.draft.turn is None
    if record.is_listed and (is_repeat or is_the_users or _has_missed_decision(record)):
        if record.draft or record.decision or record.lead:
            return False
        if record.state == State.DRAFTING:
            raise Problem("There is no proposal to wait for.", "Call again with a full proposal.")
    current = next(iter(store.records.in_state(State.DRAFTING)), with_the_user(store.records))
    raise _not_current(item_id, current)


def _ends_a_turn(records: Records, item_id: str, proposal: Proposal) -> bool:
    """Whether the agent has the item, or is replacing the proposal that it has just made."""
    record = records[item_id]
    if _has_missed_decision(record):
        return False
    if record.turn:
        return record.turn.in_host is not None
    is_its_last = record == with_the_user(records) and not any(each.turn for each in records)
    return is_its_last and not record.user_is and _submitted(record) != proposal


def _submitted(record: Record) -> Proposal | None:
    return record.draft.turn.submitted if record.draft and record.draft.turn else None


def _has_missed_decision(record: Record) -> bool:
    return record.decision is not None and not record.decision.is_delivered


def _decision(hosted: Hosted, item_id: str) -> CheckpointResult | None:
    store = hosted.store
    if hosted.is_aborted():
        return _result(store, item_id, "abort", ABORTED_STEPS)
    state, decision = store[item_id].state, store[item_id].decision
    hosted.keep_check_running()
    if is_set_aside(store[item_id]) and (current := hosted.current()):
        steps = [_SET_ASIDE, *hosted.steps_for(current)]
        result = _result(store, item_id, "proposed", steps, hosted.for_agent(current))
        return result.but(workspace=hosted.workspace)
    if not (decision or state in (State.QUEUED, State.DRAFTING)):
        return None
    current = hosted.current()
    if not (decision or current):
        return None
    if decision:
        store.apply(item_id, events.DecisionDelivered(decision))
    hosted.restart_clock()
    # To the agent, a failed check or a change that no longer applies is feedback too.
    action = decision.action if decision else "feedback"
    revision = current.revision if current and current.id == item_id else None
    if revision and revision.kind in _REVISE:
        steps = [_REVISE[revision.kind], *hosted.where_to_work(), _PROPOSE_AGAIN]
        if members := store.records.members_of(item_id):
            steps.append(f"Answer these in also_answers again: {', '.join(m.id for m in members)}.")
        result = _result(store, item_id, action, steps).but(instructions=revision.text)
    else:
        is_unsent = store[item_id].state in UNSENT
        steps = [*([_NOT_SENT] if is_unsent else []), *hosted.steps_for(current)]
        result = _result(store, item_id, action, steps, hosted.for_agent(current))
    return result.but(workspace=hosted.workspace)


def _result(
    store: Store,
    item_id: str,
    action: Action | Literal["waiting", "proposed"],
    steps: list[str],
    next_thread: ThreadForAgent | None = None,
) -> CheckpointResult:
    record = store[item_id]
    proposal = record.draft and record.draft.proposal
    if action == "proposed" and record.turn:
        proposal = record.turn.submitted
    decision = record.decision if action in _REVISE else None
    turn = record.turn or (record.draft and record.draft.turn)
    return CheckpointResult(
        action=action,
        instructions=decision.instructions if decision else None,
        thread_id=item_id,
        reviewer=record.item.reviewer,
        location=record.item.location,
        reply=proposal.reply if proposal else None,
        remaining=store.records.remaining,
        workspace=turn.in_host.workspace if turn and turn.in_host else None,
        next_thread=next_thread,
        next_steps=steps,
    )


def _not_current(item_id: str, current: Record | None) -> Problem:
    return Problem(
        f"Thread {item_id} is not the current thread, so nothing was recorded.",
        f"Propose for the current one, {current.id}."
        if current
        else "You have no thread now: in a host call start_review_workflow, else end your turn.",
    )
