"""A message that stays until the next key. Unlike a toast, it covers only the key bar."""

from textual.content import Content
from textual.widgets import Static

from address_review_comments.text import visible


class NoticeLine(Static):
    """Put it after the `KeyBar`. If it needs more lines than that has, the panes make room."""

    DEFAULT_CSS = """
    NoticeLine {
        dock: bottom;
        display: none;
        max-height: 3;
        padding: 0 1;
        color: $text-warning;
        background: $warning-muted;
        text-style: bold;
    }
    """

    def say(self, text: str) -> None:
        """An empty text hides it."""
        if text or self.display:
            self.update(Content(visible(text)))
            self.display = bool(text)

    def on_click(self) -> None:
        self.say("")
