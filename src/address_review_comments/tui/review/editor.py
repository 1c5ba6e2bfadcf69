"""The box in which a comment is typed."""

from collections.abc import Callable
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message

from address_review_comments.journal.local_reviews import Note
from address_review_comments.local_review.answer import NOTE_TITLES
from address_review_comments.tui.review.keys import IN_EDITOR
from address_review_comments.tui.widgets.text_box import TextBox


class NoteEditor(TextBox):
    BINDINGS = IN_EDITOR

    @dataclass
    class Closed(Message):
        """`saved` is None if the user cancelled."""

        saved: Note | None

    def __init__(self, keep: Callable[[Note], object]) -> None:
        super().__init__(keep=lambda text: self._note and keep(self._note.but(body=text)))
        self.display = False
        self._note: Note | None = None
        # Cancelled texts come back when the same comment is begun again.
        self._put_aside: dict[str, str] = {}

    def begin(self, note: Note, where: str, typed: str | None = None) -> None:
        """Open the box on `note`. `typed` is what it held when an earlier screen went away."""
        self._note = note
        self.border_title = Content(f"{NOTE_TITLES[note.kind]} · {where}")
        self.border_subtitle = self.hint
        self.set_text(self._put_aside.pop(_identity(note), note.body) if typed is None else typed)
        self.display = True
        self.screen.set_focus(self)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("enter", "escape"):
            event.prevent_default()
            event.stop()
            note, self._note = self._note, None
            if note and event.key == "escape":
                self._put_aside[_identity(note)] = self.text
                self.post_message(self.Closed(None))
            elif note:
                self.post_message(self.Closed(note.but(body=self.text)))


def _identity(note: Note) -> str:
    return note.model_dump_json(exclude={"id"})
