"""The keys that work right now, from their own declarations."""

from collections.abc import Iterable
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Grid, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static


def explained(bindings: Iterable[Binding]) -> list[Binding]:
    """The bindings worth listing: one for each action that is in the key bar or has a tooltip."""
    by_action: dict[str, Binding] = {}
    for binding in bindings:
        if (binding.show or binding.tooltip) and not binding.system:
            by_action.setdefault(binding.action, binding)
    return list(by_action.values())


class HelpScreen(ModalScreen[None]):
    DEFAULT_CSS = Path(__file__).with_suffix(".tcss").read_text("utf-8")
    BINDINGS = [Binding("escape,question_mark,q", "dismiss", "Close")]

    def __init__(self, bindings: Iterable[Binding]) -> None:
        super().__init__()
        self._listed = explained(bindings)

    def compose(self) -> ComposeResult:
        with VerticalScroll() as box, Grid():
            box.border_title = "Keys"
            box.border_subtitle = "↑↓ scroll · Esc close"
            for binding in self._listed:
                yield Static(Content(self.app.get_key_display(binding)), classes="keys")
                yield Static(Content(binding.description), classes="label")
                yield Static(Content(binding.tooltip))

    def on_click(self) -> None:
        self.dismiss()
