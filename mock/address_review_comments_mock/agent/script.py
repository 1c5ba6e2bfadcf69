"""The script's file, with its log and its count of the turns played."""

import json
import os
from pathlib import Path
from typing import Any

Step = dict[str, Any]


class Script:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._played: list[str] = []

    def get(self, key: str, default: Any = None) -> Any:
        return json.loads(self._path.read_text("utf-8")).get(key, default)

    def next_turn(self, thread_id: str, *, is_revision: bool) -> list[Step]:
        threads = self.get("threads", {})
        if thread_id not in threads and (kind := thread_id.partition("_")[0]) in threads:
            thread_id = kind
        if is_revision and f"{thread_id} revised" in threads:
            thread_id = f"{thread_id} revised"
        turns: list[list[Step]] = threads.get(thread_id) or threads.get("*") or [[]]
        if state := self._file("state"):
            _append(state, thread_id)
            self._played = state.read_text("utf-8").split("\n")
        else:
            self._played.append(thread_id)
        return turns[min(self._played.count(thread_id), len(turns)) - 1]

    def log(self, event: str, **facts: object) -> None:
        if log := self._file("log"):
            _append(log, json.dumps({"event": event, "pid": os.getpid(), **facts}))

    def _file(self, key: str) -> Path | None:
        name = self.get(key)
        return self._path.parent / name if name else None


def _append(path: Path, line: str) -> None:
    # One write, so that lines from several agents do not mix.
    with path.open("ab", buffering=0) as file:
        file.write(f"{line}\n".encode())
