"""The keys that work now. Textual's own Footer is slow, because it mounts a widget for each."""

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from address_review_comments.tui.help import explained
from address_review_comments.tui.widgets.lines import paint


class KeyBar(Widget):
    """A click presses the key. The bar is one line high, unless a screen's CSS gives it more.

    Keys that do not fit are left out, from the right, except Help.
    """

    DEFAULT_CSS = """
    KeyBar { dock: bottom; height: 1; color: $footer-foreground; background: $footer-background; }
    """
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        # For each line, the key that is shown in each column.
        self._key_at: dict[int, list[str]] = {}

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh(), True)

    def on_click(self, event: events.Click) -> None:
        if event.x < len(keys := self._key_at.get(event.y, [])):
            self.app.simulate_key(keys[event.x])

    def render_line(self, y: int) -> Strip:
        active = self.screen.active_bindings.values()
        shown = explained(each.binding for each in active if each.binding.show and each.enabled)
        shown.sort(key=lambda binding: binding.action == "help")
        while len(lines := self._wrap(shown)) > self.size.height and len(shown) > 1:
            del shown[-2 if shown[-1].action == "help" else -1]
        labels = lines[y] if y < len(lines) else []
        self._key_at[y] = [key for key, label in labels for _ in range(label.cell_length)]
        return paint(self, Content("").join(label for _, label in labels), self.size.width)

    def _wrap(self, bindings: list[Binding]) -> list[list[tuple[str, Content]]]:
        lines: list[list[tuple[str, Content]]] = []
        room = 0
        for binding in bindings:
            label = self._label(binding)
            if label.rstrip().cell_length > room:
                lines.append([])
                room = self.size.width
            lines[-1].append((binding.key, label))
            room -= label.cell_length
        return lines

    def _label(self, binding: Binding) -> Content:
        key = self.app.get_key_display(binding)
        return Content.assemble(
            (f" {key} ", "bold $footer-key-foreground"), f"{binding.description} "
        )
