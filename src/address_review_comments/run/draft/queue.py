"""Which item an agent takes next."""

from collections.abc import Collection, Iterator

from address_review_comments.model.record import Record, State
from address_review_comments.model.records import Records, is_update
from address_review_comments.model.run import Run
from address_review_comments.run.decide.narrowing import matcher


def next_for_agent(
    records: Records, run: Run, other_workers: Collection[str] = ()
) -> Record | None:
    """A revision goes to the agent that drafted; a new item waits for those on its lines."""
    for record in _queue(records, run) if run.may_run else ():
        turn = record.draft and record.draft.turn
        if record.revision and record.revision.kind != "again":
            if not (turn and turn.worker in other_workers):
                return record
        elif not _shares_lines_with_a_turn(records, record):
            return record
    return None


def _queue(records: Records, run: Run) -> Iterator[Record]:
    """What the user has asked for first, then what the list is narrowed to, then the rest."""
    for update in records.those(is_update):
        if update.state == State.DRAFTING or _is_for_agent(update):
            # The others would be drafted on code that is about to change.
            yield from [update] if update.state == State.QUEUED and update.change else []
            return
    yield from records.those(_is_asked_for)
    is_wanted, queued = matcher(run.narrowing), records.in_state(State.QUEUED)
    for wanted in (True, False):
        new = (r for r in queued if not r.revision and is_wanted(r.item) == wanted)
        yield from filter(_is_for_agent, new)


def _is_for_agent(record: Record) -> bool:
    is_taken = record.turn or record.user_is or record.applies_suggestion
    is_waiting = record.state == State.QUEUED and record.needs_agent
    return is_waiting and not is_taken and not record.needs_screening


def _is_asked_for(record: Record) -> bool:
    return (record.revision is not None or record.item.kind == "task") and _is_for_agent(record)


def _shares_lines_with_a_turn(records: Records, record: Record) -> bool:
    others = (records.by_id.get(other) for other in record.item.same_lines_as)
    return any(other and other.state == State.DRAFTING for other in others)
