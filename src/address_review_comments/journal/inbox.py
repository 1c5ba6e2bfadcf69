"""What the inbox keeps in the journal, and what it reads there of the runs."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from address_review_comments.errors import Problem
from address_review_comments.journal.database import reading, select, writing
from address_review_comments.journal.rows import dump, load
from address_review_comments.model.record import State

T = TypeVar("T")


def load_list(kind: type[T], scope: str) -> T | None:
    rows = select("SELECT data FROM inboxes WHERE scope = ?", scope)
    with suppress(Problem):  # it is only a copy of what GitHub has
        return load(kind, rows[0][0]) if rows else None
    return None


def save_list(scope: str, listed: object) -> None:
    with writing() as journal:
        journal.execute("INSERT OR REPLACE INTO inboxes VALUES (?, ?)", (scope, dump(listed)))


def save_clone(repositories: Iterable[str], checkout: Path) -> None:
    """Save the checkout as the clone of these repositories, each named HOST/OWNER/NAME."""
    rows = [(name.lower(), str(checkout)) for name in repositories]
    with writing() as journal:
        journal.executemany("INSERT OR REPLACE INTO clones VALUES (?, ?)", rows)


def clone_for(key: str) -> Path | None:
    """The checkout of the pull request's unfinished run, or else its repository's latest clone."""
    query = """
        SELECT checkout, 0 AS rank, saved_at FROM runs
        WHERE pull_request = :key AND json_extract(data, '$.finished_at') IS NULL
        UNION ALL SELECT checkout, 1, 0 FROM clones WHERE repository = :repository
        UNION ALL SELECT checkout, 2, saved_at FROM runs
        WHERE instr(pull_request, :repository || '#') = 1
        ORDER BY rank, saved_at DESC
    """
    with reading() as journal:
        rows = journal.execute(query, {"key": key, "repository": key.partition("#")[0]})
        return next((Path(row[0]) for row in rows if Path(row[0], ".git").exists()), None)


def item_states(key: str) -> dict[str, State]:
    """The state of each of the run's listed items, by id."""
    query = (
        "SELECT thread_id, json_extract(data, '$.state') FROM records"
        " WHERE pull_request = ? AND json_extract(data, '$.is_listed')"
    )
    return {item_id: State(state) for item_id, state in select(query, key)}
