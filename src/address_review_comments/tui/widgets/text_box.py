"""The box in which the user types: feedback, a reply, a comment or a filter."""

from collections.abc import Callable

from textual import events
from textual.message import Message
from textual.widgets import TextArea

# The longest stretch of typing that a crash can lose.
_KEEP_SECONDS = 0.2


class TextBox(TextArea):
    """Grows with its text. Enter sends it; Ctrl+J and Shift+Enter add a line.

    `BaseApp` sees to it that Ctrl+C copies here, and that an Enter within a paste is a new line.
    `keep` is given the text soon after each change, and when the box goes away.
    """

    DEFAULT_CSS = """
    TextBox {
        height: auto;
        max-height: 8;
        border: round $border-blurred;
        border-title-color: $text-muted;
        scrollbar-size-vertical: 1;
        &:focus { border: round $accent; border-title-color: $text-accent; }
    }
    """

    class Submitted(Message):
        pass

    def __init__(
        self,
        text: str = "",
        *,
        enter_sends: bool = True,
        placeholder: str = "",
        keep: Callable[[str], object] | None = None,
        id: str | None = None,
    ) -> None:
        super().__init__(highlight_cursor_line=False, placeholder=placeholder, id=id)
        self.cursor_blink = False
        self._enter_sends = enter_sends
        self._keep = keep
        self.set_text(text)

    @property
    def hint(self) -> str:
        """How to add a line, for a border's subtitle. Few terminals report Shift+Enter."""
        return f"{'Shift+Enter' if self.app.is_web else 'Ctrl+J'} adds a line"

    def set_text(self, text: str) -> None:
        """Replace the text, and put the cursor at its end."""
        self.load_text(text)
        self._kept = self.text
        self.move_cursor(self.document.end)

    def keep_now(self) -> None:
        if self._keep and self.text != self._kept:
            self._kept = self.text
            self._keep(self._kept)

    def on_mount(self) -> None:
        if self._keep:
            self.set_interval(_KEEP_SECONDS, self.keep_now)

    def on_unmount(self) -> None:
        self.keep_now()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()  # the app reports a paste that reaches it as lost

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        # So that a screen's priority binding for Enter does not apply while the box has the focus.
        return key == "enter" or super().check_consume_key(key, character)

    def on_key(self, event: events.Key) -> None:
        # Not bindings: these must be handled in order with the text that is typed before them.
        if event.key == "enter" and self._enter_sends:
            self.post_message(self.Submitted())
        elif event.key in ("ctrl+j", "shift+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        else:
            return
        event.prevent_default()
        event.stop()
