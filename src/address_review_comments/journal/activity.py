"""Which runs are at work in a folder. The hook asks on every call, so this loads little."""

import os
import sqlite3
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from address_review_comments.journal.database import journal_file, reading, writing
from address_review_comments.journal.locks import is_held
from address_review_comments.paths import make_state_dir, remove_files_older_than, state_dir

ACTIVE_SECONDS = 600
# The folder that has an empty file for each conversation which has called a run's tools.
_MARKERS = "run-conversations"
_CONVERSATION_SECONDS = 24 * 3600
# Spares most tool calls a write to disk.
_REFRESH_SECONDS = 60
# The workspace of the turn that is under way comes first, and else that of a finished one.
_WORKSPACE = """
    SELECT json_extract(data, '$.turn.in_host.workspace') AS held,
           json_extract(data, '$.draft.turn.in_host.workspace') AS earlier
    FROM records WHERE pull_request = ? AND coalesce(held, earlier) IS NOT NULL
    ORDER BY held IS NULL, revision DESC LIMIT 1
"""


class ActiveRun(NamedTuple):
    pull_request: str
    checkout: Path
    artifacts: Path
    last_tool_call: float
    # Where a host's agent works, or last worked.
    workspace: Path | None
    # Whether that agent has an item now.
    holds_item: bool

    def is_in_workspace(self, path: Path) -> bool:
        return self.workspace is not None and _is_in(path, self.workspace)

    def is_in_checkout(self, path: Path) -> bool:
        # A home folder can be a checkout, and then holds the workspace too.
        return _is_in(path, self.checkout) and not self.is_in_workspace(path)


def pull_request_lock(key: str) -> str:
    return f"pull request {key}"


def active_runs() -> list[ActiveRun]:
    """The runs whose picker is open or whose agent has worked lately, the latest first."""
    if not journal_file().exists():
        return []
    with reading() as journal:
        rows = journal.execute(
            "SELECT pull_request, checkout, artifacts, last_tool_call FROM runs"
            " ORDER BY saved_at DESC"
        ).fetchall()
        return [
            ActiveRun(key, Path(checkout), Path(artifacts), called, *_workspace(journal, key))
            for key, checkout, artifacts, called in rows
            if time.time() - called < ACTIVE_SECONDS or is_held(pull_request_lock(key))
        ]


def keep_active(run: ActiveRun) -> None:
    """Count the agent's work on an item as a tool call, since one item can take a long time."""
    if time.time() - run.last_tool_call > _REFRESH_SECONDS:
        with writing() as journal:
            journal.execute(
                "UPDATE runs SET last_tool_call = ? WHERE pull_request = ?",
                (time.time(), run.pull_request),
            )


def checkout_of_workspace(folder: Path) -> Path | None:
    """The user's checkout, if `folder` is in a workspace that a host's agent has been given."""
    if not journal_file().exists():
        return None
    with reading() as journal:
        for key, checkout in journal.execute("SELECT pull_request, checkout FROM runs").fetchall():
            if (workspace := _workspace(journal, key)[0]) and _is_in(folder, workspace):
                return Path(checkout)
    return None


def note_run_conversation(conversation: str) -> None:
    """Remember that this conversation calls a run's tools. The user may have others beside it."""
    folder = make_state_dir(_MARKERS)
    _marker(conversation).touch()
    remove_files_older_than(_CONVERSATION_SECONDS, folder)


def is_run_conversation(conversation: str) -> bool:
    return _marker(conversation).exists()


def _marker(conversation: str) -> Path:
    return state_dir() / _MARKERS / quote(conversation, "", errors="replace")[:200]


def _workspace(journal: sqlite3.Connection, key: str) -> tuple[Path | None, bool]:
    held, earlier = journal.execute(_WORKSPACE, (key,)).fetchone() or (None, None)
    query = "SELECT json_extract(data, '$.picker') FROM runs WHERE pull_request = ?"
    is_held_now = bool(held) and journal.execute(query, (key,)).fetchone()[0] != "aborted"
    folder = held or earlier
    return Path(folder) if folder else None, is_held_now


def _is_in(path: Path, folder: Path) -> bool:
    # Unlike Path.resolve, this never raises on a loop of links.
    return Path(os.path.realpath(path)).is_relative_to(folder)
