"""Other people's words in a pane that scrolls: shown in full, and never obeyed."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal

from textual.geometry import Region, Size
from textual.strip import Strip

from address_review_comments.tui.widgets.line_view import LineView
from address_review_comments.tui.widgets.lines import paint, part, wrap_points
from address_review_comments.tui.widgets.prose_markdown import ProseLine


class ProsePane(LineView):
    """Styled lines of text. A border shows the title and how many lines are still below."""

    def __init__(
        self, *, id: str | None = None, classes: str | None = None, can_focus: bool = True
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.can_focus = can_focus
        self.lines: Sequence[ProseLine] = ()
        # For each screen line: the index of its line, and which part of that it holds.
        self._pieces: list[tuple[int, slice]] = []
        self._wrapped_to = 0
        # The line to keep at the top until the user scrolls, and how far that has scrolled it.
        self._opening: int | None = None
        self._opened_at: int | None = None

    def show(
        self, lines: Sequence[ProseLine], title: str = "", *, at: int | Literal["end"] = 0
    ) -> None:
        """Open at the line with the index `at`. The same lines again keep their place.

        "end" follows text that grows, unless the user has scrolled up.
        """
        self.title = title
        if lines != self.lines:
            self._opened_at = None
            if at != "end":
                self._opening = at
            elif self.lines_below == 0:
                self._opening = len(lines)
            else:
                self._opening = None
            height, self.lines, self._wrapped_to = self.virtual_size.height, lines, 0
            self.rewrap()
            is_auto = self.styles.height is not None and self.styles.height.is_auto
            if is_auto and (height != self.virtual_size.height or not self.text_width):
                self.refresh(layout=True)
        self.write_caption()

    def wrap(self) -> int:
        return self._wrap_to(self.text_width) if self.text_width else 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._wrap_to(max(width - self.scrollbar_size_vertical, 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        self.on_resize()
        last = self.max_scroll_y
        if self._opened_at is not None and min(self.scroll_target_y, last) != min(
            self._opened_at, last
        ):
            self._opening = None
        if self._opening is not None and self.text_width:
            self.wrap()
            top = bisect_left(self._pieces, self._opening, key=lambda piece: piece[0])
            self.scroll_y = self.scroll_target_y = self._opened_at = min(top, last)
        return super().render_lines(crop)

    def paint_line(self, y: int) -> Strip:
        self._wrap_to(self.text_width)
        index, piece = self._pieces[y]
        line = self.lines[index]
        return paint(self, line.screen_line(piece, self.text_width), self.text_width, line.shade)

    def source_of(self, y: int) -> tuple[int, str, slice]:
        index, piece = self._pieces[y]
        return len(self.lines[index].margin_within(self.text_width)), self.lines[index].text, piece

    def _wrap_to(self, width: int) -> int:
        if width != self._wrapped_to:
            self._wrapped_to, self._pieces = width, []
            for index, line in enumerate(self.lines):
                room = width - len(line.margin_within(width))
                points = wrap_points(line.text, room, at_words=True)
                self._pieces += [(index, part(points, n)) for n in range(len(points))]
        return len(self._pieces)
