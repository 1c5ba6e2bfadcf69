"""Where a checkout stood when an agent's conversation first touched it. The hook loads this."""

import os
import time
from pathlib import Path

from address_review_comments.journal.database import select, writing

# A conversation that has left a checkout alone for this long starts afresh there.
STALE_SECONDS = 24 * 3600
# Spares most tool calls a write to disk.
_REFRESH_SECONDS = 60


def record_touch(conversation: str, path: Path, now: float | None = None) -> None:
    """Note that a conversation used `path`, which need not exist, if it lies in a checkout."""
    now = time.time() if now is None else now
    checkout = _checkout_of(path)
    if checkout is None:
        return
    latest = _latest(checkout, now)
    if latest and latest[0] == conversation and now - latest[2] < _REFRESH_SECONDS:
        return
    head = _commit_id(checkout, "HEAD") or ""
    with writing() as journal:
        journal.execute("DELETE FROM first_touches WHERE last_seen < ?", (now - STALE_SECONDS,))
        journal.execute(
            "INSERT INTO first_touches VALUES (?, ?, ?, ?)"
            " ON CONFLICT (conversation, checkout) DO UPDATE SET last_seen = excluded.last_seen",
            (conversation, str(checkout), head, now),
        )


def first_touch(checkout: Path) -> str | None:
    """The commit that the most recently seen conversation found there, if there was one."""
    latest = _latest(checkout.resolve(), time.time())
    return _commit_id(checkout, latest[1]) if latest and latest[1] else None


def _commit_id(checkout: Path, revision: str) -> str | None:
    # Most of the hook's calls never get here, and should not pay for the import.
    from address_review_comments.git.runner import Git

    return Git(checkout).commit_id(revision)


def _latest(checkout: Path, now: float) -> tuple[str, str, float] | None:
    query = (
        "SELECT conversation, base, last_seen FROM first_touches"
        " WHERE checkout = ? AND last_seen >= ? ORDER BY last_seen DESC LIMIT 1"
    )
    return next(iter(select(query, str(checkout), now - STALE_SECONDS)), None)


def _checkout_of(path: Path) -> Path | None:
    # Asking git would cost a process on every tool call. os.path never raises on odd paths.
    real = Path(os.path.realpath(path))
    return next((each for each in (real, *real.parents) if os.path.lexists(each / ".git")), None)
