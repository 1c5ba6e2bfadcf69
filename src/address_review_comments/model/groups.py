"""What an event on one item means for others: its group, and the answers that rest on it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from address_review_comments.model import events as e
from address_review_comments.model.record import (
    UNDECIDED,
    UNSENT,
    Draft,
    Grounds,
    Proposal,
    Record,
    State,
)
from address_review_comments.model.records import Records
from address_review_comments.model.transitions import next_record

Happened = Iterable[tuple[str, e.RecordEvent]]


def changed_by(records: Records, happened: Happened) -> list[Record]:
    """The records that differ after the events, and after what follows from them."""
    now = dict(records.by_id)
    touched, led = set[str](), {record.id: record for record in records.led}

    def apply(item_id: str, event: e.RecordEvent) -> None:
        before = now.get(item_id)
        after = now[item_id] = next_record(before, event)
        touched.add(item_id)
        led.pop(item_id, None)
        if after.lead:
            led[item_id] = after
        if before:
            members = [each for each in led.values() if each.lead == item_id]
            for following in list(_following(before, event, after, members, now)):
                apply(*following)

    for each in happened:
        apply(*each)
    if not touched:
        return []
    # Only at the end, since a whole group is decided or sent one item after another.
    for record in [record for record in now.values() if record.grounds.drafts]:
        for event in _after_grounds_moved(record, now):
            apply(record.id, event)
    while step := next(filter(None, (_in_step(m, now[str(m.lead)]) for m in led.values())), None):
        apply(*step)
    return [now[key] for key in touched if now[key] != records.by_id.get(key)]


def objection_to_joining(record: Record | None, lead: Record) -> str | None:
    if record is None or not record.is_listed or record.id == lead.id:
        return "is not another open item"
    if record.state not in UNDECIDED or record.is_answered or record.commit or record.patch:
        return "is decided"
    if "update" in (record.item.kind, lead.item.kind):
        return "cannot share a change with an update from the base branch"
    if record.needs_screening:
        return "has not been read by the user"
    if record.user_is or (record.draft and record.draft.source == "person"):
        return "is being answered by the user"
    if record.revision and record.revision.kind in ("edit", "feedback", "instructions"):
        return "has a request of the user's, which it will come to you with"
    if record.is_stacked:
        return "has a change of its own; name it in relies_on if you build on that"
    return "is in another group" if record.lead not in (None, lead.id) else None


def _following(
    before: Record,
    event: e.RecordEvent,
    lead: Record,
    members: list[Record],
    now: Mapping[str, Record],
) -> Iterator[tuple[str, e.RecordEvent]]:
    if isinstance(event, e.TurnEnded) and lead.draft and lead.draft is not before.draft:
        yield from _regrouped(before, lead, dict(event.others_grounds), members, now)
    for member in members:
        if isinstance(event, e.Pushed | e.PatchWritten):
            yield member.id, event
        elif lead.applies_suggestion and member.draft and member.draft.source == "suggestion":
            if member.state in UNSENT:
                yield member.id, e.Returned("")
            yield member.id, e.SuggestionWanted("together")
        elif member.state == State.GROUPED and (
            isinstance(event, e.Arrived | e.Joined | e.Released | e.SuggestionWanted)
            or (isinstance(event, e.Drafted) and event.draft.source == "person")
            or lead.state == State.SKIPPED
            or not lead.is_listed
        ):
            yield member.id, e.Released()


def _in_step(member: Record, lead: Record) -> tuple[str, e.RecordEvent] | None:
    """A group is undecided or approved as a whole, until a part of it has gone out."""
    is_open = {each.id: each.state in UNDECIDED for each in (member, lead)}
    has_left = member.commit or member.patch or {member.state, lead.state} - UNDECIDED - UNSENT
    if has_left:
        if not is_open[member.id]:
            return member.id, e.Ungrouped()
        return None if is_open[lead.id] else (member.id, e.Released())
    if is_open[member.id] == is_open[lead.id]:
        return None
    approved, returned = (lead, member) if is_open[member.id] else (member, lead)
    return approved.id, e.Returned(returned.message or "")


def _after_grounds_moved(record: Record, now: Mapping[str, Record]) -> Iterator[e.RecordEvent]:
    """A draft that it rests on may have been pushed, changed or skipped."""
    if not record.is_listed or record.is_answered or record.state not in UNDECIDED | UNSENT:
        return
    drafts, commits = [], [*record.grounds.commits]
    for item_id, version in record.grounds.drafts:
        other = now[item_id]
        if other.commit and other.committed and other.committed.new == version:
            commits.append(other.commit)
            continue
        drafts.append((item_id, other.version))
        if other.version != version:
            what = "has changed" if other.version else "was taken back"
            where = other.item.location
            if version:  # otherwise it has only come back, and its going has been said
                yield e.Doubted(f"This answer may rest on the change for {where}, which {what}.")
    yield e.GroundsChanged(Grounds(tuple(drafts), tuple(commits)))


def _regrouped(
    before: Record,
    lead: Record,
    grounds: Mapping[str, Grounds],
    members: list[Record],
    now: Mapping[str, Record],
) -> Iterator[tuple[str, e.RecordEvent]]:
    """The group becomes what the new proposal answers."""
    draft = lead.draft
    assert draft is not None
    answers = {
        answer.item_id: answer
        for answer in draft.proposal.also_answers
        if not objection_to_joining(now.get(answer.item_id), lead)
    }
    for answer in answers.values():
        item = now[answer.item_id].item
        # A change that is shared makes a group. Without one, a bot's finding is simply declined.
        is_declined = answer.declined_because or (lead.is_declined and item.is_by_bots)
        why = answer.declined_because or draft.proposal.analysis
        action = answer.recommended_action
        if is_declined and item.is_by_bots:
            action = "resolve"
        elif is_declined and answer.reply:  # a person may want to answer back
            action = "post"
        proposal = Proposal(why if is_declined else "", answer.reply, action, "")
        turn = draft.turn and replace(draft.turn, submitted=proposal, commands=(), in_host=None)
        if is_declined:
            proposal = replace(proposal, commit_message=answer.commit_message)
            yield (
                answer.item_id,
                e.Drafted(Draft(proposal, turn), None, grounds.get(item.id, Grounds())),
            )
        else:
            yield answer.item_id, e.Joined(lead.id, Draft(proposal, turn))
    # Rewording, answering a question or mending a failed check is no reason to say it all again.
    kind = before.revision and before.revision.kind
    is_same = kind in ("edit", "check") or (kind == "feedback" and lead.change == before.change)
    keeps = is_same and not answers
    for member in members:
        is_kept = member.id in answers or (keeps and member.draft)
        if member.state == State.GROUPED and not is_kept:
            yield member.id, e.Released()
