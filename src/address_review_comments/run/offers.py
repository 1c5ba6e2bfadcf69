"""What the user can do at one moment, and should know first. The screen offers exactly this."""

from address_review_comments.model.record import (
    DONE,
    NOT_TAKEN_UP,
    UNDECIDED,
    UNDRAFTED,
    UNSENT,
    Record,
    State,
)
from address_review_comments.model.records import is_update
from address_review_comments.run.decide import warnings
from address_review_comments.run.last_look import reviewers_to_ask
from address_review_comments.run.view import View
from address_review_comments.triage.suggestions import suggestion_in


def choices_for(view: View, record: Record) -> list[str]:
    """The names of the picker's choices. Empty if the item asks nothing now."""
    has_agent = view.run.has_agent
    is_busy = record.id in view.deciding or record.user_is == "opening the code"
    if shown := view.checkpoint_of(record):
        takes_reply = record.item.takes_reply
        to_agent = "answer" if shown.draft.proposal.question else "feedback"
        rewords = takes_reply and has_agent and not view.run.is_users_to_write(record.item)
        names = _those(resolve=True, post=takes_reply, edit=rewords, **{to_agent: has_agent})
    elif record.state not in UNDRAFTED or is_busy:
        return []
    elif record.state == State.SCREENING:
        names = ["apply" if record.applies_suggestion else "send"]
        names += _those(trust=True, instruct=has_agent)
    elif record.state == State.STALLED:
        names = _those(retry=True, feedback=has_agent)
    else:
        names = _those(
            resolve=record.item.kind != "update",
            instruct=has_agent and record.state != State.DRAFTING,
        )
    return [*names, "skip", "abort"]


def commands_for(view: View, record: Record | None) -> list[str]:
    """What else can be done with the current item, if there is one, and with the run."""
    run, summary = view.run, view.summary
    can_draft = not run.host and (view.workers or not run.has_agent)
    is_all_sent = summary and not view.records.count(*UNSENT)
    can_merge = summary and is_all_sent and run.is_open and not summary.is_in_stack
    is_only_listed = record and record.state in NOT_TAKEN_UP
    is_updating = any(record.state not in DONE for record in view.records.those(is_update))
    to_undo = decision_to_undo(view, record)
    return (_item_commands(view, record) if record else []) + _those(
        send=view.has_something_to_send and not view.is_sending,
        undo=to_undo and to_undo.can_undo,
        take_up=is_only_listed,
        reopen=not is_only_listed and items_to_reopen(view, record),
        take_arrivals=summary and summary.new_threads,
        ask_again=is_all_sent and run.is_open and reviewers_to_ask(run, view.records),
        update=not (is_updating or run.options.no_commit or run.obstacle_to_changes),
        give_task=run.has_agent and run.is_open,
        merge=can_merge and not (view.is_sending or view.is_merging),
        watch=summary and can_draft and not view.is_watching and run.is_open,
    )


def decision_to_undo(view: View, record: Record | None) -> Record | None:
    """The current item if it is decided, or else the one that was decided last."""
    if record and record.state not in UNDECIDED | NOT_TAKEN_UP:
        return record
    return view.records[view.last_decided] if view.last_decided else None


def items_to_reopen(view: View, record: Record | None) -> list[str]:
    """The current item. With none, all that were skipped or left unresolved."""
    records = [record] if record else view.records.in_state(State.SKIPPED, State.UNRESOLVED)
    return [each.id for each in records if each.can_reopen]


def warnings_for(view: View, record: Record) -> list[str]:
    """What the user should know before deciding on the item, or on the group that it is in."""
    shown = view.checkpoint_of(record)
    lead = shown.record if shown else record
    # A stalled item's message is the question itself.
    said = [None if lead.state == State.STALLED else lead.message]
    for each in (shown, *shown.members) if shown else ():
        said += [each.objection, *each.doubts, *each.record.cautions, *each.notices]
        said += warnings.about_thread(each.record.item)
    if lead.state in UNDECIDED:
        said += [*lead.cautions, *lead.doubts, *warnings.about_thread(lead.item)]
        said.append(_about_same_lines(view, lead))
    return list(dict.fromkeys(filter(None, said)))


def left_to_user(view: View) -> int:
    """How many items no agent takes up, so that they never come to a checkpoint by themselves."""
    queued = 0 if view.run.has_agent else view.records.count(State.QUEUED)
    return queued + view.records.count(State.FAILING)


def _item_commands(view: View, record: Record) -> list[str]:
    shown, has_agent = view.checkpoint_of(record), view.run.has_agent
    is_open = record.state in UNDECIDED and not record.is_answered
    can_change = is_open and not (record.commit or record.patch)
    can_write = is_open and (shown or record.state in UNDRAFTED)
    takes_reply, has_change = record.item.takes_reply, shown and shown.files
    is_suggested = shown and (shown.draft.source == "suggestion" or shown.is_the_suggestion)
    return _those(
        edit_by_hand=can_write and (takes_reply or has_change),
        ask_for_issue=is_open
        and shown
        and has_agent
        and takes_reply
        and view.run.options.draft_replies == "all",
        apply_suggestion=can_change and suggestion_in(record.item) and not is_suggested,
        rerun=record.id in view.can_rerun,
        mark=can_change
        and record.item.kind != "update"
        and (has_agent or (shown and len(shown.group) > 1)),
        leave_out=has_change,
        open_code=can_write and not record.turn,
        interrupt=record.turn and record.turn.worker,
    )


def _about_same_lines(view: View, record: Record) -> str | None:
    known = filter(None, map(view.records.by_id.get, record.item.same_lines_as))
    others = [r.item for r in known if r.state in UNDECIDED and not r.lead and r.id != record.lead]
    named = ", ".join(f"{other.reviewer} ({other.location})" for other in others[:3])
    return f"On the same lines: {named}{', …' if len(others) > 3 else ''}." if others else None


def _those(**holds: object) -> list[str]:
    return [name for name, condition in holds.items() if condition]
