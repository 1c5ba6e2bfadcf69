"""The user's reviews of local changes: what is shown, the comments so far, and the verdict."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Literal

from address_review_comments.errors import Problem
from address_review_comments.journal.database import reading, select, writing
from address_review_comments.journal.locks import hold, is_held
from address_review_comments.journal.rows import load as load_row
from address_review_comments.model.base import Model
from address_review_comments.text import visible

# An older review is listed only if it is open and holds the user's words. Its id still opens it.
_LISTED_SECONDS = 30 * 24 * 3600

Verdict = Literal["approved", "changes_requested"]
NoteKind = Literal["comment", "ask"]


class ReviewTarget(Model):
    """One checkout's change."""

    checkout: Path
    branch: str | None
    # What followed the @, if anything.
    revisions: str
    # In words, such as "since HEAD".
    scope: str
    # Each is the id of a commit or a tree.
    base: str
    head: str
    is_working_tree: bool
    # `head` as the round before saw it.
    earlier_head: str | None = None
    # `head` as the user had read it, if they went to approve it and the files had changed.
    seen_head: str | None = None

    @property
    def starts(self) -> list[str]:
        """What `head` can be compared with: first the most recent, and last the base."""
        return [each for each in (self.seen_head, self.earlier_head, self.base) if each]


class NotePlace(Model):
    """Some lines of a file, or with no `lines` the file itself."""

    checkout: Path
    path: str
    side: Literal["old", "new"] = "new"
    blob: str = ""
    lines: tuple[int, int] | None = None
    # As in a patch: each starts with +, - or a space.
    code: list[str] = []
    # The text of the last of `lines`, to find it again once the file has changed.
    anchor: str = ""

    @property
    def location(self) -> str:
        if self.lines is None:
            return self.path
        first, last = self.lines
        return f"{self.path}:{last}" if first == last else f"{self.path}:{first}-{last}"


class Note(Model):
    id: str
    kind: NoteKind
    place: NotePlace
    body: str
    # Set on a finding of a self-review.
    severity: str | None = None
    is_dropped: bool = False
    # The agent's, given with the next round.
    answer: str | None = None


class LocalReview(Model):
    id: str
    # When it was last asked for.
    created_at: float
    targets: list[ReviewTarget]
    summary: str = ""
    look_at: list[str] = []
    findings_id: str | None = None
    round: int = 1
    earlier_notes: list[Note] = []
    earlier_message: str = ""
    notes: list[Note] = []
    # What is in the open comment box. It joins `notes`, or replaces one, only when it is saved.
    being_typed: Note | None = None
    state: Literal["open", "failed"] | Verdict = "open"
    # The user's words with the verdict, or why it failed.
    message: str = ""
    decided_at: float | None = None
    # Whoever asked for the review has been given the verdict.
    is_delivered: bool = False

    @property
    def kept_notes(self) -> list[Note]:
        return [note for note in self.notes if not note.is_dropped and note.body.strip()]

    @property
    def unsent_comments(self) -> int:
        return len({note.id for note in (*self.kept_notes, self.being_typed) if note})


def add(review: LocalReview) -> LocalReview:
    with writing() as journal:
        return _save(journal, review)


def load(review_id: str) -> LocalReview:
    with reading() as journal:
        return _load(journal, review_id)


def change(review_id: str, edit: Callable[[LocalReview], dict[str, object]]) -> LocalReview:
    """Set the fields that `edit` returns, with no other process in between."""
    with writing() as journal:
        review = _load(journal, review_id)
        return _save(journal, review.but(**edit(review)))


def change_if_open(review_id: str, **fields: object) -> LocalReview:
    return change(review_id, lambda review: fields if review.state == "open" else {})


def recent() -> list[LocalReview]:
    """The listed reviews, newest first."""
    oldest = time.time() - _LISTED_SECONDS
    query = "SELECT data FROM local_reviews WHERE state = 'open' OR created_at > ?"
    rows = select(f"{query} ORDER BY created_at DESC", oldest)
    reviews = (load_row(LocalReview, data) for (data,) in rows)
    return [each for each in reviews if each.created_at > oldest or each.unsent_comments]


def still_open() -> list[LocalReview]:
    """The listed reviews that have no verdict, oldest first."""
    return [review for review in reversed(recent()) if review.state == "open"]


def put_note(review_id: str, note: Note) -> LocalReview:
    """Add or replace a note, which closes the comment box. A note with no text is taken out."""

    def edit(review: LocalReview) -> dict[str, object]:
        notes = {each.id: each for each in review.notes} | {note.id: note}
        kept = [each for each in notes.values() if each.body.strip()]
        return {"notes": kept, "being_typed": None} if review.state == "open" else {}

    return change(review_id, edit)


def decide(shown: LocalReview, state: Verdict | Literal["failed"], message: str) -> LocalReview:
    """Record a verdict, unless the review now holds other code than the one that was shown."""

    def edit(review: LocalReview) -> dict[str, object]:
        if review.state != "open" or review.targets != shown.targets:
            return {}
        return {"state": state, "message": message, "decided_at": time.time()}

    return change(shown.id, edit)


@contextmanager
def showing(review_id: str) -> Iterator[None]:
    """Mark the review as on a screen, so that the launcher opens no other. The user still may."""
    with ExitStack() as stack:
        with suppress(Problem):
            stack.enter_context(hold(_lock(review_id), Problem("It is showing.", "Look there.")))
        yield


def is_showing(review_id: str) -> bool:
    return is_held(_lock(review_id))


def _lock(review_id: str) -> str:
    return f"review {review_id}"


def _load(journal: Connection, review_id: str) -> LocalReview:
    row = journal.execute(
        "SELECT data FROM local_reviews WHERE id = ?", (visible(review_id.strip().lower()),)
    ).fetchone()
    if row is None:
        raise Problem(
            f"There is no review {review_id!r}.",
            "`address-review-comments waiting` lists the open ones.",
        )
    return load_row(LocalReview, row[0])


def _save(journal: Connection, review: LocalReview) -> LocalReview:
    journal.execute(
        "INSERT OR REPLACE INTO local_reviews VALUES (?, ?, ?, ?)",
        (review.id, review.state, review.created_at, json.dumps(review.model_dump(), default=str)),
    )
    return review
