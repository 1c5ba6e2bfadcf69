"""The code that a comment is about, from GitHub's `diffHunk`."""

from itertools import islice

from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from address_review_comments.git.diff import DiffLine, parse_hunks
from address_review_comments.text import count
from address_review_comments.tui.widgets import diff_view_rows as rows
from address_review_comments.tui.widgets.lines import MUTED, language_of_file, paint

_MOST_LINES = 60
_MOST_WRAPS = 8
_MARK = Content.styled("▶", "$text-accent")


class HunkView(Widget):
    """The end of a hunk, as tall as it needs to be, with `lines` of that `side` marked."""

    DEFAULT_CSS = "HunkView { height: auto; text-wrap: nowrap; text-overflow: clip; }"
    ALLOW_SELECT = False

    def __init__(
        self,
        path: str | None = None,
        diff_hunk: str = "",
        lines: tuple[int, int] | None = None,
        side: str = "RIGHT",
        *,
        usual_lines: int = 12,
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._usual_lines = usual_lines
        self.show(path, diff_hunk, lines, side)

    def show(
        self, path: str | None, diff_hunk: str, lines: tuple[int, int] | None, side: str
    ) -> None:
        self._path = path or ""
        self._code = [line for line in parse_hunks(diff_hunk) if line.kind != "hunk"]
        self._marked = _commented(self._code, lines, side)
        self._by_width: dict[int, list[tuple[Content, str]]] = {}
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._screen_lines(width))

    def render_line(self, y: int) -> Strip:
        lines = self._screen_lines(self.size.width)
        content, background = lines[y] if y < len(lines) else (Content(""), "")
        return paint(self, content, self.size.width, background)

    def _screen_lines(self, width: int) -> list[tuple[Content, str]]:
        if width not in self._by_width:
            self._by_width[width] = self._lay_out(width)
        return self._by_width[width]

    def _lay_out(self, width: int) -> list[tuple[Content, str]]:
        total = len(self._code)
        first = max(min([total - self._usual_lines, *self._marked]), total - _MOST_LINES, 0)
        gutter = rows.Gutter.fitting(rows.highest_number(self._code), width)
        shown = [(_left_out(f"{count(first, 'line')} above"), "")] if first else []
        for index in range(first, total):
            row = rows.line_row(self._code[index])
            mark = _MARK if index in self._marked else Content(" ")
            wraps = rows.screen_lines(row, gutter, width - 1, language_of_file(self._path))
            shown += [(mark + line, rows.background(row)) for line in islice(wraps, _MOST_WRAPS)]
            if next(wraps, None):
                shown.append((_left_out(f"{count(len(row.text), 'character')} in that line"), ""))
        return shown


def _commented(code: list[DiffLine], lines: tuple[int, int] | None, side: str) -> set[int]:
    """A hunk ends on the comment's last line, and keeps the numbers of the day it was made."""
    numbers = [line.old_number if side == "LEFT" else line.new_number for line in code]
    on_side = [index for index, number in enumerate(numbers) if number is not None]
    if lines is None or not on_side:
        return set()
    return set(on_side[-max(lines[1] - lines[0] + 1, 1) :])


def _left_out(what: str) -> Content:
    return Content.styled(f" ⋯ {what}", f"italic {MUTED}")
