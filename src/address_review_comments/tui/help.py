"""The keys that work right now, from their own declarations."""

from collections.abc import Iterable
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Grid, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static


class HelpScreen(ModalScreen[None]):
    """Lists each binding that is in the footer or has a tooltip, with the tooltip to explain it."""

    DEFAULT_CSS = Path(__file__).with_suffix(".tcss").read_text("utf-8")
    BINDINGS = [Binding("escape,question_mark,q", "dismiss", "Close")]

    def __init__(self, bindings: Iterable[Binding]) -> None:
        super().__init__()
        self._by_action: dict[str, list[Binding]] = {}
        for binding in bindings:
            if (binding.show or binding.tooltip) and not binding.system:
                self._by_action.setdefault(binding.action, []).append(binding)

    def compose(self) -> ComposeResult:
        with VerticalScroll() as box, Grid():
            box.border_title = "Keys"
            box.border_subtitle = "↑↓ scroll · Esc close"
            for same in self._by_action.values():
                keys = dict.fromkeys(self.app.get_key_display(binding) for binding in same)
                yield Static(Content(" ".join(keys)), classes="keys")
                yield Static(Content(same[0].description), classes="label")
                yield Static(Content(same[0].tooltip))

    def on_click(self) -> None:
        self.dismiss()
