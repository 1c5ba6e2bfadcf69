"""The confirmation of a verdict."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button

from address_review_comments.journal.local_reviews import LocalReview, Verdict
from address_review_comments.text import count
from address_review_comments.tui.widgets.arming import TOO_EARLY
from address_review_comments.tui.widgets.picker import Choice, Picker
from address_review_comments.tui.widgets.text_box import TextBox

_ACTIONS = {"approved": "Approve", "changes_requested": "Request changes"}
_STRAY = "You were typing when this question opened, so nothing is sent yet. Enter sends it."


def tally(review: LocalReview) -> str:
    kinds = [note.kind for note in review.kept_notes]
    return " and ".join(
        count(kinds.count(kind), kind) for kind in ("comment", "ask") if kind in kinds
    )


def outcome(review: LocalReview) -> str:
    if review.state in _ACTIONS:
        return f"Sent: {review.state.replace('_', ' ')}, with {tally(review) or 'no comments'}."
    return "No verdict was sent, and your comments are kept."


class _ClosingWord(TextBox):
    def __init__(
        self, text: str, keep: Callable[[str], None], on_typing: Callable[[events.Key], None]
    ) -> None:
        super().__init__(text, placeholder="A word on the whole change (optional)", keep=keep)
        self._on_typing = on_typing

    def on_key(self, event: events.Key) -> None:
        self._on_typing(event)


class VerdictDialog(ModalScreen[str | None]):
    """Asks to confirm a verdict. Its result is the closing words, or None for going back."""

    AUTO_FOCUS = "TextBox"

    def __init__(self, review: LocalReview, verdict: Verdict, keep: Callable[[str], None]) -> None:
        super().__init__(classes=verdict)
        action = _ACTIONS[verdict]
        self._choice = Choice(action[0], action, f"with {tally(review) or 'no comments'}")
        self.picker = Picker()
        self.box = _ClosingWord(review.message, keep, self._note_typing)
        # Whether the A or R that opened this was the first letter of a sentence. None until known.
        self._was_stray: bool | None = None

    def compose(self) -> ComposeResult:
        with Vertical() as frame:
            frame.border_title = f"{self._choice.name}?"
            yield self.picker
            yield self.box
            with Horizontal():
                yield Button(f"Enter  {self._choice.name}", "primary", id="confirm", compact=True)
                yield Button("Esc  Back", id="back", compact=True)

    def on_mount(self) -> None:
        for widget in (self.picker, *self.query(Button)):
            widget.can_focus = False
        self.box.border_subtitle = self.box.hint
        self.picker.offer([self._choice])

    def on_text_box_submitted(self) -> None:
        if not self.picker.when_meant("enter", self._confirm):
            self.notify(TOO_EARLY)

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape":
            event.stop()
            self._close(None)
        elif event.is_printable and event.character:  # typed before the box had the focus
            self._note_typing(event)
            self.box.insert(event.character)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self._close(self.box.text.strip() if event.button.id == "confirm" else None)

    def _note_typing(self, event: events.Key) -> None:
        if event.is_printable and self._was_stray is None:
            self._was_stray = not self.picker.when_meant(event.key, lambda: None)

    def _confirm(self) -> None:
        if self._was_stray:
            self._was_stray = False
            self.notify(_STRAY, severity="warning")
        else:
            self._close(self.box.text.strip())

    def _close(self, words: str | None) -> None:
        if self.is_active:
            self.box.keep_now()
            self.dismiss(words)
