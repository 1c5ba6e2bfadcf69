"""Finding runs in the journal."""

from collections.abc import Mapping
from pathlib import Path

from address_review_comments.journal.activity import pull_request_lock
from address_review_comments.journal.database import select
from address_review_comments.journal.locks import is_held
from address_review_comments.journal.rows import load
from address_review_comments.model.base import Model
from address_review_comments.model.record import UNSENT, Record, State
from address_review_comments.model.review import Repository, ReviewThread
from address_review_comments.model.run import Run, run_key


class OpenCheckpoint(Model):
    pull_request: str
    checkout: Path
    thread_id: str
    location: str
    reviewer: str


def runs_in(checkout: Path) -> list[Run]:
    """The latest first."""
    query = "SELECT data FROM runs WHERE checkout = ? ORDER BY saved_at DESC"
    return [load(Run, data) for (data,) in select(query, str(checkout))]


def latest_run(checkout: Path) -> Run | None:
    """Of several, an unfinished one that no screen has comes first."""
    runs = runs_in(checkout)
    runs.sort(key=lambda run: (run.is_finished, is_held(pull_request_lock(run.key))))
    return next(iter(runs), None)


def run_with_item(item_id: str) -> Run | None:
    query = (
        "SELECT runs.data FROM runs JOIN records USING (pull_request)"
        # An update has the same id in every repository, so one that an agent holds comes first.
        " WHERE thread_id = ?"
        " ORDER BY json_extract(records.data, '$.turn') IS NULL, saved_at DESC LIMIT 1"
    )
    return next((load(Run, data) for (data,) in select(query, item_id)), None)


def settled_here(repository: Repository, number: int) -> dict[str, Record]:
    """What the user has skipped or resolved. GitHub may show no trace of that."""
    query = (
        "SELECT data FROM records WHERE pull_request = ?"
        " AND json_extract(data, '$.state') IN (?, ?)"
    )
    rows = select(query, run_key(repository, number), State.SKIPPED, State.RESOLVED)
    return {record.id: record for record in (load(Record, data) for (data,) in rows)}


def unsent_decisions(repository: Repository, number: int) -> set[str]:
    """The items that the user has approved, and of which something is still to be sent."""
    query = (
        "SELECT json_extract(data, '$.item.id') FROM records WHERE pull_request = ?"
        " AND json_extract(data, '$.state') IN (?, ?, ?)"
    )
    rows = select(query, run_key(repository, number), *UNSENT, State.RESOLVING)
    return {item_id for (item_id,) in rows}


def resolved_items(settled: Mapping[str, Record]) -> dict[str, ReviewThread]:
    """Each item that the user has resolved, as they saw it then."""
    return {key: record.item for key, record in settled.items() if record.state == State.RESOLVED}


def waiting_checkpoints() -> list[OpenCheckpoint]:
    query = (
        "SELECT pull_request, checkout, records.data FROM runs JOIN records USING (pull_request)"
        " WHERE json_extract(records.data, '$.state') IN (?, ?)"
        " AND json_extract(records.data, '$.is_listed')"
        " ORDER BY saved_at DESC, json_extract(records.data, '$.position')"
    )
    return [
        OpenCheckpoint(
            pull_request=key,
            checkout=Path(checkout),
            thread_id=item.id,
            location=item.location,
            reviewer=item.reviewer,
        )
        for key, checkout, data in select(query, State.PROPOSED, State.SCREENING)
        if Path(checkout).is_dir()
        for item in [load(Record, data).item]
    ]
