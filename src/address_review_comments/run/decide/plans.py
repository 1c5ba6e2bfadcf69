"""The events that each of the user's commands amounts to, given the latest records."""

import uuid
from collections.abc import Collection, Mapping
from dataclasses import replace

from address_review_comments.model import events
from address_review_comments.model.groups import Happened, objection_to_joining
from address_review_comments.model.record import (
    UNDECIDED,
    UNDRAFTED,
    Action,
    Decision,
    Draft,
    Proposal,
    Record,
    State,
)
from address_review_comments.model.records import Records
from address_review_comments.model.review import Comment, ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.model.transitions import MovedOn
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.decide.reply import default_commit_message, tidy


def draft_by_hand(run: Run, record: Record, reply: str = "") -> Draft:
    proposal = Proposal("", tidy(reply), "resolve", default_commit_message(run, record.item))
    return Draft(proposal, source="person")


def decide(
    shown: Checkpoint, actions: Mapping[str, Action], told: str, records: Records
) -> Happened:
    """`actions` has one for each item that is decided: the current one, or all that are shown."""
    is_same = all(records[each.record.id] == each.record for each in shown.group)
    has_same_members = len(records.members_of(shown.record.id)) == len(shown.members)
    if not (is_same and has_same_members) or shown.objection_to_all(actions):
        raise _moved_on()
    # The lead last, or its skip would first release the others.
    for key in reversed(list(actions)):
        yield key, events.Decided(Decision(actions[key], told or None), shown.diff)


def give_task(run: Run, text: str, records: Records) -> Happened:
    """An item with no thread, at the end of the list."""
    item_id = f"TASK_{uuid.uuid4().hex[:12]}"
    said = Comment(id=item_id, body=tidy(text), author=run.login, author_is_bot=False)
    item = ReviewThread.without_place(item_id, "task", said)
    yield item_id, events.Arrived(item, records.next_position)


def resolve_unseen(run: Run, shown: Record, records: Records) -> Happened:
    """Resolve an item that has no draft, and post nothing."""
    if records[shown.id].item != shown.item or records[shown.id].state not in UNDRAFTED:
        raise _moved_on()
    yield shown.id, events.Drafted(draft_by_hand(run, shown))
    yield shown.id, events.Decided(Decision("resolve"))


def write_reply(
    run: Run, item_id: str, reply: str, message: str, is_new: bool, records: Records
) -> Happened:
    """With `is_new`, the editor was opened on no draft, so an agent at work on it is stopped."""
    record = records[item_id]
    if is_new and record.state != State.PROPOSED:
        yield item_id, events.Drafted(draft_by_hand(run, record, reply))
    elif draft := record.draft:
        message = tidy(message) or draft.proposal.commit_message
        yield (
            item_id,
            events.Rewritten(replace(draft.proposal, reply=tidy(reply), commit_message=message)),
        )
    else:
        raise _moved_on()


def edit_message(item_id: str, message: str, records: Records) -> Happened:
    if (draft := records[item_id].draft) and tidy(message):
        yield item_id, events.Rewritten(replace(draft.proposal, commit_message=tidy(message)))


def skip(item_ids: Collection[str], records: Records) -> Happened:
    undecided = [records[key] for key in item_ids if records[key].state in UNDECIDED]
    for record in sorted(undecided, key=lambda record: record.lead is None):
        yield record.id, events.Decided(Decision("skip"))


def undo(item_id: str, decided_with: Collection[str], records: Records) -> Happened:
    """A skip is reopened. An approval goes back to its checkpoint, with all that it covered."""
    record = records[item_id]
    if record.state == State.SKIPPED:
        return [(item_id, events.Reopened())]
    if not record.can_undo:
        raise _moved_on()
    left = "its reply was not sent" if record.commit or record.patch else "nothing was sent"
    others = (records[key] for key in decided_with if key != item_id)
    ids = [item_id, *(r.id for r in others if r.state == State.APPROVED and not r.is_answered)]
    return [(key, events.Returned(f"You have undone your decision; {left}.")) for key in ids]


def reopen(item_ids: Collection[str], records: Records) -> Happened:
    return [(key, events.Reopened()) for key in item_ids if records[key].can_reopen]


def group(item_ids: Collection[str], records: Records) -> Happened:
    """One that has a change leads, or else the first that no agent has now."""
    marked = [records[key] for key in item_ids]
    marked.sort(
        key=lambda r: (r.turn is not None, r.change is None, r.lead is not None, r.position)
    )
    lead, *others = marked
    if lead.lead:
        yield lead.id, events.Released()
    if lead.turn or lead.needs_screening:
        raise _moved_on()
    yield lead.id, events.GroupRequested()
    for other in others:
        if not objection_to_joining(replace(other, lead=None, draft=None, revision=None), lead):
            yield other.id, events.Joined(lead.id)


def take_out(item_id: str, records: Records) -> Happened:
    """The item leaves its group, or the declined. If it led, the next one takes the change over."""
    record = records[item_id]
    lead = records[record.lead or item_id]
    if record is lead and not records.members_of(item_id):
        yield item_id, events.TakenOut()
        return
    if lead.draft and lead.draft.source == "suggestion":
        # Each suggestion is a part of the change, so that is made anew.
        yield lead.id, events.SuggestionWanted("together")
        yield item_id, events.SuggestionWanted("alone")
        return
    yield item_id, events.Released()
    if record is lead and (members := records.members_of(item_id)) and lead.draft:
        heir, *others = members
        if heir.draft is None:
            raise _moved_on()
        own = heir.draft.proposal
        proposal = replace(
            lead.draft.proposal, reply=own.reply, recommended_action=own.recommended_action
        )
        proposal = replace(proposal, follow_up=None)
        inherited = replace(lead.draft, proposal=proposal)
        yield heir.id, events.Drafted(inherited, lead.change, lead.grounds)
        yield from ((other.id, events.Joined(heir.id, other.draft)) for other in others)


def trust(login: str, records: Records) -> Happened:
    for record in records.in_state(*UNDECIDED, State.SKIPPED, State.INFORMATION):
        if any(comment.author.lower() == login for comment in record.item.comments):
            yield record.id, events.Trusted(login)


def _moved_on() -> MovedOn:
    return MovedOn("The item has changed.", "Decide again.")
