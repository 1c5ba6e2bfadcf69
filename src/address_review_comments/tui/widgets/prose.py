"""Other people's Markdown: shown in full, and never obeyed."""

from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from address_review_comments.tui.widgets.lines import paint, part, wrap_points
from address_review_comments.tui.widgets.prose_markdown import ProseLine, prose_lines


class Prose(Widget):
    """As tall as its text; put it in something that scrolls. Only lines in view are painted.

    `path` is the file that the text is about, for the colours of a suggestion.
    """

    DEFAULT_CSS = "Prose { height: auto; text-wrap: nowrap; text-overflow: clip; }"
    ALLOW_SELECT = False

    def __init__(
        self,
        text: str = "",
        *,
        path: str | None = None,
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._path = path
        self.update(text)

    def update(self, text: str) -> None:
        self.text = text
        self.show(prose_lines(text, self._path))

    def show(self, lines: list[ProseLine]) -> None:
        """For several texts in one widget, which opens sooner than one widget each."""
        self._lines = lines
        self._by_width: dict[int, list[tuple[ProseLine, slice]]] = {}
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._wrapped(width))

    def render_line(self, y: int) -> Strip:
        wrapped = self._wrapped(self.size.width)
        if y >= len(wrapped):
            return paint(self, Content(""), self.size.width)
        line, piece = wrapped[y]
        return paint(self, line.screen_line(piece, self.size.width), self.size.width, line.shade)

    def _wrapped(self, width: int) -> list[tuple[ProseLine, slice]]:
        if width not in self._by_width:
            wrapped = []
            for line in self._lines:
                room = width - len(line.margin_within(width))
                points = wrap_points(line.text, room, at_words=True)
                wrapped += [(line, part(points, number)) for number in range(len(points))]
            # Layout tries two widths, with a scrollbar and without.
            self._by_width = {**dict(list(self._by_width.items())[-1:]), width: wrapped}
        return self._by_width[width]
