"""Whether a run is active in a folder. The hook asks on every call, so this loads little."""

import time
from pathlib import Path
from typing import NamedTuple

from address_review_comments.journal.database import journal_file, reading
from address_review_comments.journal.locks import is_held

ACTIVE_SECONDS = 600


class ActiveRun(NamedTuple):
    pull_request: str
    checkout: Path
    artifacts: Path


def pull_request_lock(key: str) -> str:
    return f"pull request {key}"


def active_run(folder: Path) -> ActiveRun | None:
    """The run whose checkout holds `folder`, if its picker is open or its agent called lately."""
    if not journal_file().exists():
        return None
    with reading() as journal:
        rows = journal.execute(
            "SELECT pull_request, checkout, artifacts, last_tool_call FROM runs"
            " ORDER BY saved_at DESC"
        ).fetchall()
    folder = folder.resolve()
    for key, checkout, artifacts, last_tool_call in rows:
        if folder.is_relative_to(checkout) and (
            time.time() - last_tool_call < ACTIVE_SECONDS or is_held(pull_request_lock(key))
        ):
            return ActiveRun(key, Path(checkout), Path(artifacts))
    return None
