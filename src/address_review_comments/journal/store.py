"""One run in the journal. Nothing else writes a record."""

import sqlite3
import threading
import time
from collections.abc import Callable
from functools import reduce

from address_review_comments.errors import Problem
from address_review_comments.journal.database import damaged_row, reading, writing
from address_review_comments.journal.rows import dump, load
from address_review_comments.model.events import RecordEvent
from address_review_comments.model.groups import Happened, changed_by
from address_review_comments.model.record import Record
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.model.run_events import RunEvent, next_run

# Given the latest records, says which events happen to which items.
Planner = Callable[[Records], Happened]


class Store:
    """`records` and `run` are read from memory. The methods block, so call them from a thread."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.records = Records({})
        self.saved_run: Run | None = None
        # Called after each change, in the thread that made or found it.
        self.on_change: Callable[[], object] = lambda: None
        self._revision = 0
        self._run_data = ""
        self._lock = threading.RLock()
        self.refresh()

    def __getitem__(self, item_id: str) -> Record:
        return self.records[item_id]

    @property
    def run(self) -> Run:
        if self.saved_run is None:
            raise Problem(f"The journal has no run on {self.key}.", "Start one.")
        return self.saved_run

    def refresh(self) -> None:
        """Read what other processes wrote."""
        with self._lock, reading() as journal:
            self._read(journal)

    def apply(self, item_id: str, *events: RecordEvent) -> Record:
        self.apply_all(lambda _: [(item_id, event) for event in events])
        return self[item_id]

    def apply_all(self, plan: Planner) -> None:
        """All of the events happen, or none. Nobody else writes between the plan and its events."""
        with self._lock:
            with writing() as journal:
                self._read(journal)
                before, changed = self.records.by_id, changed_by(self.records, plan(self.records))
                if any(_breaks(before.get(record.id), record) for record in changed):
                    raise damaged_row()
                journal.executemany(
                    "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)",
                    ((self.key, r.id, self._revision + 1, dump(r)) for r in changed),
                )
            if changed:
                self._remember(changed, self._revision + 1)

    def snapshot(self) -> tuple[Run, Records]:
        """The run and its records, of one moment."""
        with self._lock:
            return self.run, self.records

    def apply_unless_moved(self, seen: Records, happened: Happened) -> None:
        """Events that were worked out from `seen`. An item that has changed since gets none."""
        if events := list(happened):
            self.apply_all(
                lambda now: [e for e in events if now.by_id.get(e[0]) == seen.by_id.get(e[0])]
            )

    def save_run(self, run: Run) -> None:
        with writing() as journal:
            journal.execute(
                "INSERT INTO runs (pull_request, checkout, artifacts, saved_at, data)"
                " VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET checkout = excluded.checkout,"
                " artifacts = excluded.artifacts, saved_at = excluded.saved_at,"
                " data = excluded.data",
                (self.key, run.checkout, run.artifacts, time.time(), dump(run)),
            )
        self.refresh()

    def apply_to_run(self, *events: RunEvent) -> None:
        with self._lock, writing() as journal:
            self._read(journal)
            data = dump(reduce(next_run, events, self.run))
            journal.execute("UPDATE runs SET data = ? WHERE pull_request = ?", (data, self.key))
        self.refresh()

    def note_tool_call(self) -> None:
        with writing() as journal:
            journal.execute(
                "UPDATE runs SET last_tool_call = ? WHERE pull_request = ?", (time.time(), self.key)
            )

    def _read(self, journal: sqlite3.Connection) -> None:
        rows = journal.execute(
            "SELECT revision, data FROM records WHERE pull_request = ? AND revision > ?",
            (self.key, self._revision),
        )
        if read := [(revision, load(Record, data)) for revision, data in rows]:
            self._remember([record for _, record in read], max(revision for revision, _ in read))
        query = "SELECT data FROM runs WHERE pull_request = ?"
        if (run := journal.execute(query, (self.key,)).fetchone()) and run[0] != self._run_data:
            self.saved_run, self._run_data = load(Run, run[0]), run[0]
            self.on_change()

    def _remember(self, records: list[Record], revision: int) -> None:
        self.records = self.records.replacing(records)
        self._revision = revision
        self.on_change()


def _breaks(before: Record | None, after: Record) -> bool:
    return not after.is_consistent and (before is None or before.is_consistent)
