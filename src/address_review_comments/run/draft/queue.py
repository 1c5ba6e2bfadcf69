"""Which item an agent takes next."""

from collections.abc import Collection, Iterator

from address_review_comments.model.record import Record, State
from address_review_comments.model.records import Records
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
    """Revisions first, then what the list is narrowed to, then the rest."""
    queued = [
        record
        for record in records.in_state(State.QUEUED)
        if record.needs_agent
        and not (record.turn or record.user_is or record.applies_suggestion)
        and not record.needs_screening
    ]
    busy = (*queued, *records.in_state(State.DRAFTING))
    if update := next((record for record in busy if record.item.kind == "update"), None):
        # The others would be drafted on code that is about to change.
        yield from [update] if update.state == State.QUEUED and update.change else []
        return
    yield from (record for record in queued if record.revision)
    is_wanted = matcher(run.narrowing)
    new = [record for record in queued if not record.revision]
    yield from (record for record in new if is_wanted(record.item))
    yield from (record for record in new if not is_wanted(record.item))


def _shares_lines_with_a_turn(records: Records, record: Record) -> bool:
    others = (records.by_id.get(other) for other in record.item.same_lines_as)
    return any(other and other.state == State.DRAFTING for other in others)
