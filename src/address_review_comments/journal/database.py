"""Opening the journal. The hook loads this, so it uses the standard library alone."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from address_review_comments.errors import Problem
from address_review_comments.paths import state_dir

FORMAT_VERSION = 3


def journal_file() -> Path:
    return state_dir() / "journal.sqlite3"


def damaged_row() -> Problem:
    return Problem(
        f"The journal {journal_file()} holds a damaged row.",
        "Move the file away and run again; replies that are on GitHub are not drafted again.",
    )


@contextmanager
def reading() -> Iterator[sqlite3.Connection]:
    path = journal_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=20, isolation_level=None)) as connection:
            _prepare(connection, path)
            yield connection
    except sqlite3.Error as error:
        raise Problem(
            f"The journal {path} cannot be used: {error}.",
            "Free some disk space, or move the file away if it is damaged; then run again.",
        ) from None


@contextmanager
def writing() -> Iterator[sqlite3.Connection]:
    """One transaction, which other processes wait for. An exception undoes it."""
    with reading() as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield connection
        connection.execute("COMMIT")


def select(query: str, *values: object) -> list[Any]:
    """The rows of one query. If there is no journal yet, there are none, and none is created."""
    if not journal_file().exists():
        return []
    with reading() as connection:
        return connection.execute(query, values).fetchall()


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    version = _version(connection)
    if version > FORMAT_VERSION:
        raise Problem(
            f"The journal {path} was written by a newer release (format {version}).",
            "Upgrade address-review-comments.",
        )
    if version < FORMAT_VERSION:
        connection.execute("BEGIN IMMEDIATE")
        _upgrade(connection)
        connection.execute("COMMIT")


def _upgrade(connection: sqlite3.Connection) -> None:
    # Asked again, since another process may have been first.
    if version := _version(connection):
        from address_review_comments.journal.format_1 import from_format_1
        from address_review_comments.journal.format_2 import from_format_2

        try:
            for migrate in (from_format_1, from_format_2)[version - 1 :]:
                migrate(connection)
        except (ValueError, LookupError, TypeError):
            raise damaged_row() from None
    for statement in Path(__file__).with_name("schema.sql").read_text("utf-8").split(";"):
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
