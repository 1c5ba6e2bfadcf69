"""A numbered list of choices, guarded so that a stray Enter confirms none."""

import textwrap
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from address_review_comments.tui.widgets.arming import Arming
from address_review_comments.tui.widgets.lines import MUTED, paint

_NOTHING_SELECTED = "Choose one, then Enter"


class Choice(NamedTuple):
    key: str
    name: str
    effect: str = ""


class Picker(Widget, can_focus=True):
    """The choices, each beside its effect. If narrow, only the selected effect shows, below."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Picker { height: auto; }"
    BINDINGS = [
        Binding("up", "step(-1)", "Select", show=False),
        Binding("down", "step(1)", "Select", show=False),
    ]

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.choices: Sequence[Choice] = ()
        self.arming = Arming(self)
        self._index: int | None = None
        self._recommended: str | None = None

    @property
    def selected(self) -> Choice | None:
        return None if self._index is None else self.choices[self._index]

    def offer(
        self, choices: Sequence[Choice], recommended: str | None = None, preselect: bool = True
    ) -> None:
        """Show `choices`, star the one named `recommended`, and ignore keys for a moment."""
        height = self._height(self.size.width)
        self.choices, self._recommended = choices, recommended
        first = next((i for i, c in enumerate(choices) if c.name == recommended), 0)
        self._index = first if preselect and choices else None
        self.refresh(layout=height != self._height(self.size.width))
        if choices and not self.size.height and self.is_attached:
            # While a first layout is still pending, Textual keeps the height that it has cached.
            self.call_after_refresh(self.refresh, layout=True)
        self.rearm()

    def rearm(self) -> None:
        """Ignore Enter and Esc again until the next paint has been showing for a moment."""
        self.arming.rearm()

    def when_meant(self, key: str, act: Callable[[], object]) -> bool:
        """Report every Enter and Esc here. `act` runs if it counts; False if it came too early."""
        return self.arming.when_meant(key, act)

    def note_press(self, key: str) -> None:
        """Note a press that was used for something else, so that its repeat confirms nothing."""
        self.when_meant(key, lambda: None)

    def select_key(self, key: str) -> None:
        self._select(next((i for i, c in enumerate(self.choices) if c.key == key), self._index))

    def action_step(self, step: int) -> None:
        if self.choices:
            moved = min(step, 0) if self._index is None else self._index + step
            self._select(moved % len(self.choices))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y < len(self.choices):
            self._select(offset.y)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._height(width)

    def render_lines(self, crop: Region) -> list[Strip]:
        self.arming.painting()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if y < len(self.choices):
            return paint(self, self._row(y, width), width)
        effect = self.selected.effect if self.selected else _NOTHING_SELECTED
        below = _wrapped(effect, width)[y - len(self.choices) :]
        return paint(self, Content.styled(f"  {below[0]}" if below else "", MUTED), width)

    def _height(self, width: int) -> int:
        """The rows that it needs, whichever choice is selected, so that choosing moves nothing."""
        if self._effects_fit(width):
            return len(self.choices)
        return len(self.choices) + max(len(_wrapped(c.effect, width)) for c in self.choices)

    def _effects_fit(self, width: int) -> bool:
        return all(
            not c.effect or len(self._label(c) + c.effect) + 2 <= width for c in self.choices
        )

    def _label(self, choice: Choice) -> str:
        name = choice.name + (" ★" if choice.name == self._recommended else "")
        return f"{choice.key} {name:<10} "

    def _row(self, index: int, width: int) -> Content:
        choice, is_selected = self.choices[index], index == self._index
        key, _, name = self._label(choice).partition(" ")
        row = Content.assemble(
            f"{'❯' if is_selected else ' '} {key} ",
            (name, "bold"),
            (choice.effect if self._effects_fit(width) else "", "" if is_selected else MUTED),
        )
        row = row.rstrip().truncate(width, ellipsis=True, pad=True)
        return row.stylize_before("$text-primary on $primary-muted") if is_selected else row

    def _select(self, index: int | None) -> None:
        self.arming.other_key_pressed()
        self._index = index
        self.refresh()


def _wrapped(effect: str, width: int) -> list[str]:
    return textwrap.wrap(effect, max(width - 2, 10))
